#include "exporter/formats/html.hpp"

#include "base/printable.hpp"

namespace rdma {

Html::Html(std::string_view text) {
  for (const char character : printable(text)) {
    if (character == '\n') {
      append_hex_escapes(markup_, "\n");
    } else if (std::string_view("&<>\"'").find(character) != std::string_view::npos) {
      markup_ += "&#" + std::to_string(int{character}) + ";";
    } else {
      markup_ += character;
    }
  }
}

Html Html::element(const char* tag, Attributes attributes, const Html& content) {
  Html element;
  std::string& out = element.markup_;
  out.append("<").append(tag);
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) out.append(" ").append(name).append("=\"" + Html(value).markup_ + "\"");
  }
  out.append(">").append(content.markup_).append("</").append(tag).append(">");
  return element;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

}  // namespace rdma
