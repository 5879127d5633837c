# Build fuzz_frontend in a folder of its own, configured with Clang and with
# -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link, so that the project's code guides the search.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_frontend frontend.cpp)
  target_link_libraries(fuzz_frontend PRIVATE scanjit_frontend)
  target_link_options(fuzz_frontend PRIVATE -fsanitize=fuzzer)
  add_subdirectory(readers)
endif()
