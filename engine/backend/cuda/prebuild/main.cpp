// A program that the build runs. It writes the definition of `helper_cubins` to the named file.
#include <fmt/format.h>

#include <fstream>

#include "engine/backend/cuda/prebuild/prebuilt.hpp"
#include "engine/codegen/templates.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/failure.hpp"

int main(int /*count*/, char** arguments) {
  using namespace scanjit;
  runtime::Unit unit{.source = engine::kHelperSource};
  for (const auto& [name, text] : engine::templates()) unit.headers.push_back({name, text});

  std::string cubins;
  try {
    for (const int architecture : runtime::cuda::nvrtc_architectures()) {
      const std::string cubin = runtime::cuda::compile_to_cubin(unit, architecture);
      cubins += fmt::format("{{{:?}, \"", runtime::cuda::cubin_recipe(architecture));
      for (const unsigned char byte : cubin) cubins += fmt::format("\\{:o}", byte);
      cubins += "\"sv},\n";
    }
  } catch (const runtime::Failure& failure) {
    // A build without NVRTC leaves them to the machine that runs it.
    if (failure.cause() != runtime::Failure::Cause::Unavailable) throw;
  }

  std::ofstream file(arguments[1]);
  file << fmt::format(R"(#include "engine/backend/cuda/prebuild/prebuilt.hpp"
std::span<const scanjit::runtime::Prebuilt> scanjit::engine::helper_cubins() {{
using namespace std::literals;
static const auto& cubins = *new std::vector<runtime::Prebuilt>{{{}}};
return cubins;
}}
)",
                      cubins);
  return file.flush() ? 0 : 1;
}
