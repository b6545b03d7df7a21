#pragma once

#include "findings/judge.hpp"

namespace rdma {

inline constexpr std::uint32_t kPortDown = 1;
inline constexpr std::uint32_t kPortInit = 2;
inline constexpr std::uint32_t kPortActive = 4;
inline constexpr std::uint32_t kAppPid = 7;

// One minute of a made-up host. Until it is changed it has the device d0, and nothing to find.
struct MadeUpHost {
  MadeUpHost(int now, bool has_trouble);

  // These add what is not there yet.
  DeviceView& device(const std::string& name = "d0");
  PortView& port(std::uint32_t state = kPortActive, const std::string& device_name = "d0");
  void count(Counter::Source source, const std::string& name, double value,
             const std::string& device_name = "d0");
  void use(const std::string& resource, double current, double max);
  void cgroup(const std::string& path, double used, double limit);
  // These are about `app`, which is pid 7 in job 42.
  Owner& hold(const std::string& kind, double objects, std::uint8_t qp_state = 3);
  void pin(double bytes, double limit);
  LeakView& leak(const std::string& kind);

  const int minute;
  const bool is_bad;  // false in the healthy twin
  HostView view;
};

using Script = std::function<void(MadeUpHost&)>;

HostView view_at(const Script& script, int minute, bool is_bad = true);
// The judged view of each minute, from 0 to the last.
std::vector<JudgedView> play_script(const Script& script, int minutes, bool is_bad = true,
                                    JudgeSettings settings = {});

// How one kind of finding comes about, and what its alerts then say, apart from the fix.
struct Story {
  struct Alert {
    std::map<std::string, std::string> labels;
    std::string text;
  };

  std::string kind;
  int minutes = 0;
  Script script;
  std::vector<Alert> alerts;
};

std::vector<Story> stories_of_owners();
std::vector<Story> stories_of_ports();
std::vector<Story> stories_of_rails();
std::vector<Story> stories_of_sight();
std::vector<Story> all_stories();

}  // namespace rdma
