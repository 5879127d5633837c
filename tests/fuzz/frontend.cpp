// A libFuzzer target: any text is either planned or refused with a message. Anything else that is
// thrown ends the process, which is a finding.
#include "analysis/frontend/frontend.hpp"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "analysis/plan/describe.hpp"
#include "analysis/plan/plan.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace scanjit::analysis;
  using scanjit::ir::Type;
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  try {
    const Plan plan =
        make_plan(lower(source, {.types = {{"f", Type::F32}, {"n", Type::I32}, {"u", Type::U8}},
                                 .parameters = {"k"}}));
    for (const Stage& stage : plan.stages) describe(plan, stage);
  } catch (const Refusal& refusal) {
    const Diagnostic& error = refusal.diagnostics().front();
    if (error.severity != Severity::Error || error.message.empty()) std::abort();
  }
  return 0;
}
