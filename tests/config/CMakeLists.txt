scanjit_test(config SOURCES *.cpp LIBRARIES scanjit)
