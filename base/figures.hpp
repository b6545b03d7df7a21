#pragma once

#include <string>
#include <string_view>

// Numbers as people read them.
namespace rdma {

std::string format_count(double count);
std::string format_bytes(double count);
// Such as "40 s", "12 min", "3 h 10 min" or "9 days".
std::string format_duration(double seconds);
// Rounded down, so that 100% means full.
std::string format_percent(double fraction);
// For a sentence: "84%", "2.5%" or "0.012%".
std::string format_share(double fraction);
// "1 device", "2 devices".
std::string counted(double count, std::string_view noun);

}  // namespace rdma
