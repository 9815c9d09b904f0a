/* An NCCL that moves nothing, and fails as `failing_nccl` says. Like the real one on request, it does not block. */
#include "failing_nccl.h"

#include <stddef.h>

enum { kSuccess = 0, kSystemError = 2, kInProgress = 7 };

typedef struct {
  char bytes[128];
} Identity;

/* NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage, misc-unused-parameters) */
struct FailingNccl failing_nccl;

const char* ncclGetErrorString(int status) { return status == kSystemError ? "the network is down" : "another error"; }
int ncclGetVersion(const int* version) { return kSuccess; }
int ncclGetUniqueId(const Identity* identity) { return kSuccess; }

int ncclCommInitRank(void** communicator, int ranks, Identity identity, int rank) {
  *communicator = &failing_nccl;
  ++failing_nccl.communicators;
  failing_nccl.has_sent = false;
  return kInProgress;
}
int ncclCommAbort(void* communicator) {
  --failing_nccl.communicators;
  return kSuccess;
}
int ncclCommGetAsyncError(void* communicator, int* status) {
  *status = failing_nccl.has_sent ? kSystemError : kSuccess;
  return kSuccess;
}

int ncclGroupStart(void) {
  ++failing_nccl.open_groups;
  return kSuccess;
}
int ncclGroupEnd(void) {
  --failing_nccl.open_groups;
  return kSuccess;
}
int ncclSend(const void* data, size_t count, int type, int peer, void* communicator, void* stream) {
  failing_nccl.has_sent = true;
  return failing_nccl.fails_at_once ? kSystemError : kSuccess;
}
int ncclRecv(const void* data, size_t count, int type, int peer, void* communicator, void* stream) { return kSuccess; }
/* NOLINTEND(readability-identifier-naming, misc-use-internal-linkage, misc-unused-parameters) */
