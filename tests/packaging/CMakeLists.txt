# A consumer outside the checkout, against the packages and against a git URL.
if(NOT (SCANJIT_INSTALL AND PROJECT_IS_TOP_LEVEL))
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(pytest Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME packaging COMMAND ${pytest} -k "not from_source")
# This one compiles the whole library a second time, so it runs only under `ctest -C slow`.
add_test(NAME packaging_from_source COMMAND ${pytest} -k from_source CONFIGURATIONS slow)
set(environment SCANJIT_BUILD=${PROJECT_BINARY_DIR} SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache
  SCANJIT_HAS_CUDA=${SCANJIT_HAS_CUDA} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
set_tests_properties(packaging packaging_from_source PROPERTIES ENVIRONMENT "${environment}")
