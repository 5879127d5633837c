# Programs and files of release 0.1, which every later build has to serve. They never change.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(cache SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
set(pytest -B -m pytest -q -p no:cacheprovider)

# A user's source, rebuilt against the current headers. It gets an empty folder to work in.
function(rebuilt_program name source)
  add_executable(release_${name} ${source})
  target_link_libraries(release_${name} PRIVATE scanjit ${ARGN})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/work-${name})
  add_test(NAME release_${name} COMMAND sh -c [[rm -rf "$1" && mkdir "$1" && exec "$0" "$1"]]
    $<TARGET_FILE:release_${name}> ${folder})
  set_tests_properties(release_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT ${cache})
endfunction()

rebuilt_program(c c/program.c dlpack::dlpack)
rebuilt_program(cpp cpp/program.cpp)
rebuilt_program(aggregates cpp/aggregates.cpp)
if(SCANJIT_HAS_CUDA)
  rebuilt_program(cub cpp/cub.cpp CUDA::cudart_static)
endif()

add_test(NAME release_binaries
  COMMAND Python3::Interpreter ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_binaries.py)
set(dlpack $<TARGET_PROPERTY:dlpack::dlpack,INTERFACE_INCLUDE_DIRECTORIES>)
set(environment ${cache} CC=${CMAKE_C_COMPILER} DLPACK_INCLUDE=$<JOIN:${dlpack},:>
  SCANJIT_LIBRARY=$<TARGET_FILE:scanjit> SCANJIT_CPP_PROGRAM=$<TARGET_FILE:release_cpp>)
set_tests_properties(release_binaries PROPERTIES ENVIRONMENT "${environment}")

foreach(name command files)
  add_test(NAME release_${name}
    COMMAND Python3::Interpreter ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(release_${name} PROPERTIES
    ENVIRONMENT "${cache};SCANJIT=$<TARGET_FILE:scanjit_cli>")
endforeach()

if(SCANJIT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME release_python
    COMMAND Python::Interpreter ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_python.py)
  set_tests_properties(release_python PROPERTIES
    ENVIRONMENT "${cache};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
