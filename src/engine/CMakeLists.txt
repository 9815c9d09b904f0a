add_library(anygemm_engine OBJECT
  callbacks.cpp convoy.cpp courier.cpp dispatch.cpp elementwise.cpp engine.cpp fft.cpp fft_share.cpp kron.cpp
  pinned_ring.cpp pipeline.cpp plugin.cpp probe.cpp regions.cpp registry.cpp residue_route.cpp solve.cpp station.cpp
  transfer.cpp update.cpp verify.cpp workbench.cpp)
target_link_libraries(anygemm_engine PUBLIC anygemm_plan anygemm_cpu Threads::Threads ${CMAKE_DL_LIBS})
