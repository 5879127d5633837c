// The public `Scan` and `Result`.
#include "scanjit/scan.hpp"

#include <charconv>

#include "engine/api/program.hpp"
#include "engine/launch/convert.hpp"
#include "engine/launch/offsets.hpp"
#include "runtime/cuda/nvrtc.hpp"

namespace scanjit {
namespace {

using engine::guarded;

int parse_architecture(std::string_view name) {
  if (name == "cpu") return 0;
  int number = 0;
  if (name.starts_with("sm_")) {
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data() + 3, end, number).ptr == end && number > 0) return number;
  }
  engine::refuse("architecture", "'{}' is not an architecture; write 'cpu', or such as 'sm_90'",
                 name);
}

}  // namespace

std::string_view to_string(Strategy strategy) {
  switch (strategy) {
    case Strategy::Scan: return "scan";
    case Strategy::Serial: return "serial";
    case Strategy::Speculative: return "speculative";
    case Strategy::Auto: break;
  }
  return "auto";
}

std::string_view to_string(CacheResult result) {
  switch (result) {
    case CacheResult::Miss: return "miss";
    case CacheResult::Disk: return "disk";
    case CacheResult::Memory: break;
  }
  return "memory";
}

struct Result::Outcome {
  engine::Flight flight;
  Stats stats;
  std::int64_t rows;
};

Stats Result::stats() const {
  return guarded([&] {
    const kernel::Report report = outcome_->flight.wait();
    if (report.bad_offsets != 0) engine::refuse_device_offsets(outcome_->rows);
    Stats stats = outcome_->stats;
    stats.repaired = report.repaired;
    return stats;
  });
}

void Result::wait() const { static_cast<void>(stats()); }

std::size_t Result::rows() const {
  wait();
  return outcome_->rows;
}

const Analysis& Scan::analysis() const { return program_->analysis(); }

Result Scan::run(const Request& request) const {
  return guarded([&] {
    const engine::Job job = engine::make_job(program_->op(), request);
    engine::validate_host_offsets(job);
    const auto [executable, stats] = program_->load(job.device);
    return Result(
        std::make_shared<Result::Outcome>(Result::Outcome{executable.run(job), stats, job.rows}));
  });
}

Stats Scan::prepare(const Request& request) const {
  return guarded([&] {
    return Stats(program_->load(engine::make_job(program_->op(), request).device).stats);
  });
}

Stats Scan::prepare_for(std::string_view architecture) const {
  return guarded([&] { return program_->fetch(parse_architecture(architecture)); });
}

std::string Scan::source(std::string_view architecture) const {
  return guarded([&] {
    return std::string(program_->code(parse_architecture(architecture)).parts[0].unit.source);
  });
}

std::string Scan::ptx(std::string_view architecture) const {
  return guarded([&] {
    const int number = parse_architecture(architecture);
    if (number == 0)
      engine::refuse("architecture", "PTX needs a GPU architecture, such as 'sm_90'");
    return runtime::cuda::compile_to_ptx(program_->code(number).parts[0].unit, number);
  });
}

}  // namespace scanjit
