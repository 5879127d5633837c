file(GLOB sources CONFIGURE_DEPENDS *.cpp cache/*.cpp host/*.cpp)
scanjit_layer(scanjit_runtime ${sources})
target_link_libraries(scanjit_runtime PRIVATE scanjit_llvm Threads::Threads ${CMAKE_DL_LIBS})

if(SCANJIT_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  list(FILTER cuda_sources EXCLUDE REGEX "/absent\\.cpp$")
  target_sources(scanjit_runtime PRIVATE ${cuda_sources})
  # Headers only: the driver and NVRTC are opened at run time.
  target_include_directories(scanjit_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(cuda/nvrtc_library.cpp PROPERTIES
    COMPILE_DEFINITIONS SCANJIT_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(scanjit_runtime PRIVATE cuda/absent.cpp)
endif()
