#pragma once

#include "host/descriptor.hpp"
#include "host/host.hpp"
#include "model/model.hpp"

// The file in which the model outlives the exporter. docs/formats.md has the format.
namespace rdma {

// Where the shipped unit keeps its state.
inline constexpr const char* kUnitStateDirectory = "/run/rdma-resource-exporter";
// The files hold nothing that `rdma resource` and /metrics do not show to every user.
inline constexpr unsigned kReadableByAll = 0644;

// Ids and the monotonic clock start again after a reboot, and ids after ib_core is reloaded. This
// text changes with either.
Result<std::string> kernel_run_of(Host& host);

struct SavedState {
  std::string kernel_run;
  Duration saved_at{};  // on the monotonic clock
  Duration leak_window{};
  std::string model;
};

std::string encode_state(const SavedState& state);
Result<SavedState> decode_state(std::string_view content);

std::string state_path(const std::string& directory);
// Fails with Reason::vanished if there is no file, or if it dates from before the last reboot.
Result<SavedState> read_state(const std::string& directory, Host& host);
// Creates the directory if need be. Only the holder of the result may write there.
Result<Descriptor> lock_state(const std::string& directory);
// Replaces the file atomically.
Result<void> write_state(const std::string& directory, Host& host, const Model& model);
// Removes what a write that was killed has left behind.
void remove_partial_states(const std::string& directory);

}  // namespace rdma
