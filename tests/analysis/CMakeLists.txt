scanjit_test(analysis
  SOURCES *.cpp ir/*.cpp families/*.cpp support/*.cpp
  LIBRARIES scanjit_frontend scanjit_analysis)
