# The target `bundle`: scanjit.tar.xz, which runs from wherever it is unpacked and needs no LLVM.
# It holds the install component `bundle`, so any file joins it through an install() rule.

set(bundled_programs scanjit_cli scanjit_bench
  test_engine test_runtime_gpu test_export_gpu test_arrange test_cub test_partition test_stream)
set(bundle_stage ${PROJECT_BINARY_DIR}/bundle-stage)

add_custom_target(bundle
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${bundle_stage}
  COMMAND ${CMAKE_COMMAND} --install . --component bundle --strip --prefix ${bundle_stage}/scanjit
  COMMAND tar -cf scanjit.tar.xz -I "xz -T0 -2" --owner=0 --group=0 -C ${bundle_stage} scanjit
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMENT "Packing scanjit.tar.xz"
  VERBATIM)

foreach(target IN ITEMS scanjit ${bundled_programs})
  # A build may be without the tests, or without a toolkit for the benchmark.
  if(NOT TARGET ${target})
    continue()
  endif()
  if(target IN_LIST bundled_programs)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  endif()
  install(TARGETS ${target}
    RUNTIME DESTINATION bin COMPONENT bundle EXCLUDE_FROM_ALL
    LIBRARY DESTINATION lib COMPONENT bundle EXCLUDE_FROM_ALL)
  add_dependencies(bundle ${target})
endforeach()
