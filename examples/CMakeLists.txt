# Each numbered lesson checks its own result, and runs as a test.

file(GLOB lessons CONFIGURE_DEPENDS [0-9][0-9]_*.cpp [0-9][0-9]_*.c)
foreach(lesson IN LISTS lessons)
  cmake_path(GET lesson STEM name)
  add_executable(example_${name} ${lesson})
  target_link_libraries(example_${name} PRIVATE scanjit)
  scanjit_strict(example_${name})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES
    ENVIRONMENT SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endforeach()

add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo/run $<TARGET_FILE:scanjit_cli>)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME gallery
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/gallery/check.py $<TARGET_FILE:scanjit_cli>)
set_tests_properties(gallery PROPERTIES ENVIRONMENT SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
