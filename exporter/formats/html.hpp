#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace rdma {

// HTML that is safe from injection: a string converted to Html is always escaped.
class Html {
 public:
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  // An attribute with an empty value is left out.
  static Html element(const char* tag, Attributes attributes, const Html& content);
  static Html element(const char* tag, const Html& content) { return element(tag, {}, content); }

  Html& operator+=(const Html& more);
  friend Html operator+(Html left, const Html& right) { return left += right; }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

}  // namespace rdma
