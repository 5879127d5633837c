find_package(Catch2 REQUIRED)

add_library(scanjit_test_main STATIC support/main.cpp)
target_include_directories(scanjit_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(scanjit_test_main PUBLIC Catch2::Catch2 scanjit_fmt)
# Tests hold the product against plain loops, which must wrap and round as operators do.
target_compile_options(scanjit_test_main PUBLIC -O1 -fwrapv -ffp-contract=off)
target_precompile_headers(scanjit_test_main INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/support/catch.hpp)

# scanjit_test(NAME SOURCES globs... LIBRARIES targets...) builds bin/test_NAME and registers it.
function(scanjit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE scanjit_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77
    ENVIRONMENT SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
