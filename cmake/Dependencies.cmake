# Finds what scanjit is built from.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(dlpack REQUIRED)
find_package(nlohmann_json REQUIRED)
# Its headers alone. The package's own target would make libscanjit.so need another library.
find_path(SCANJIT_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
if(SCANJIT_COMMAND)
  find_package(CLI11 REQUIRED)
endif()

# fmt goes inside the library. Which of its templates fmt.cpp has to provide depends on the version.
if(fmt_VERSION MATCHES "^9\\.1\\.")
  add_library(scanjit_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
  target_include_directories(scanjit_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  add_library(scanjit_fmt INTERFACE)
  target_link_libraries(scanjit_fmt INTERFACE fmt::fmt-header-only)
endif()

# Clang and LLVM as static archives. Their own CMake targets would bring in the shared libLLVM.
add_library(scanjit_llvm INTERFACE)
target_include_directories(scanjit_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
foreach(part IN ITEMS
    Tooling CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis ASTMatchers Edit AST
    Lex Basic Support)
  find_library(SCANJIT_CLANG_${part} libclang${part}.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
  mark_as_advanced(SCANJIT_CLANG_${part})
  target_link_libraries(scanjit_llvm INTERFACE ${SCANJIT_CLANG_${part}})
endforeach()
llvm_map_components_to_libnames(llvm_archives
  orcjit native passes lto option coverage frontenddriver frontendhlsl frontendopenmp windowsdriver)
target_link_libraries(scanjit_llvm INTERFACE ${llvm_archives})
# Distributions link LLVM to the Z3 solver, which only Clang's static analyser calls.
get_target_property(llvm_system_libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER llvm_system_libraries EXCLUDE REGEX "libz3")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${llvm_system_libraries}")

if(SCANJIT_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(SCANJIT_CUDA AND CUDAToolkit_FOUND)
  set(SCANJIT_HAS_CUDA ON)
  message(STATUS "scanjit: CUDA Toolkit ${CUDAToolkit_VERSION}; building for the GPU and the CPU")
elseif(SCANJIT_CUDA)
  set(SCANJIT_HAS_CUDA OFF)
  message(STATUS "scanjit: no CUDA Toolkit; this build is CPU-only")
else()
  set(SCANJIT_HAS_CUDA OFF)
  message(STATUS "scanjit: SCANJIT_CUDA is off; this build is CPU-only")
endif()
