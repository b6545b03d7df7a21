// Makes objects that only mlx5 has, and holds them until it is killed.
//
//   rdma-mlx5-workload DEVICE STEP...
//
// A step is NAME[=COUNT]; Workload::run() lists them. "leak" repeats the further steps each second.
// "ready PID" is printed at each `wait`, and at `leak` or the end.

#include <arpa/inet.h>
#include <infiniband/mlx5dv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <iostream>
#include <map>
#include <system_error>
#include <thread>
#include <vector>

namespace {

// From the kernel's mlx5_ifc.h. A command is made of big-endian words of 32 bits.
constexpr std::uint32_t kCreateMkey = 0x200;
constexpr std::uint32_t kCreateCq = 0x400;
constexpr std::uint32_t kCreateQp = 0x500;
constexpr std::uint32_t kAllocPd = 0x800;
constexpr std::size_t kMkeyAccessModeWord = 4;
constexpr std::uint32_t kAccessByKlms = 2U << 8U;
constexpr std::size_t kCqEventQueueWord = 9;
constexpr std::uint32_t kResetToInit = 0x502;
constexpr std::uint32_t kInitToReadyToReceive = 0x503;
using Command = std::array<std::uint32_t, 68>;

constexpr std::size_t kRegionBytes = 1U << 20U;

void check(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

template <typename Object>
Object* made(Object* object, const char* action) {
  check(object != nullptr, action);
  return object;
}

void announce() { std::cout << "ready " << ::getpid() << std::endl; }

sigset_t resume_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  return signals;
}

ibv_context* open_device(const std::string& name) {
  ibv_device** device = made(ibv_get_device_list(nullptr), "ibv_get_device_list");
  while (*device != nullptr && name != ibv_get_device_name(*device)) ++device;
  return made(ibv_open_device(made(*device, "no such device")), "ibv_open_device");
}

// It always holds one PD and one CQ of verbs.
class Workload {
 public:
  explicit Workload(const std::string& device) : context_(open_device(device)) {}

  void run(const std::string& step) {
    const std::map<std::string, std::function<void()>> steps = {
        // Through DEVX
        {"uar", [&] { made(mlx5dv_devx_alloc_uar(context_, MLX5DV_UAR_ALLOC_TYPE_NC), "UAR"); }},
        {"umem", [&] { add_umem(); }},
        {"pd", [&] { create(kAllocPd, {}); }},
        {"cq", [&] { add_devx_cq(); }},
        {"qp", [&] { create(kCreateQp, {}); }},
        {"connect", [&] { connect_newest(); }},  // a QP, to 192.0.2.77 or else to the LID 77
        {"mkey", [&] { add_mkey(); }},
        {"free", [&] { free_newest(); }},  // of the four kinds above
        // Through verbs
        {"rts", [&] { add_connected_qp(); }},
        {"dci", [&] { add_dc(MLX5DV_DCTYPE_DCI, nullptr); }},
        {"dct", [&] { add_dct(); }},
        {"odp", [&] { add_on_demand_mr(memory_, kRegionBytes); }},
        {"implicit", [&] { add_on_demand_mr(nullptr, SIZE_MAX); }},
        {"free-odp", [&] { free_oldest_mr(); }},
        {"evict", [&] { check(::madvise(memory_, kRegionBytes, MADV_DONTNEED) == 0, "madvise"); }},
        {"gone-odp", [&] { std::thread([&] { run("odp"); }).join(); }},  // by a thread that exits
        {"wait", [] { wait_for_signal(); }},                             // for SIGUSR1
    };
    const std::size_t equals = step.find('=');
    const auto found = steps.find(step.substr(0, equals));
    if (found == steps.end()) throw std::invalid_argument("unknown step " + step);
    const int count = equals == std::string::npos ? 1 : std::stoi(step.substr(equals + 1));
    for (int done = 0; done < count; ++done) found->second();
  }

 private:
  void create(std::uint32_t opcode, Command command) {
    std::array<std::uint32_t, 4> answer{};
    command[0] = htonl(opcode << 16U);
    objects_.push_back(made(mlx5dv_devx_obj_create(context_, command.data(), sizeof command,
                                                   answer.data(), sizeof answer),
                            "mlx5dv_devx_obj_create"));
    newest_number_ = answer[2];
  }

  void free_newest() {
    check(mlx5dv_devx_obj_destroy(objects_.at(objects_.size() - 1)) == 0,
          "mlx5dv_devx_obj_destroy");
    objects_.pop_back();
  }

  void connect_newest() {
    constexpr std::size_t kPathWord = 12;
    ibv_port_attr port{};
    check(ibv_query_port(context_, 1, &port) == 0, "ibv_query_port");
    for (const std::uint32_t opcode : {kResetToInit, kInitToReadyToReceive}) {
      Command command{htonl(opcode << 16U), 0, newest_number_};
      if (port.link_layer == IBV_LINK_LAYER_ETHERNET) {
        command[kPathWord + 6] = htonl(0xFFFF);
        command[kPathWord + 7] = ::inet_addr("192.0.2.77");
      } else {
        command[kPathWord + 1] = htonl(77);
      }
      std::array<std::uint32_t, 4> answer{};
      check(mlx5dv_devx_obj_modify(objects_.back(), command.data(), sizeof command, answer.data(),
                                   sizeof answer) == 0,
            "mlx5dv_devx_obj_modify");
    }
  }

  void add_umem() {
    made(mlx5dv_devx_umem_reg(context_, memory_, kRegionBytes, IBV_ACCESS_LOCAL_WRITE),
         "mlx5dv_devx_umem_reg");
  }

  void add_devx_cq() {
    std::uint32_t events = 0;
    check(mlx5dv_devx_query_eqn(context_, 0, &events) == 0, "mlx5dv_devx_query_eqn");
    Command command{};
    command[kCqEventQueueWord] = htonl(events);
    create(kCreateCq, command);
  }

  void add_mkey() {
    Command command{};
    command[kMkeyAccessModeWord] = htonl(kAccessByKlms);
    create(kCreateMkey, command);
  }

  // Peers address it from 0, so that a test can name its pages.
  void add_on_demand_mr(void* start, std::size_t bytes) {
    mrs_.push_back(
        made(ibv_reg_mr_iova2(pd_, start, bytes, 0, IBV_ACCESS_ON_DEMAND | IBV_ACCESS_LOCAL_WRITE),
             "ibv_reg_mr"));
  }

  void free_oldest_mr() {
    check(ibv_dereg_mr(mrs_.at(0)) == 0, "ibv_dereg_mr");
    mrs_.erase(mrs_.begin());
  }

  void modify(ibv_qp* qp, ibv_qp_state state, int mask) {
    ibv_qp_attr wanted{.qp_state = state,
                       .path_mtu = IBV_MTU_4096,
                       .rq_psn = 100,
                       .sq_psn = 200,
                       .dest_qp_num = qp->qp_num,
                       .ah_attr = {.dlid = 7, .is_global = 1, .port_num = 1},
                       .port_num = 1};
    // The port's own address is the only one that RoCE can resolve without packets.
    check(ibv_query_gid(context_, 1, 0, &wanted.ah_attr.grh.dgid) == 0, "ibv_query_gid");
    check(ibv_modify_qp(qp, &wanted, IBV_QP_STATE | mask) == 0, "ibv_modify_qp");
  }

  ibv_qp* initialised(ibv_qp* qp) {
    modify(qp, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    return qp;
  }

  void add_connected_qp() {
    ibv_qp_init_attr shape{
        .send_cq = cq_, .recv_cq = cq_, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    ibv_qp* const qp = initialised(made(ibv_create_qp(pd_, &shape), "ibv_create_qp"));
    modify(qp, IBV_QPS_RTR,
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    modify(qp, IBV_QPS_RTS,
           IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
               IBV_QP_MAX_QP_RD_ATOMIC);
  }

  ibv_qp* add_dc(mlx5dv_dc_type type, ibv_srq* srq) {
    const std::uint32_t sends = srq == nullptr ? 1 : 0;
    ibv_qp_init_attr_ex shape{.send_cq = cq_,
                              .recv_cq = cq_,
                              .srq = srq,
                              .cap = {sends, 0, sends, 0, 0},
                              .qp_type = IBV_QPT_DRIVER,
                              .comp_mask = IBV_QP_INIT_ATTR_PD,
                              .pd = pd_};
    mlx5dv_qp_init_attr dc{.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
                           .dc_init_attr = {.dc_type = type}};
    return made(mlx5dv_create_qp(context_, &shape, &dc), "mlx5dv_create_qp");
  }

  void add_dct() {
    ibv_srq_init_attr shape{.attr = {.max_wr = 1, .max_sge = 1}};
    ibv_srq* const srq = made(ibv_create_srq(pd_, &shape), "ibv_create_srq");
    modify(initialised(add_dc(MLX5DV_DCTYPE_DCT, srq)), IBV_QPS_RTR,
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_MIN_RNR_TIMER);
  }

  static void wait_for_signal() {
    announce();
    const sigset_t signals = resume_signal();
    int received = 0;
    sigwait(&signals, &received);
  }

  ibv_context* context_;
  ibv_pd* pd_ = made(ibv_alloc_pd(context_), "ibv_alloc_pd");
  ibv_cq* cq_ = made(ibv_create_cq(context_, 15, {}, {}, 0), "ibv_create_cq");
  void* memory_ =
      ::mmap(nullptr, kRegionBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::vector<mlx5dv_devx_obj*> objects_;
  std::uint32_t newest_number_ = 0;  // big-endian
  std::vector<ibv_mr*> mrs_;
};

}  // namespace

int main(int count, char** arguments) {
  const sigset_t signals = resume_signal();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    if (count < 2) throw std::invalid_argument("usage: rdma-mlx5-workload DEVICE STEP...");
    Workload workload(arguments[1]);
    int at = 2;
    for (; at < count && std::string_view(arguments[at]) != "leak"; ++at) {
      workload.run(arguments[at]);
    }
    for (announce();; std::this_thread::sleep_for(std::chrono::seconds(1))) {
      for (int next = at + 1; next < count; ++next) workload.run(arguments[next]);
    }
  } catch (const std::exception& error) {
    std::cerr << "rdma-workload: " << error.what() << std::endl;
    return 1;
  }
}
