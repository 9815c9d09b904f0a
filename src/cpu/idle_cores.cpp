#include "cpu/idle_cores.hpp"

#include <fstream>
#include <string>

namespace anygemm::cpu {

bool half_are_idle(int cores) {
  std::string average;
  int running = 0;  // At least this thread, unless the system does not say.
  std::ifstream("/proc/loadavg") >> average >> average >> average >> running;
  return running > 0 && 2 * running <= cores;
}

}  // namespace anygemm::cpu
