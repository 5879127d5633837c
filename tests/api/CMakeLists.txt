if(TARGET scanjit)
  scanjit_test(api SOURCES *.cpp LIBRARIES scanjit)
endif()
