if(SCANJIT_HAS_CUDA)
  set(cuda_test cuda/nvrtc_test.cpp)
else()
  set(cuda_test cuda/absent_test.cpp)
endif()
scanjit_test(runtime SOURCES *_test.cpp ${cuda_test} LIBRARIES scanjit_runtime)
target_link_options(test_runtime PRIVATE LINKER:--wrap=mkostemp,--wrap=write,--wrap=opendir)

if(NOT SCANJIT_HAS_CUDA)
  return()
endif()

scanjit_test(runtime_gpu SOURCES cuda/gpu_test.cpp LIBRARIES scanjit_runtime)
target_include_directories(test_runtime_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# It has the driver's name, so it stays out of the folders that other programs search.
add_library(scanjit_mock_driver SHARED cuda/mock_driver.cpp)
set_target_properties(scanjit_mock_driver PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
target_include_directories(scanjit_mock_driver PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(scanjit_mock_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
scanjit_test(runtime_driver SOURCES cuda/driver_test.cpp LIBRARIES scanjit_runtime scanjit_mock_driver)
# An RPATH, unlike a RUNPATH, wins over a real driver in LD_LIBRARY_PATH.
target_link_options(test_runtime_driver PRIVATE LINKER:--disable-new-dtags)
