// A plugin for leaky_server.cpp. It leaks a kind of object that nldev does not list.

#include <infiniband/verbs.h>

#include <cstdlib>

extern "C" void open_window(ibv_pd* pd) {
  if (ibv_alloc_mw(pd, IBV_MW_TYPE_2) == nullptr) std::abort();  // the leak
}
