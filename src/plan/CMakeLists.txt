add_library(anygemm_plan STATIC
  arrangement.cpp blocking.cpp cost.cpp cpu_cost.cpp decision.cpp describe.cpp distribution.cpp fft_chunks.cpp
  meeting.cpp offload.cpp plan.cpp problem.cpp rates.cpp residue_layout.cpp ruling.cpp schedule.cpp selector.cpp
  skinny.cpp timeline.cpp triangles.cpp)
target_link_libraries(anygemm_plan PUBLIC anygemm_residue)
