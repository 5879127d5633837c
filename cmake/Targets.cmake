# What the project's own targets have in common.

if(SCANJIT_SANITIZER)
  set(scanjit_sanitizer_flags -fsanitize=${SCANJIT_SANITIZER} -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${SCANJIT_SANITIZER})
endif()

# Warnings and floating-point rules for the product's source.
function(scanjit_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=off)
  if(SCANJIT_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  # Clang's archives are not instrumented, so neither is the layer that is mostly their inline code.
  if(SCANJIT_SANITIZER AND NOT target STREQUAL scanjit_frontend)
    target_compile_options(${target} PRIVATE ${scanjit_sanitizer_flags})
  endif()
endfunction()

# One layer of the library. Headers are named from the project's root.
function(scanjit_layer target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC scanjit_fmt)
  scanjit_strict(${target})
endfunction()
