#include "witness.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <string>

namespace anygemm::cli {
namespace {

/// The requests that are not a signal's number.
constexpr int kWatch = -1;
constexpr int kRest = 0;

/// Schedulers signal a job's processes one by one.
constexpr timespec kGrace{.tv_nsec = 3'000'000};
constexpr int kWatchMilliseconds = 100;

bool take(int signal, const timespec& patience) {
  const sigset_t only = set_of(signal);
  return sigtimedwait(&only, nullptr, &patience) == signal;
}

bool is_stopped(pid_t process) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status, '\0');
  const std::size_t name_end = status.rfind(") ");
  return name_end == std::string::npos || status[name_end + 2] == 'T' || status[name_end + 2] == 't';
}

/// Whoever picks processes by name or by command line must get the witness only together with the program.
void rename_after(const char* name) {
  prctl(PR_SET_NAME, "witness");
  const auto room = static_cast<std::size_t>(name - program_invocation_name);
  std::fill_n(program_invocation_name, room, ' ');
  std::string_view("witness of").copy(program_invocation_name, room - 1);
}

/// Returns when the other end of `socket` is closed.
void answer(int socket, pid_t parent, pid_t program) {
  pollfd input{.fd = socket, .events = POLLIN};
  for (int request = kRest;;) {
    while (request == kWatch && poll(&input, 1, kWatchMilliseconds) == 0) {
      if (!is_stopped(program)) kill(parent, SIGCONT);
    }
    if (recv(socket, &request, sizeof request, MSG_WAITALL) <= 0) return;
    const bool got = request > 0 && take(request, kGrace);
    send(socket, &got, sizeof got, MSG_NOSIGNAL);
  }
}

}  // namespace

Witness::Witness(pid_t program, const char* name, const std::function<void()>& if_orphaned) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return;
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) {
    close(ends[0]);
    rename_after(name);
    answer(ends[1], parent, program);
    if_orphaned();
    _exit(0);
  }
  close(ends[1]);
  socket_ = ends[0];
}

Witness::~Witness() {
  if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
  close(socket_);
}

bool Witness::ask(int request) const {
  bool reply = false;
  return send(socket_, &request, sizeof request, MSG_NOSIGNAL) > 0 && recv(socket_, &reply, sizeof reply, 0) > 0 &&
         reply;
}

bool Witness::also_got(int signal) const {
  if (!ask(signal)) return false;
  // An ordinary signal that came twice may be pending only once for the witness.
  while (signal < SIGRTMIN && take(signal, {})) (void)ask(signal);
  return true;
}

void Witness::wakes_us_during(const std::function<void()>& stop) const {
  (void)ask(kWatch);
  stop();
  (void)ask(kRest);
}

}  // namespace anygemm::cli
