# `cpack` packs what Install.cmake installs, as an archive and as a Debian package.
if(scanjit_missing_licences)
  message(STATUS "scanjit: no packages, for lack of these licences: ${scanjit_missing_licences}")
  return()
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VENDOR scanjit)
set(CPACK_PACKAGE_CONTACT scanjit CACHE STRING "The Debian package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
  "A library and a command that compile the sequential step of a loop, given as
a C++ string, into a parallel segmented scan for the CPU or an NVIDIA GPU.")
set(CPACK_PACKAGE_FILE_NAME scanjit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
