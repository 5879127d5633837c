// A libFuzzer target: any bytes are either a config, in TOML or JSON, or refused as a bad argument.
#include "scanjit/config.hpp"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace scanjit;
  const std::string text(data, data + size);
  // The key `file` would have the fuzzer open whatever path it made up.
  if (text.find("file") != std::string::npos) return -1;
  for (const char* file : {"fuzz.toml", "fuzz.json"}) {
    try {
      for (const ConfigEntry& entry : parse_config(text, file)) {
        if (entry.locate({.file = file, .line = 2, .column = 1}).line < 1) std::abort();
      }
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Argument) std::abort();
    }
  }
  return 0;
}
