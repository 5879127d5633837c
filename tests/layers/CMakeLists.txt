find_package(Python3 REQUIRED)
add_test(NAME layers
  COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(layers PROPERTIES ENVIRONMENT
  "CXX=${CMAKE_CXX_COMPILER};SCANJIT_LIBRARY=$<TARGET_FILE:scanjit>")
