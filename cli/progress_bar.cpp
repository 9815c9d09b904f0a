#include "progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <utility>

namespace anygemm::cli {
namespace {

constexpr double kQuietSeconds = 0.5;
constexpr double kRedrawSeconds = 0.1;
constexpr int kCells = 30;

int terminal_columns() {
  winsize window{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      next_draw_(isatty(STDERR_FILENO) == 1 ? kQuietSeconds : std::numeric_limits<double>::infinity()) {}

ProgressBar::~ProgressBar() {
  if (drawn_width_ > 0) (void)std::fprintf(stderr, "\r%*s\r", drawn_width_, "");
}

void ProgressBar::update(double share_done) {
  const double elapsed = stopwatch_.seconds();
  if (elapsed < next_draw_ || share_done <= 0 || share_done >= 1) return;
  next_draw_ = elapsed + kRedrawSeconds;

  const std::string filled(static_cast<std::size_t>(share_done * kCells), '#');
  const std::string line = fmt::format("{:3.0f}% [{:.<{}}] {}, {:.0f} s left", std::floor(100 * share_done), filled,
                                       kCells, label_, std::ceil(elapsed * (1 - share_done) / share_done));
  // Padding covers a longer line before it; a line that wrapped could not be redrawn.
  drawn_width_ = std::min(std::max(drawn_width_, static_cast<int>(line.size())), terminal_columns() - 1);
  (void)std::fprintf(stderr, "\r%-*.*s", drawn_width_, drawn_width_, line.c_str());
}

}  // namespace anygemm::cli
