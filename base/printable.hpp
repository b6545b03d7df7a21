#pragma once

#include <string>
#include <string_view>

namespace rdma {

// Any user can choose a comm or a cgroup's name. This makes such text valid UTF-8 that is safe to
// print to a terminal: invalid bytes, and control characters other than newline, become \xNN.
std::string printable(std::string_view bytes);

// Such text is printable as it stands.
bool is_plain_ascii(std::string_view bytes);

// Writes each byte as \xNN.
void append_hex_escapes(std::string& out, std::string_view bytes);

// Escapes backslashes, quotes and newlines, as label values and logfmt need.
void append_quoted(std::string& out, std::string_view text);

}  // namespace rdma
