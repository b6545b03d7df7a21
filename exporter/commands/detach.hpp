#pragma once

namespace rdma {

// A process does not end while one of its threads is stuck in a driver, and its caller waits. So a
// command goes on in a child, and the process that the caller knows ends as soon as the child has
// its exit status. Returns in the child. Call it before any thread starts.
void continue_in_child();

// A thread that is stuck in the kernel outlives exit(). Call this first, or the next exporter could
// not bind the port, and a reader of the pipe would never see EOF.
void close_all_descriptors();

// Does nothing in a process that is no such child.
void send_exit_status(int status);

}  // namespace rdma
