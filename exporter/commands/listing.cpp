#include "exporter/commands/listing.hpp"

#include <fmt/format.h>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"

namespace rdma {

void require_devices(const std::vector<std::string>& devices, const Options& options) {
  for (const std::string& name : options.selection.devices) {
    const bool is_known = std::ranges::count(devices, name) > 0;
    if (is_known && options.scraper.settings.wants_device(name)) continue;
    if (is_known) quit_with_error(kExitUsage, "--device '" + name + "': that device is excluded");
    quit_with_error(kExitUsage,
                    fmt::format("--device '{}': {}{}", name,
                                devices.empty() ? "there is no device" : "the devices are ",
                                fmt::join(devices, ", ")));
  }
}

void warn_if_exporter_replays(std::string_view source, const Options& options) {
  if (source == "replay" && options.replay.empty() && !options.json)
    complain("That exporter replays a capture. This is not the present state of any host.");
}

std::size_t top_of(const Options& options) {
  const bool wants_all = options.json || options.selection.names_processes();
  return options.top.value_or(wants_all ? SIZE_MAX : kUsualTop);
}

void write_frame(std::string text, const Options& options) {
  if (options.watch && !options.json) {
    text = terminal_of_output().is_interactive ? std::string(kClearScreen) + text : text + "\n";
  }
  if (!write_output(text)) quit(EXIT_SUCCESS);
}

}  // namespace rdma
