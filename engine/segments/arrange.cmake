# Adds the kernels that arrange segments to scanjit_engine.
if(NOT SCANJIT_HAS_CUDA)
  target_sources(scanjit_engine PRIVATE segments/absent.cpp)
  return()
endif()

set(SCANJIT_NVCC_ARCHITECTURES
  -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90
  CACHE STRING "What the kernels that arrange segments are built for; other GPUs compile the PTX")

# One object does not need CUDA as a language of the project, and of every project that links it.
# Paths are relative so that a compiler cache serves any checkout.
file(GLOB headers CONFIGURE_DEPENDS segments/*.hpp segments/*.cuh)
set(object ${CMAKE_CURRENT_BINARY_DIR}/arrange.o)
add_custom_command(OUTPUT ${object}
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -DNDEBUG
    ${SCANJIT_NVCC_ARCHITECTURES} -Xfatbin=-compress-all -Xcompiler=-fPIC,-fvisibility=hidden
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
