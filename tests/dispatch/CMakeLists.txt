scanjit_test(dispatch SOURCES *_test.cpp LIBRARIES scanjit_engine)
