// The public `Scan::export_header`.
#include <algorithm>
#include <utility>

#include "engine/api/program.hpp"
#include "engine/core/convert.hpp"
#include "engine/export/header.hpp"

namespace scanjit {
namespace {

void set_default(std::vector<analysis::Parameter>& parameters, const Setting& setting) {
  const auto parameter = std::ranges::find(parameters, setting.name, &analysis::Parameter::name);
  if (parameter == parameters.end()) {
    engine::refuse("unknown-name", "the operator has no parameter '{}'", setting.name);
  }
  const Type type = engine::to_public(parameter->type);
  const auto* given = std::get_if<Scalar>(&setting.value);
  const std::optional<Scalar> value = given != nullptr ? given->to(type) : std::nullopt;
  if (!value) {
    engine::refuse("parameter-value", "the default of '{}' must be one number that {} can hold",
                   setting.name, to_string(type));
  }
  parameter->default_value = engine::to_ir(*value);
}

}  // namespace

std::string Scan::export_header(std::string_view name, const std::vector<Setting>& defaults) const {
  return engine::guarded([&] {
    return program_->with_plan([&](analysis::Plan plan) {
      if (plan.op.gaps || !plan.op.shifts.empty())
        engine::refuse("export",
                       "a header has no missing rows and no 'lag'; pass those as columns");
      for (const Setting& setting : defaults) set_default(plan.op.parameters, setting);
      return engine::export_header(std::move(plan), name);
    });
  });
}

}  // namespace scanjit
