# The command, from the outside: pytest runs the built program on files that NumPy reads and writes.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME cli
  COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT SCANJIT=$<TARGET_FILE:scanjit_cli>)

# No operator gives the wrong answers that `check` has to catch, so its judge is tested alone.
scanjit_test(difference SOURCES *.cpp ../../engine/cli/difference.cpp)
