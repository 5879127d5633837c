# fuzz_csv, fuzz_npy and fuzz_config.
foreach(reader IN ITEMS csv npy config)
  add_executable(fuzz_${reader} ${reader}.cpp)
  target_link_libraries(fuzz_${reader} PRIVATE scanjit_files scanjit_engine)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()
