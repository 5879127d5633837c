# A project that uses scanjit. The test copies it and two of the examples out of the checkout.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(SCANJIT_URL)
  include(FetchContent)
  FetchContent_Declare(scanjit GIT_REPOSITORY ${SCANJIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(scanjit)
else()
  find_package(scanjit 0.1 REQUIRED)
endif()

add_executable(ema 01_ema.cpp)
target_link_libraries(ema PRIVATE scanjit::scanjit)

add_executable(ema_in_c 07_c_api.c)
target_link_libraries(ema_in_c PRIVATE scanjit::scanjit)
