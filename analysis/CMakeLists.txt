file(GLOB ir_sources CONFIGURE_DEPENDS ir/*.cpp)
file(GLOB plan_sources CONFIGURE_DEPENDS *.cpp families/*.cpp families/common/*.cpp)
scanjit_layer(scanjit_analysis ${ir_sources} ${plan_sources})

add_subdirectory(frontend)
