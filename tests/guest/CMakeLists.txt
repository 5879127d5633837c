# The library as a guest in someone else's process.
scanjit_test(guest SOURCES cancel_test.cpp process_test.cpp threads_test.cpp
  LIBRARIES scanjit Threads::Threads)
target_compile_options(test_guest PRIVATE ${scanjit_sanitizer_flags})

if(SCANJIT_HAS_CUDA)
  scanjit_test(guest_device SOURCES device_test.cpp
    LIBRARIES scanjit scanjit_mock_driver ${CMAKE_DL_LIBS})
  # An RPATH, unlike a RUNPATH, wins over a real driver in LD_LIBRARY_PATH.
  target_link_options(test_guest_device PRIVATE LINKER:--disable-new-dtags)

  add_library(scanjit_mock_profiler MODULE profiler.cpp)
  set_target_properties(scanjit_mock_profiler PROPERTIES CXX_VISIBILITY_PRESET default)
  target_include_directories(scanjit_mock_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  scanjit_test(guest_profiler SOURCES profiler_test.cpp LIBRARIES scanjit ${CMAKE_DL_LIBS})
  target_compile_definitions(test_guest_profiler PRIVATE
    SCANJIT_PROFILER="$<TARGET_FILE:scanjit_mock_profiler>")
  add_dependencies(test_guest_profiler scanjit_mock_profiler)
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME guest_cache
  COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(guest_cache PROPERTIES ENVIRONMENT SCANJIT=$<TARGET_FILE:scanjit_cli>)
if(SCANJIT_HAS_CUDA)
  set_property(TEST guest_cache APPEND PROPERTY ENVIRONMENT
    MOCK_DRIVER=$<TARGET_FILE:scanjit_mock_driver> CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
endif()
