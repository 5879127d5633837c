file(GLOB sources CONFIGURE_DEPENDS
  ir/*.cpp facts/*.cpp algebra/*.cpp families/*.cpp plan/*.cpp transforms/*.cpp)
scanjit_layer(scanjit_analysis ${sources})

add_subdirectory(frontend)
