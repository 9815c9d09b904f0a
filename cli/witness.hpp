#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>

namespace anygemm::cli {

inline sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

/// An idle process beside the program. Nothing in a signal says whether it was sent to us alone, and must be passed
/// on, or to the whole job, program included. In the second case the witness has it too.
class Witness {
 public:
  /// All signals must be blocked. `name` is the program's, in `argv`. The witness calls `if_orphaned` if we die first.
  Witness(pid_t program, const char* name, const std::function<void()>& if_orphaned);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  /// Asked once for each signal that this process takes.
  [[nodiscard]] bool also_got(int signal) const;

  /// `stop` stops this process. The witness continues it if the program goes on, or dies, without us.
  void wakes_us_during(const std::function<void()>& stop) const;
  [[nodiscard]] bool has_sent(const siginfo_t& signal) const { return signal.si_pid == id_; }

 private:
  [[nodiscard]] bool ask(int request) const;

  pid_t id_ = -1;  ///< Without a witness, every signal is passed on.
  int socket_ = -1;
};

}  // namespace anygemm::cli
