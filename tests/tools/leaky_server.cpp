// A server with a pool, a busy path that frees what it registers, and a rare one that forgets to.
// It is built without frame pointers, as distributions build.
//
//   rdma-leaky-server DEVICE REQUESTS_FOR_A_TIMEOUT MICROSECONDS_BETWEEN_REQUESTS [PLUGIN]
//
// A plugin is loaded after the first timeout, and is then called at each.

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace storage {

class Server {
 public:
  // Huge pages would make its memory grow in steps.
  explicit Server(ibv_pd* pd) : pd_(pd) { ::madvise(buffers_, kAllBytes, MADV_NOHUGEPAGE); }

  [[gnu::noinline]] void fill_pool() {
    for (int left = 100; left > 0; --left) require(ibv_reg_mr(pd_, buffers_, 4096, 0));
  }

  // These two have frames of one size, so only their return addresses tell them apart.
  [[gnu::noinline]] void handle_request() { ibv_dereg_mr(register_buffer()); }

  [[gnu::noinline]] void handle_timeout() {
    last_retry_ = register_buffer();  // the leak
    next_ = (next_ + kBufferBytes) % kAllBytes;
  }

 private:
  static ibv_mr* require(ibv_mr* mr) {
    if (mr == nullptr) std::abort();
    return mr;
  }

  [[gnu::always_inline]] ibv_mr* register_buffer() {
    return require(ibv_reg_mr(pd_, buffers_ + next_, kBufferBytes, IBV_ACCESS_LOCAL_WRITE));
  }

  static constexpr std::size_t kBufferBytes = 65536;
  static constexpr std::size_t kAllBytes = 8192 * kBufferBytes;

  ibv_pd* pd_;
  ibv_mr* volatile last_retry_ = nullptr;
  char* buffers_ = static_cast<char*>(
      ::mmap(nullptr, kAllBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::size_t next_ = 0;
};

}  // namespace storage

int main(int count, char** arguments) {
  if (count < 4) return 2;
  ibv_device** device = ibv_get_device_list(nullptr);
  while (std::strcmp(ibv_get_device_name(*device), arguments[1]) != 0) ++device;
  ibv_pd* const pd = ibv_alloc_pd(ibv_open_device(*device));
  static storage::Server server(pd);
  server.fill_pool();
  std::printf("ready %d\n", ::getpid());
  std::fflush(stdout);
  void (*plugin)(ibv_pd*) = nullptr;
  for (long request = 1;; ++request) {
    ::usleep(static_cast<useconds_t>(std::atol(arguments[3])));
    if (request % std::atol(arguments[2]) != 0) {
      server.handle_request();
      continue;
    }
    server.handle_timeout();  // the leak's caller
    if (count == 4) continue;
    if (plugin == nullptr) {
      plugin = reinterpret_cast<decltype(plugin)>(
          ::dlsym(::dlopen(arguments[4], RTLD_NOW), "open_window"));
    }
    plugin(pd);
  }
}
