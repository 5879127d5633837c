# Adds the kernels that arrange segments to scanjit_engine.
if(NOT SCANJIT_HAS_CUDA)
  target_sources(scanjit_engine PRIVATE segments/absent.cpp)
  return()
endif()

set(SCANJIT_NVCC_ARCHITECTURES
  -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90
  CACHE STRING "What the kernels that arrange segments are built for; other GPUs compile the PTX")
option(SCANJIT_EVERY_GPU "Build those kernels for each generation from Turing instead" OFF)

# Machine code serves its whole generation. PTX needs a driver as new as the toolkit, so it is only
# for the generations that come later.
set(architectures ${SCANJIT_NVCC_ARCHITECTURES})
if(SCANJIT_EVERY_GPU)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code
    OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known INCLUDE REGEX "^(75|[89]0|[1-9][0-9]0)$")
  list(SORT known COMPARE NATURAL)
  list(GET known -1 newest)
  list(TRANSFORM known REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0" OUTPUT_VARIABLE architectures)
  list(APPEND architectures -gencode=arch=compute_${newest},code=compute_${newest})
endif()

# One object does not need CUDA as a language of the project, and of every project that links it.
# Paths are relative so that a compiler cache serves any checkout.
file(GLOB headers CONFIGURE_DEPENDS segments/*.hpp segments/*.cuh)
set(object ${CMAKE_CURRENT_BINARY_DIR}/arrange.o)
add_custom_command(OUTPUT ${object}
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -DNDEBUG
    ${architectures} -Xfatbin=-compress-all -Xcompiler=-fPIC,-fvisibility=hidden
    -DNVTX_DISABLE -Xcompiler=-Wno-unknown-pragmas -I. -Iengine/include
    -c engine/segments/cuda.cu -o ${object}
  DEPENDS segments/cuda.cu ${headers} request/arrangement.hpp
    include/scanjit/column.hpp include/scanjit/segments.hpp include/scanjit/types.hpp
    ../runtime/cuda/context.hpp ../runtime/cuda/device.hpp ../runtime/failure.hpp
    ../templates/common/arguments.hpp ../templates/common/segments.hpp
    ../templates/common/verdict.hpp
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Building CUDA object engine/arrange.o"
  VERBATIM)
target_sources(scanjit_engine PRIVATE ${object})
# The static runtime opens the driver at its first call, so the library loads without one.
target_link_libraries(scanjit_engine PRIVATE CUDA::cudart_static)
