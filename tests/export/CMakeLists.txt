# Headers that the command exports, run through Thrust: test_export on its host back end, and
# test_export_gpu, which is built only when asked for by name.
find_package(Python3 REQUIRED)
find_path(SCANJIT_THRUST_INCLUDE_DIR thrust/zip_function.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${Python3_SITELIB}/nvidia/cu13/include
  PATH_SUFFIXES cccl)
if(NOT SCANJIT_THRUST_INCLUDE_DIR OR NOT TARGET scanjit_cli)
  message(STATUS "scanjit: no Thrust; exported headers are not compiled by the tests")
  add_test(NAME export COMMAND sh -c "exit 77")
  set_tests_properties(export PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

set(operators adjacent_difference chunk_by horner max_plus_convolution minimum_with_dropout
  moving_average proportional_control running_norm)
list(TRANSFORM operators REPLACE ".+" "${PROJECT_SOURCE_DIR}/examples/gallery/\\0.cpp")
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/exported)
foreach(operator IN LISTS operators ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/arithmetic.cpp)
  cmake_path(GET operator STEM name)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/exported/${name}.hpp)
  add_custom_command(OUTPUT ${header}
    COMMAND scanjit_cli export ${operator} --name ${name} > ${header}
    DEPENDS scanjit scanjit_cli ${operator})
  list(APPEND headers ${header})
endforeach()
add_custom_target(exported_headers DEPENDS ${headers})
set(folders ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

file(GENERATE OUTPUT host.cpp CONTENT "#include \"tests/export/thrust_test.cu\"\n")
add_executable(test_export ${CMAKE_CURRENT_BINARY_DIR}/host.cpp)
add_dependencies(test_export exported_headers)
target_include_directories(test_export PRIVATE ${folders})
target_include_directories(test_export SYSTEM PRIVATE ${SCANJIT_THRUST_INCLUDE_DIR})
target_compile_definitions(test_export PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(test_export PRIVATE -O0 -fwrapv)
scanjit_strict(test_export)
add_test(NAME export COMMAND test_export)

if(SCANJIT_HAS_CUDA AND CUDAToolkit_NVCC_EXECUTABLE)
  list(TRANSFORM folders PREPEND -I)
  add_custom_command(OUTPUT thrust_test.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=sm_90 -Xcompiler=-fwrapv,-fPIC ${folders}
      -c ${CMAKE_CURRENT_SOURCE_DIR}/thrust_test.cu -o thrust_test.o
    DEPENDS thrust_test.cu ${headers})
  add_executable(test_export_gpu EXCLUDE_FROM_ALL thrust_test.o)
  add_dependencies(test_export_gpu exported_headers)
  set_target_properties(test_export_gpu PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(test_export_gpu PRIVATE CUDA::cudart_static Threads::Threads)
endif()
