# The Python package. In a build folder it can be imported from python/, with links to its sources.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/scanjit)
file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(scanjit_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN scanjit ${sources})
set_target_properties(scanjit_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(scanjit_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(scanjit_python PRIVATE scanjit)
scanjit_strict(scanjit_python)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS scanjit/*.py scanjit/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)

# The stub is read from the module itself, so the two cannot differ. It is removed first, so that
# nothing is written through a link.
set(stub ${package}/_core.pyi)
add_custom_command(TARGET scanjit_python POST_BUILD BYPRODUCTS ${stub} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -f ${stub}
  COMMAND Python::Interpreter -B ${nanobind_DIR}/../stubgen.py -q -i ${package} -m _core -o ${stub})

if(SKBUILD)
  # A wheel has no links, so the library's one file takes the name that its users ask for.
  set_property(TARGET scanjit PROPERTY VERSION)
  set_target_properties(scanjit_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS scanjit_python DESTINATION .)
  install(FILES ${stub} DESTINATION .)
endif()
