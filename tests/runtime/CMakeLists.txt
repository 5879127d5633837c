scanjit_test(runtime SOURCES *_test.cpp LIBRARIES scanjit_runtime)
