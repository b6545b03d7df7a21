#pragma once

#include <vector>

#include "exporter/formats/terminal.hpp"

namespace rdma {

// Something that is wrong, and titled lines about it. The texts may be any bytes.
struct Paragraph {
  std::string heading;
  std::vector<std::pair<const char*, std::string>> lines;
  Tone tone = Tone::bad;
};

// The first `top` of them, and how many more there are.
std::string render_paragraphs(const std::vector<Paragraph>& paragraphs, std::size_t top,
                              const Terminal& terminal);

}  // namespace rdma
