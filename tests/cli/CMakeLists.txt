# The command, from the outside: pytest runs the built program on files that NumPy reads and writes.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME cli
  COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT SCANJIT=$<TARGET_FILE:scanjit_cli>)
