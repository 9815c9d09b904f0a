add_library(anygemm_plan STATIC cost.cpp describe.cpp plan.cpp rates.cpp residue_layout.cpp ruling.cpp selector.cpp)
target_link_libraries(anygemm_plan PUBLIC anygemm_residue)
