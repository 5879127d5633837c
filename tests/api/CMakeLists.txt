scanjit_test(api SOURCES *.cpp LIBRARIES scanjit)
