#ifndef ANYGEMM_TESTS_MPI_FAILING_NCCL_H
#define ANYGEMM_TESTS_MPI_FAILING_NCCL_H

#include <stdbool.h>

/* The mock exports one as `failing_nccl`. */
struct FailingNccl {
  bool fails_at_once; /* Or else a send is accepted, and fails on its way. */
  bool has_sent;
  int open_groups;
  int communicators;
};

#endif
