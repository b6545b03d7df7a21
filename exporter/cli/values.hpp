#pragma once

#include "exporter/http/listener.hpp"
#include "host/host.hpp"

// Parsers for the values of flags. An error says what was expected.
namespace rdma {

Result<std::vector<ListenAddress>> parse_listen_addresses(std::string_view text);
Result<std::string> parse_url_path(std::string_view text);
Result<std::string> parse_path(std::string_view text);
Result<Duration> parse_duration(std::string_view text);
Result<Duration> parse_duration_or_zero(std::string_view text);
Result<std::size_t> parse_count(std::string_view text);
Result<std::size_t> parse_count_or_zero(std::string_view text);
Result<std::uint64_t> parse_size(std::string_view text);
Result<bool> parse_switch(std::string_view text);
// Gives a fraction of 1.
Result<double> parse_percentage(std::string_view text);

// Commas, semicolons or white space separate the items of these lists.
Result<std::vector<std::string>> parse_word_list(std::string_view text);
Result<std::vector<std::string>> parse_job_list(std::string_view text, bool has_own_pattern);
// A number is decimal, or hexadecimal after 0x.
Result<std::vector<std::uint32_t>> parse_number_list(std::string_view text);

// Only commas separate process names, because a name may contain a space or a semicolon.
Result<std::vector<std::string>> parse_comm_list(std::string_view text);

}  // namespace rdma
