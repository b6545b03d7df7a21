// Rank 0 sends each checkpoint from a new buffer and frees none, so UCX's cache keeps them all.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kBytes = 1 << 20 };

__attribute__((noinline)) static int send_checkpoint(void) {
  char* buffer = memset(malloc(kBytes), 1, kBytes);
  return 1 + MPI_Send(buffer, kBytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);  // the leak
}

int main(int count, char** arguments) {
  static char received[kBytes];
  int rank;

  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0;; ++step) {
    if (rank == 0 && send_checkpoint() != 1) return 1;
    if (rank == 1) MPI_Recv(received, kBytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (step == 0) printf("ready %d\n", getpid()), fflush(stdout);
    sleep(1);
  }
}
