add_library(anygemm_engine OBJECT blocks.cpp engine.cpp plugin.cpp registry.cpp residue_route.cpp)
target_link_libraries(anygemm_engine PUBLIC anygemm_plan anygemm_cpu Threads::Threads ${CMAKE_DL_LIBS})
