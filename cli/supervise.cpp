#include "supervise.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "posix.hpp"
#include "witness.hpp"

namespace anygemm::cli {
namespace {

/// Blocks all signals, and starts the program with the mask and the dispositions that this process was given.
pid_t start(std::span<const char* const> command) {
  sigset_t all;
  sigset_t inherited_mask;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &inherited_mask);
  const auto inherited_handler = std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, there is no status to wait for.

  // Unlike `fork` it copies no memory, and unlike `posix_spawn` it lets the program die with us.
  const pid_t parent = getpid();
  volatile int error = 0;
  const pid_t program = vfork();  // NOLINT(bugprone-unsafe-functions, clang-analyzer-security.insecureAPI.vfork)
  if (program == 0) {
    // NOLINTBEGIN(clang-analyzer-unix.Vfork): on Linux these change only the child.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    (void)std::signal(SIGCHLD, inherited_handler);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    execvp(command[0], const_cast<char* const*>(command.data()));
    error = errno;
    _exit(static_cast<int>(Exit::cannot_execute));
    // NOLINTEND(clang-analyzer-unix.Vfork)
  }
  if (error == 0) return checked(program);
  waitpid(program, nullptr, 0);
  throw Failure(error == ENOENT ? Exit::not_found : Exit::cannot_execute,
                fmt::format("cannot run '{}': {}", command[0], std::strerror(error)));
}

/// Has the blocked `signal` take its default action on this process.
void suffer(int signal) {
  const sigset_t only = set_of(signal);
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

void pass_on(const siginfo_t& signal, pid_t program, const Witness& witness) {
  if (signal.si_code == SI_QUEUE) {
    sigqueue(program, signal.si_signo, signal.si_value);
  } else if (!witness.also_got(signal.si_signo) || getpgid(program) != getpgrp()) {
    kill(program, signal.si_signo);
  }
}

}  // namespace

int supervise(std::span<const char* const> command, bool needs_stdout, const std::function<void()>& if_killed) {
  const pid_t program = start(command);
  // The other ends of these must notice when the program closes them.
  close(STDIN_FILENO);
  if (!needs_stdout) close(STDOUT_FILENO);
  const Witness witness(program, command[0], if_killed);
  sigset_t all;
  sigfillset(&all);
  while (true) {
    siginfo_t signal{};
    if (sigwaitinfo(&all, &signal) < 0) continue;
    if (signal.si_signo != SIGCHLD) {
      if (!witness.has_sent(signal)) pass_on(signal, program, witness);
      continue;
    }
    int status = 0;
    if (checked(waitpid(program, &status, WNOHANG | WUNTRACED)) == 0) continue;
    if (!WIFSTOPPED(status)) return status;
    witness.wakes_us_during([&] { suffer(WSTOPSIG(status)); });
  }
}

Exit end_like(int status) {
  if (!WIFSIGNALED(status)) return static_cast<Exit>(WEXITSTATUS(status));
  prctl(PR_SET_DUMPABLE, 0);  // Our core must not replace the program's.
  suffer(WTERMSIG(status));
  return static_cast<Exit>(128 + WTERMSIG(status));  // The first process of a container cannot signal itself.
}

}  // namespace anygemm::cli
