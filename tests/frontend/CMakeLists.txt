scanjit_test(frontend SOURCES *.cpp LIBRARIES scanjit_frontend Threads::Threads)
