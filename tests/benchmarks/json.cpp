// The report as JSON, under the names of its fields.
#include <nlohmann/json.hpp>

#include "tests/benchmarks/report.hpp"

namespace scanjit::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, route, ms, error, repaired)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case, suite, workload, shape, rows, segments, tolerance,
                                   limit_ms, plan, scratch_bytes, scanjit, peers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, name, ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, machine, cases, figures)

std::string to_json(const Report& report) { return nlohmann::json(report).dump(1) + '\n'; }

}  // namespace scanjit::bench
