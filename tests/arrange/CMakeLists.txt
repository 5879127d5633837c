scanjit_test(arrange SOURCES *_test.cpp LIBRARIES scanjit_engine)
