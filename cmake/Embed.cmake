# Builds text files into a target, so that the library needs none of them at run time.
#
#   scanjit_embed(target scanjit::engine::templates BASE folder FILES a.hpp b/c.hpp)
#
# defines this function, which the target declares for itself. Each pair is a name relative to
# BASE and that file's text.
#
#   std::span<const std::pair<std::string_view, std::string_view>> scanjit::engine::templates();

if(CMAKE_SCRIPT_MODE_FILE)
  string(REGEX MATCH "^(.*)::([^:]*)$" _ "${FUNCTION}")
  set(code "#include <span>\n#include <string_view>\n#include <utility>\n\n")
  string(APPEND code "namespace ${CMAKE_MATCH_1} {\n"
    "using File = std::pair<std::string_view, std::string_view>;\n"
    "std::span<const File> ${CMAKE_MATCH_2}() {\n"
    "using namespace std::literals;\nstatic constexpr File kFiles[] = {\n")
  foreach(name IN LISTS FILES)
    file(READ "${BASE}/${name}" text)
    string(APPEND code "{\"${name}\"sv, R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "${code}};\nreturn kFiles;\n}\n}\n")
  return()
endif()

function(scanjit_embed target function)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASE" "FILES")
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  list(TRANSFORM arg_FILES PREPEND ${arg_BASE}/ OUTPUT_VARIABLE paths)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DBASE=${arg_BASE} "-DFILES=${arg_FILES}"
      -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()
