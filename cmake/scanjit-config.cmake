# What find_package(scanjit) loads. The target scanjit::scanjit depends on no other package.
include(${CMAKE_CURRENT_LIST_DIR}/scanjit-targets.cmake)
