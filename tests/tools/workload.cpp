// Makes known RDMA objects, and holds them until it is killed.
//
//   rdma-workload DEVICE[,DEVICE]... STEP...
//
// A step is NAME[=VALUE,...]; Workload::run() lists them. "live:A+B" runs steps in a thread that
// stays, and "gone:A+B" in one that exits. "every:MILLISECONDS+A+B" repeats steps for ever, and
// "on-signal:A+B" does so after each `wait`. "try:A" goes on if the step fails.
// "ready PID" is printed at each `wait` and at the end.

#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <linux/sched.h>
#include <rdma/rdma_cma.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <deque>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <random>
#include <system_error>
#include <thread>

#include "base/strings.hpp"

namespace {

using std::chrono::milliseconds;

constexpr std::size_t kMemoryBytes = 1U << 28U;

void check(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

template <typename Object>
Object* made(Object* object, const char* action) {
  check(object != nullptr, action);
  return object;
}

void announce() { std::cout << "ready " << ::getpid() << std::endl; }

[[noreturn]] void sleep_for_ever() {
  while (true) ::pause();
}

sigset_t resume_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  return signals;
}

class Workload {
 public:
  explicit Workload(std::string device) : device_(std::move(device)) {}

  void run(std::string_view step) {
    if (const auto steps = rdma::after(step, "live:")) return run_in_thread(*steps, true);
    if (const auto steps = rdma::after(step, "gone:")) return run_in_thread(*steps, false);
    if (const auto tried = rdma::after(step, "try:")) return shrug_off(*tried);
    if (const auto steps = rdma::after(step, "on-signal:")) run_on_each_signal(*steps);
    if (const auto steps = rdma::after(step, "every:")) run_for_ever(rdma::split(*steps, '+'));
    const std::size_t equals = std::min(step.find('='), step.size());
    values_ = rdma::split(step.substr(std::min(equals + 1, step.size())), ',');
    const std::map<std::string_view, std::function<void()>> steps = {
        {"open", [&] { context(); }},
        {"name", [&] { set_name(); }},                 // HEX
        {"pd", [&] { repeat([&] { add_pd(); }); }},    // COUNT
        {"cq", [&] { repeat([&] { add_cq(); }); }},    // COUNT
        {"srq", [&] { repeat([&] { add_srq(); }); }},  // COUNT
        {"qp", [&] { repeat([&] { add_qp(); }); }},    // COUNT,reset|init|err,rc|ud|driver|srq
        {"mr", [&] { repeat([&] { add_mr(number(1, 4096)); }); }},  // COUNT,BYTES
        {"cm", [&] { repeat([&] { bind_cm_id(); }); }},             // COUNT,ADDRESS
        {"ah", [&] { repeat([&] { add_ah(); }); }},                 // COUNT
        {"mw", [&] { repeat([&] { made(ibv_alloc_mw(pd(), IBV_MW_TYPE_2), "ibv_alloc_mw"); }); }},
        {"free-ah", [&] { repeat([&] { free_newest_ah(); }); }},  // COUNT
        {"unmap", [&] { ::munmap(memory_, kMemoryBytes); }},      // so that the next MR fails
        {"huge-cq", [&] { made(ibv_create_cq(context(), 1 << 30, {}, {}, 0), "ibv_create_cq"); }},
        {"huge-qp", [&] { add_qp(1U << 30U); }},
        {"rtr", [&] { point_qp_at_peer(); }},                                 // GID_INDEX,ADDRESS
        {"exit", [&] { ::_exit(static_cast<int>(number(0, 0))); }},           // STATUS
        {"connect", [&] { connect_cm_id(); }},                                // PORT,ADDRESS
        {"free-mr", [&] { repeat([&] { free_mr(0); }); }},                    // COUNT
        {"free-new-mr", [&] { repeat([&] { free_mr(mrs_.size() - 1); }); }},  // COUNT
        {"free-any-mr", [&] { repeat([&] { free_mr(random_() % mrs_.size()); }); }},  // COUNT
        {"free-any-qp", [&] { repeat([&] { free_qp(random_() % qps_.size()); }); }},  // COUNT
        {"free-qp", [&] { repeat([&] { free_qp(0); }); }},                            // COUNT
        {"burn", [&] { repeat([&] { register_and_free(); }); }},  // COUNT of MR ids to use up
        {"fill", [&] { fill(); }},                                // BYTES each, until refused
        {"leak", [&] { every_period([&] { add_mr(number(1, 4096)); }); }},  // MILLISECONDS,BYTES
        {"churn", [&] { every_period([&] { replace_oldest_mr(); }); }},     // MILLISECONDS
        {"race", [&] { race(); }},              // GID_INDEX,ADDRESS to connect QPs
        {"clone", [&] { clone_processes(); }},  // COUNT, which each take the further steps
        {"orphan", [] { orphan(); }},
        {"pid", [&] { go_on_with_pid(); }},      // PID; needs root
        {"retire", [] { end_first_thread(); }},  // the threads of live: go on
        {"wait", [] { wait_for_signal(); }},     // for SIGUSR1
    };
    const auto found = steps.find(step.substr(0, equals));
    if (found == steps.end()) throw std::invalid_argument("unknown step " + std::string(step));
    found->second();
  }

 private:
  std::size_t number(std::size_t position, std::size_t fallback) const {
    return position < values_.size() ? rdma::parse_number(values_[position]).value() : fallback;
  }

  std::string word(std::size_t position) const {
    return std::string(position < values_.size() ? values_[position] : "");
  }

  void repeat(const std::function<void()>& action) const {
    for (std::size_t left = number(0, 1); left > 0; --left) action();
  }

  void every_period(const std::function<void()>& action) const {
    for (announce();; std::this_thread::sleep_for(milliseconds(number(0, 1000)))) action();
  }

  [[noreturn]] void run_for_ever(const std::vector<std::string_view>& words) {
    const milliseconds period(rdma::parse_number(words.at(0)).value());
    for (announce();; std::this_thread::sleep_for(period)) {
      for (std::size_t at = 1; at < words.size(); ++at) run(words[at]);
    }
  }

  [[noreturn]] void run_on_each_signal(std::string_view steps) {
    while (true) {
      wait_for_signal();
      for (const std::string_view step : rdma::split(steps, '+')) run(step);
    }
  }

  void shrug_off(std::string_view step) {
    try {
      run(step);
    } catch (const std::system_error& error) {
      std::cout << "shrugged off " << error.what() << std::endl;
    }
  }

  void run_in_thread(std::string_view steps, bool stays) {
    std::promise<void> done;
    std::thread thread([&, stays] {
      ::prctl(PR_SET_NAME, "helper");
      for (const std::string_view step : rdma::split(steps, '+')) run(step);
      done.set_value();
      if (stays) sleep_for_ever();
    });
    done.get_future().wait();
    stays ? thread.detach() : thread.join();
  }

  ibv_context* context() {
    if (context_ != nullptr) return context_;
    ibv_device** device = made(ibv_get_device_list(nullptr), "ibv_get_device_list");
    while (*device != nullptr && device_ != ibv_get_device_name(*device)) ++device;
    return context_ = made(ibv_open_device(made(*device, "no such device")), "ibv_open_device");
  }

  ibv_pd* add_pd() { return pd_ = made(ibv_alloc_pd(context()), "ibv_alloc_pd"); }
  ibv_cq* add_cq() { return cq_ = made(ibv_create_cq(context(), 15, {}, {}, 0), "ibv_create_cq"); }
  ibv_pd* pd() { return pd_ != nullptr ? pd_ : add_pd(); }
  ibv_cq* cq() { return cq_ != nullptr ? cq_ : add_cq(); }

  void add_srq() {
    ibv_srq_init_attr attributes{.attr = {.max_wr = 1, .max_sge = 1}};
    srq_ = made(ibv_create_srq(pd(), &attributes), "ibv_create_srq");
  }

  void add_qp(std::uint32_t requests = 1) {
    const bool is_ud = word(2) == "ud";
    // The test module takes seven receive segments as the wish for a driver's own QP type.
    ibv_qp_init_attr init{.send_cq = cq(),
                          .recv_cq = cq(),
                          .srq = word(2) == "srq" ? srq_ : nullptr,
                          .cap = {requests, 1, 1, word(2) == "driver" ? 7U : 1U, 0},
                          .qp_type = is_ud ? IBV_QPT_UD : IBV_QPT_RC};
    ibv_qp* const qp = qps_.emplace_back(made(ibv_create_qp(pd(), &init), "ibv_create_qp"));
    if (word(1) == "reset") return;
    ibv_qp_attr change{.qp_state = IBV_QPS_INIT, .port_num = 1};
    const int access = is_ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
    check(ibv_modify_qp(qp, &change, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | access) == 0,
          "ibv_modify_qp");
    change.qp_state = IBV_QPS_ERR;
    if (word(1) == "err") check(ibv_modify_qp(qp, &change, IBV_QP_STATE) == 0, "ibv_modify_qp");
  }

  void point_qp_at_peer() {
    const auto index = static_cast<std::uint8_t>(number(0, 1));
    ibv_qp_attr change{
        .qp_state = IBV_QPS_RTR,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = 77,
        .ah_attr = {.grh = {.sgid_index = index, .hop_limit = 1}, .is_global = 1, .port_num = 1}};
    check(::inet_pton(AF_INET6, ("::ffff:" + word(1)).c_str(), &change.ah_attr.grh.dgid) == 1,
          "inet_pton");
    const int mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    check(ibv_modify_qp(qps_.at(qps_.size() - 1), &change, mask) == 0, "ibv_modify_qp");
  }

  void add_ah() {
    ibv_ah_attr route{.grh = {.sgid_index = 1}, .is_global = 1, .port_num = 1};
    check(ibv_query_gid(context(), 1, 1, &route.grh.dgid) == 0, "ibv_query_gid");
    ahs_.push_back(made(ibv_create_ah(pd(), &route), "ibv_create_ah"));
  }

  void free_newest_ah() {
    check(ibv_destroy_ah(ahs_.at(ahs_.size() - 1)) == 0, "ibv_destroy_ah");
    ahs_.pop_back();
  }

  ibv_mr* try_to_register(std::size_t bytes) {
    // Without remote access, Linux 6.1 gives every MR the rkey 0.
    return ibv_reg_mr(pd(), memory_, bytes, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ);
  }

  void add_mr(std::size_t bytes) { mrs_.push_back(made(try_to_register(bytes), "ibv_reg_mr")); }
  void register_and_free() { ibv_dereg_mr(made(try_to_register(4096), "ibv_reg_mr")); }

  void free_mr(std::size_t position) {
    check(ibv_dereg_mr(mrs_.at(position)) == 0, "ibv_dereg_mr");
    mrs_.erase(mrs_.begin() + static_cast<std::ptrdiff_t>(position));
  }

  void replace_oldest_mr() {
    free_mr(0);
    add_mr(4096);
  }

  void free_qp(std::size_t position) {
    check(ibv_destroy_qp(qps_.at(position)) == 0, "ibv_destroy_qp");
    qps_.erase(qps_.begin() + static_cast<std::ptrdiff_t>(position));
  }

  void fill() {
    constexpr int kMost = 10000;
    int count = 0;
    while (count < kMost && try_to_register(number(0, 4096)) != nullptr) ++count;
    std::cout << "refused " << count << " " << errno << std::endl;
  }

  void connect_and_free() {
    add_qp();
    point_qp_at_peer();
    free_qp(0);
  }

  // Registers or connects, and frees, as fast as it can, and prints the uptime and the count five
  // times a second.
  [[noreturn]] void race() {
    using Clock = std::chrono::steady_clock;
    announce();
    for (std::uint64_t pairs = 0;;) {
      for (const auto until = Clock::now() + milliseconds(200); Clock::now() < until; ++pairs) {
        word(1).empty() ? register_and_free() : connect_and_free();
      }
      const std::chrono::duration<double> uptime = Clock::now().time_since_epoch();
      std::cout << "pairs " << std::fixed << uptime.count() << " " << pairs << std::endl;
    }
  }

  sockaddr_in address(std::size_t port) const {
    sockaddr_in result{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
    check(::inet_pton(AF_INET, word(1).c_str(), &result.sin_addr) == 1, "inet_pton");
    return result;
  }

  void bind_cm_id() {
    if (channel_ == nullptr) channel_ = made(rdma_create_event_channel(), "event channel");
    rdma_cm_id* id = nullptr;
    sockaddr_in local = address(0);
    check(rdma_create_id(channel_, &id, nullptr, RDMA_PS_TCP) == 0 &&
              rdma_bind_addr(id, reinterpret_cast<sockaddr*>(&local)) == 0,
          "rdma_bind_addr");
  }

  void connect_cm_id() const {
    constexpr int kPatienceMs = 10000;
    rdma_cm_id* id = nullptr;
    sockaddr_in peer = address(number(0, 0));
    ibv_qp_init_attr init{.cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    check(
        rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP) == 0 &&
            rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&peer), kPatienceMs) == 0 &&
            rdma_resolve_route(id, kPatienceMs) == 0 && rdma_create_qp(id, nullptr, &init) == 0 &&
            rdma_connect(id, nullptr) == 0,
        "rdma_connect");
  }

  void set_name() const {
    const std::string hex = word(0);
    std::string name;
    for (std::size_t at = 0; at < hex.size(); at += 2) {
      name += static_cast<char>(rdma::parse_number<int>(hex.substr(at, 2), 16).value());
    }
    check(::prctl(PR_SET_NAME, name.c_str()) == 0, "prctl");
  }

  void clone_processes() const {
    ibv_free_device_list(ibv_get_device_list(nullptr));  // loads the providers once for all
    for (std::size_t left = number(0, 1); left > 1; --left) {
      const pid_t child = ::fork();
      check(child >= 0, "fork");
      if (child == 0) return check(::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "prctl");
    }
  }

  static void orphan() {
    const pid_t child = ::fork();
    check(child >= 0, "fork");
    if (child > 0) ::_exit(0);
  }

  // Setting ns_last_pid instead would race with every other new task, such as a kernel worker.
  void go_on_with_pid() const {
    const auto pid = static_cast<pid_t>(number(0, 0));
    clone_args wish{.exit_signal = SIGCHLD,
                    .set_tid = reinterpret_cast<std::uintptr_t>(&pid),
                    .set_tid_size = 1};
    const long child = ::syscall(SYS_clone3, &wish, sizeof wish);
    check(child >= 0, "clone3");
    if (child > 0) ::_exit(0);
  }

  // pthread_exit would unwind the stack, and free what the process is to hold.
  static void end_first_thread() {
    announce();
    ::syscall(SYS_exit, 0);
  }

  static void wait_for_signal() {
    announce();
    const sigset_t signals = resume_signal();
    int received = 0;
    sigwait(&signals, &received);
  }

  std::string device_;
  std::vector<std::string_view> values_;
  void* memory_ =
      ::mmap(nullptr, kMemoryBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ibv_context* context_ = nullptr;
  ibv_pd* pd_ = nullptr;
  ibv_cq* cq_ = nullptr;
  ibv_srq* srq_ = nullptr;
  rdma_event_channel* channel_ = nullptr;
  std::deque<ibv_mr*> mrs_;
  std::deque<ibv_qp*> qps_;
  std::deque<ibv_ah*> ahs_;
  std::minstd_rand random_;
};

}  // namespace

int main(int count, char** arguments) {
  const sigset_t signals = resume_signal();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    if (count < 2) throw std::invalid_argument("usage: rdma-workload DEVICE STEP...");
    std::deque<Workload> workloads;
    for (const std::string_view device : rdma::split(arguments[1], ',')) {
      workloads.emplace_back(std::string(device));
      for (int at = 2; at < count; ++at) workloads.back().run(arguments[at]);
    }
    announce();
    sleep_for_ever();
  } catch (const std::exception& error) {
    std::cerr << "rdma-workload: " << error.what() << std::endl;
    return 1;
  }
}
