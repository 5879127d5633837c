# The Python package as the build folder has it, and as pip installs it.
if(NOT SCANJIT_PYTHON)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
set(pytest Python::Interpreter -B -m pytest -q -p no:cacheprovider)
set(cache SCANJIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
set(installing ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py)

# These are a test of their own, which so runs beside the rest.
set(gradients test_gradients_of_operators.py test_jax.py test_learning_examples.py test_torch.py)
list(TRANSFORM gradients PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(ignored ${installing} ${gradients})
list(TRANSFORM ignored PREPEND --ignore=)
add_test(NAME python COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR} ${ignored})
add_test(NAME python_gradients COMMAND ${pytest} -rs ${gradients})
set_tests_properties(python python_gradients PROPERTIES COST 500
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;${cache}")

set(environment ${cache} SCANJIT_BUILD=${PROJECT_BINARY_DIR} SCANJIT_NVRTC=${CUDA_nvrtc_LIBRARY})
add_test(NAME python_wheel COMMAND ${pytest} ${installing} -k "not from_source")
set(toolchain CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER}
  LDFLAGS=${CMAKE_SHARED_LINKER_FLAGS} CMAKE_ARGS=-DSCANJIT_CUDA=${SCANJIT_HAS_CUDA})
set_tests_properties(python_wheel PROPERTIES ENVIRONMENT "${environment};${toolchain}")
# This one compiles the whole library a second time, so it runs only under `ctest -C slow`.
add_test(NAME python_from_source COMMAND ${pytest} ${installing} -k from_source CONFIGURATIONS slow)
set_tests_properties(python_from_source PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 3600)
