# Tables in files. It knows only the public headers, so the library and the command each link it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
scanjit_layer(scanjit_files ${sources})
target_include_directories(scanjit_files PRIVATE ../include)
