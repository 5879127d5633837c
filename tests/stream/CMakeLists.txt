scanjit_test(stream SOURCES *.cpp ../engine/backend.cpp LIBRARIES scanjit)
add_test(NAME stream_gpu COMMAND test_stream [anywhere])
set_tests_properties(stream_gpu PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "SCANJIT_TEST_DEVICE=cuda;SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

# The parts that the library does not export.
scanjit_test(stream_parts SOURCES parts/*.cpp LIBRARIES scanjit_engine)

# It is not a test, and is built only when asked for by name.
add_executable(scanjit_bench_stream EXCLUDE_FROM_ALL ../benchmarks/stream/push.cpp)
target_link_libraries(scanjit_bench_stream PRIVATE scanjit)
scanjit_strict(scanjit_bench_stream)
