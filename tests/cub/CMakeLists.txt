if(NOT SCANJIT_HAS_CUDA)
  return()
endif()

scanjit_test(cub SOURCES examples_test.cpp streams_test.cpp LIBRARIES scanjit CUDA::cudart_static)
scanjit_test(cub_per_thread SOURCES per_thread_test.cpp LIBRARIES scanjit CUDA::cudart_static)
# The benchmark brings a CCCL that has environments and a segmented scan to compare with.
if(TARGET scanjit_bench_peers)
  target_sources(test_cub PRIVATE cccl_test.cpp)
  target_link_libraries(test_cub PRIVATE scanjit_bench_peers)
  set_source_files_properties(cccl_test.cpp PROPERTIES INCLUDE_DIRECTORIES ${SCANJIT_CCCL_INCLUDE_DIR})
endif()
