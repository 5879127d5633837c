# scanjit_engine holds everything, for tests that look inside. libscanjit.so exports only the API.
file(GLOB sources CONFIGURE_DEPENDS core/*.cpp request/*.cpp segments/*.cpp arrow/*.cpp codegen/*.cpp
  backend/*.cpp backend/*/*.cpp dispatch/*.cpp api/*.cpp config/*.cpp export/*.cpp partition/*.cpp
  stream/*.cpp)
list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
scanjit_layer(scanjit_engine ${sources})
target_include_directories(scanjit_engine PUBLIC include)
target_link_libraries(scanjit_engine PUBLIC scanjit_frontend scanjit_analysis scanjit_runtime)
include(segments/arrange.cmake)
add_subdirectory(files)
target_link_libraries(scanjit_engine PRIVATE scanjit_files)
target_link_libraries(scanjit_engine PRIVATE nlohmann_json::nlohmann_json scanjit_llvm)
target_include_directories(scanjit_engine SYSTEM PRIVATE ${SCANJIT_TOML_INCLUDE_DIR})

file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/templates/*.hpp ${PROJECT_SOURCE_DIR}/templates/*.cuh)
scanjit_layer(scanjit_templates)
scanjit_embed(scanjit_templates scanjit::engine::templates BASE ${PROJECT_SOURCE_DIR} FILES ${templates})

add_executable(scanjit_prebuild backend/cuda/prebuild/main.cpp)
target_link_libraries(scanjit_prebuild PRIVATE scanjit_templates scanjit_runtime)
scanjit_strict(scanjit_prebuild)
set_target_properties(scanjit_prebuild PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
add_custom_command(OUTPUT helper_cubins.cpp
  COMMAND scanjit_prebuild helper_cubins.cpp DEPENDS scanjit_prebuild)
target_sources(scanjit_engine PRIVATE helper_cubins.cpp)
target_link_libraries(scanjit_engine PRIVATE scanjit_templates)

scanjit_embed(scanjit_engine scanjit::engine::export_texts
  BASE ${CMAKE_CURRENT_SOURCE_DIR}/export/text FILES preface.txt maps.txt runs.txt)

file(GLOB c_api CONFIGURE_DEPENDS c/*.cpp)
add_library(scanjit SHARED library.cpp ${c_api})
add_library(scanjit::scanjit ALIAS scanjit)
scanjit_strict(scanjit)
target_compile_features(scanjit PUBLIC cxx_std_20)
target_compile_definitions(scanjit PRIVATE SCANJIT_VERSION="${PROJECT_VERSION}")
target_include_directories(scanjit PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(scanjit PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,scanjit_engine> dlpack::dlpack)
target_link_options(scanjit PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections
  LINKER:-z,nodelete)
if(NOT SCANJIT_SANITIZER)  # A sanitizer's runtime is in the program.
  target_link_options(scanjit PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(scanjit PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(SCANJIT_COMMAND)
  add_subdirectory(cli)
endif()
if(SCANJIT_PYTHON)
  add_subdirectory(python)
endif()
