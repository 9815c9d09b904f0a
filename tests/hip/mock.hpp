// What the mock of ROCm has seen.
#pragma once

namespace anygemm::test {

struct MockState {
  int copies_of_managed = 0;
  long long device_bytes = 0;  ///< Allocated now.
  int device_of_last_gemm = -1;
  int fft_direction = 0;
  int fft_type = 0;
  int fft_plans_destroyed = 0;
};

/// The mock exports `MockState* anygemm_mock_state()`.
inline constexpr const char* kMockEntry = "anygemm_mock_state";

}  // namespace anygemm::test
