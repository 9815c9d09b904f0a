// One device's share of a batch of Fourier transforms: loads, transforms and stores of different chunks overlap.
#pragma once

#include <functional>
#include <memory>

#include "engine/resources.hpp"
#include "plan/fft_chunks.hpp"

namespace anygemm::engine {

/// A problem's chunks on one device, with the vendor's plans for them. The workspace holds the ring, then the vendor's.
class FftRecipe {
 public:
  /// Throws `out_of_memory` if not even one transform at a time fits `budget`.
  FftRecipe(Station& station, plan::FftProblem problem, bool keeps_input, Index budget);
  FftRecipe(const FftRecipe&) = delete;
  FftRecipe& operator=(const FftRecipe&) = delete;
  ~FftRecipe();

  [[nodiscard]] const plan::FftChunks& chunks() const { return chunks_; }
  [[nodiscard]] Index workspace_bytes() const { return workspace_bytes_; }
  /// Whether the work is one call of the vendor on the caller's arrays.
  [[nodiscard]] bool is_direct() const { return direct_; }
  [[nodiscard]] VendorFft& vendor_plan(Index step) const {
    return last_ && step + 1 == chunks_.steps() ? *last_ : *full_;
  }

 private:
  plan::FftChunks chunks_;
  std::unique_ptr<VendorFft> full_;
  std::unique_ptr<VendorFft> last_;  ///< If the last chunk is shorter.
  Index workspace_bytes_ = 0;
  bool direct_ = false;
  bool on_gpu_;
};

/// The caller's side of a call, from the share's first member on.
struct FftArrays {
  const void* input;
  void* output;
  Location input_place;
  Location output_place;
  double scale;
};

/// Returns the bytes that it staged, when all work is queued and all carried results are home.
Index run_fft_share(const FftRecipe& recipe, const FftArrays& arrays, Resources& resources,
                    const std::function<void(double)>& progress);

}  // namespace anygemm::engine
