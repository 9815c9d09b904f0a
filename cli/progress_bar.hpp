#pragma once

#include <string>

#include "stopwatch.hpp"

namespace anygemm::cli {

/// A line on standard error, if that is a terminal and the work lasts. It is erased at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(double share_done);

 private:
  std::string label_;
  Stopwatch stopwatch_;
  double next_draw_;
  int drawn_width_ = 0;
};

}  // namespace anygemm::cli
