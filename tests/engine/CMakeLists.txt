# The tests in scans/ run on every back end: the CPU, a GPU, and the GPU's kernels on fibers.
file(GLOB bodies CONFIGURE_DEPENDS scans/*.cpp)
add_library(scanjit_scan_tests OBJECT ${bodies})
target_include_directories(scanjit_scan_tests PRIVATE ${PROJECT_SOURCE_DIR}/engine/include)
target_link_libraries(scanjit_scan_tests PRIVATE scanjit_test_main)

scanjit_test(engine SOURCES *.cpp LIBRARIES scanjit_scan_tests scanjit Threads::Threads)
add_test(NAME engine_gpu COMMAND test_engine)
add_test(NAME engine_gpu_large COMMAND test_engine "[large]")
set_tests_properties(engine_gpu engine_gpu_large PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "SCANJIT_TEST_DEVICE=cuda;SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

find_package(Boost REQUIRED CONFIG COMPONENTS context)
scanjit_test(fibers SOURCES fibers/*.cpp LIBRARIES scanjit_scan_tests scanjit_engine Boost::context)
set_tests_properties(fibers PROPERTIES COST 1000)  # The longest test starts first.
scanjit_embed(test_fibers scanjit::test::fiber_headers BASE ${PROJECT_SOURCE_DIR}
  FILES tests/engine/fibers/hooks.hpp tests/engine/fibers/intrinsics.cuh)
add_test(NAME fibers_every_kernel COMMAND test_fibers CONFIGURATIONS slow)
set_tests_properties(fibers_every_kernel PROPERTIES TIMEOUT 3600
  ENVIRONMENT "SCANJIT_TEST_EVERY_KERNEL=1;SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

add_test(NAME engine_nvrtc COMMAND test_engine "[nvrtc]")
add_test(NAME fibers_nvrtc COMMAND test_fibers "[nvrtc]")
set_tests_properties(engine_nvrtc fibers_nvrtc PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
