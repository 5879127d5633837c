# What `cmake --install` copies: the library, its headers, the command, the files that find them,
# and the licences of the code that is linked into them.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/scanjit)
install(TARGETS scanjit EXPORT scanjit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY engine/include/scanjit TYPE INCLUDE)
install(EXPORT scanjit NAMESPACE scanjit:: FILE scanjit-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(scanjit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/scanjit-config.cmake ${PROJECT_BINARY_DIR}/scanjit-config-version.cmake
  DESTINATION ${package_folder})

# Each file finds the others by a relative path, so that the installed tree can be moved.
file(RELATIVE_PATH headers_from_libraries
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/scanjit.pc.in scanjit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/scanjit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(SCANJIT_COMMAND)
  file(RELATIVE_PATH libraries_from_programs
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  get_property(run_path TARGET scanjit_cli PROPERTY INSTALL_RPATH)
  list(APPEND run_path $ORIGIN/${libraries_from_programs})
  list(REMOVE_DUPLICATES run_path)
  set_target_properties(scanjit_cli PROPERTIES INSTALL_RPATH "${run_path}")
  install(TARGETS scanjit_cli)
endif()

install(DIRECTORY docs/ TYPE DOC)
install(FILES README.md TYPE DOC)

# The texts are the distribution's, so they match the versions that the build used.
set(scanjit_missing_licences "")
function(scanjit_install_licence name)
  file(GLOB found ${ARGN})
  if(found)
    list(GET found 0 file)
    file(REAL_PATH ${file} file)
    install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${name}.txt)
  else()
    set(scanjit_missing_licences ${scanjit_missing_licences} ${name} PARENT_SCOPE)
  endif()
endfunction()
scanjit_install_licence(Apache-2.0 /usr/share/common-licenses/Apache-2.0)
scanjit_install_licence(CLI11 /usr/share/doc/libcli11-dev/copyright)
scanjit_install_licence(DLPack /usr/share/doc/libdlpack-dev/copyright)
scanjit_install_licence(fmt /usr/share/doc/libfmt-dev/copyright)
scanjit_install_licence(LLVM /usr/share/doc/llvm-19-dev/copyright)
scanjit_install_licence(nlohmann-json /usr/share/doc/nlohmann-json3-dev/copyright)
scanjit_install_licence(tomlplusplus /usr/share/doc/libtomlplusplus-dev/copyright)
if(SKBUILD)
  scanjit_install_licence(nanobind ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE
    ${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE)
endif()
if(SCANJIT_HAS_CUDA)
  # From NVIDIA's installer, its Debian packages, its Python wheels, or the distribution's toolkit.
  set(toolkit ${CUDAToolkit_BIN_DIR}/..)
  set(release ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  set(whole_toolkit ${toolkit}/EULA.txt /usr/share/doc/nvidia-cuda-dev/copyright)
  scanjit_install_licence(CUDA-runtime ${whole_toolkit} /usr/share/doc/cuda-cudart-${release}/copyright
    ${toolkit}/dist-info/nvidia_cuda_runtime-*/licenses/License.txt)
  scanjit_install_licence(NVTX ${whole_toolkit} /usr/share/doc/cuda-nvtx-${release}/copyright
    ${toolkit}/dist-info/nvidia_nvtx-*/licenses/License.txt)
  scanjit_install_licence(CCCL ${whole_toolkit} /usr/share/doc/cuda-cccl-${release}/copyright
    ${toolkit}/dist-info/nvidia_cuda_cccl-*/licenses/License.txt)
endif()
