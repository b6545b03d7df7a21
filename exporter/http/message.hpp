#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rdma {

struct HttpRequest {
  std::string_view method = "GET";
  std::string_view path;
  std::vector<std::pair<std::string, std::string>> query;  // decoded
  std::string_view accept;
  std::string_view accept_encoding;
  std::string_view scrape_timeout;
  std::string_view authorization;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::vector<std::string> headers;  // whole lines
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

inline bool is_probe(std::string_view path) { return path == "/-/healthy" || path == "/-/ready"; }

}  // namespace rdma
