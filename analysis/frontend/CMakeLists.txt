file(GLOB sources CONFIGURE_DEPENDS *.cpp)
scanjit_layer(scanjit_frontend ${sources})
target_link_libraries(scanjit_frontend PUBLIC scanjit_analysis PRIVATE scanjit_llvm Threads::Threads)
target_precompile_headers(scanjit_frontend PRIVATE clang.hpp)
set_source_files_properties(
  bounds.cpp differences.cpp flow.cpp frontend.cpp memory.cpp prelude.cpp shifts.cpp start.cpp
  zero_start.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

scanjit_embed(scanjit_frontend scanjit::analysis::frontend::prelude_files
  BASE ${CMAKE_CURRENT_SOURCE_DIR}/prelude
  FILES types.hpp limits.hpp utility.hpp pair.hpp array.hpp functional.hpp math.hpp numbers.hpp
    numeric.hpp bit.hpp complex.hpp mixed.hpp rare.hpp lag.hpp)
