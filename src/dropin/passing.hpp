#pragma once

#include <cstdint>

#include "dropin/ledger.hpp"

namespace anygemm::dropin {

struct Line;

/// Counts a call that goes to the application's own library, which runs during this object's life. Only a sample of
/// the short calls of a shape is timed. `why` must never expire.
class ANYGEMM_API Passing {
 public:
  Passing(Interface interface, const Call& call, const char* why) noexcept;
  Passing(const Passing&) = delete;
  Passing& operator=(const Passing&) = delete;
  ~Passing();

  /// In this thread's page; null if no ledger is kept.
  [[nodiscard]] Line* line() const { return line_; }

 private:
  Line* line_ = nullptr;
  std::int64_t weight_ = 0;  ///< How many calls its time stands for.
  std::int64_t start_ = 0;
};

}  // namespace anygemm::dropin
