scanjit_test(arrange SOURCES *_test.cpp LIBRARIES scanjit_engine)

add_test(NAME arrange_gpu COMMAND test_arrange "[gpu]")
set_tests_properties(arrange_gpu PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT SCANJIT_TEST_DEVICE=cuda)
