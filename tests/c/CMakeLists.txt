scanjit_test(c SOURCES *.cpp LIBRARIES scanjit dlpack::dlpack)

# It only has to compile, and does so as strict C99.
add_library(scanjit_c_layout OBJECT layout.c stream_layout.c)
set_target_properties(scanjit_c_layout PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(scanjit_c_layout PRIVATE -Wall -Wextra -Werror -pedantic-errors)
target_include_directories(scanjit_c_layout PRIVATE ${PROJECT_SOURCE_DIR}/engine/include)
target_link_libraries(scanjit_c_layout PRIVATE dlpack::dlpack)
add_dependencies(test_c scanjit_c_layout)
