# The `scanjit` command. It reaches the library through the public headers alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(scanjit_cli ${sources})
set_target_properties(scanjit_cli PROPERTIES OUTPUT_NAME scanjit)
target_link_libraries(scanjit_cli
  PRIVATE scanjit_files scanjit CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
scanjit_strict(scanjit_cli)
