// Fills each struct of release 0.1 by position, and reads it by name. So a new field can only
// follow the released ones.

// A user's own declarations may come before the headers.
namespace scanjit {
class Array;
class Device;
class Engine;
class Error;
class MemoryResource;
class Result;
class Scalar;
class Scan;
class Segments;
class Summariser;
struct Analysis;
struct ConfigEntry;
struct Options;
struct Request;
struct Stats;
}  // namespace scanjit

#include <scanjit/scanjit.hpp>

#include <cstdio>
#include <cstdlib>

namespace {

using namespace scanjit;
using Names = std::vector<std::string>;

void check(bool holds, const char* name) {
  if (holds) return;
  std::fprintf(stderr, "the fields of %s have moved\n", name);
  std::exit(EXIT_FAILURE);
}

void analysis() {
  const Field field{"x", Type::Int8};
  check(field.name == "x" && field.type == Type::Int8, "Field");
  const ParameterField parameter{"k", Type::Int8, Scalar(1)};
  check(parameter.name == "k" && parameter.type == Type::Int8 && parameter.default_value,
        "ParameterField");
  const Stage stage{{"a"}, "b", "c", 1, "d", "e", "f", "g"};
  check(
      stage.state == Names{"a"} && stage.level == 1 &&
          stage.family + stage.summary + stage.map + stage.encode + stage.compose + stage.decode ==
              "bcdefg",
      "Stage");
  const Diagnostic note{Severity::Note, "a", "b", "c", 1, 2, "d"};
  check(note.severity == Severity::Note && note.line == 1 && note.column == 2 &&
            note.code + note.message + note.file + note.excerpt == "abcd",
        "Diagnostic");
  const Analysis all{false,   "a",     "b",     true,        false,  {stage},
                     {{"c"}}, {{"d"}}, {{"e"}}, {parameter}, {note}, 2.5};
  check(!all.parallel && all.reason + all.start == "ab" && all.rounds && !all.compacts &&
            all.inputs.at(0).name + all.outputs.at(0).name + all.state.at(0).name == "cde" &&
            all.stages.size() + all.parameters.size() + all.diagnostics.size() == 3 &&
            all.analysis_ms == 2.5 && Analysis{true}.parallel,
        "Analysis");
}

void engine() {
  const Options options{"a", FirstRow{}, Strategy::Serial, true, {{"x", Type::Int8}}, {"k"}};
  check(options.file == "a" && std::holds_alternative<FirstRow>(options.start) &&
            options.strategy == Strategy::Serial && options.exact && options.types.size() == 1 &&
            options.parameters == Names{"k"},
        "Options");
  const EngineOptions settings{1, "a", 2};
  check(settings.threads == 1 && settings.cache_folder == "a" && settings.cache_max_bytes == 2U,
        "EngineOptions");
  const CacheCounters counters{1, 2, 3};
  check(counters.memory_hits == 1 && counters.disk_hits == 2 && counters.misses == 3,
        "CacheCounters");
  const CacheInfo cache{"a", 1, 2, 3, "b"};
  check(cache.folder == "a" && cache.max_bytes == 1 && cache.entries == 2 && cache.bytes == 3 &&
            cache.problem == "b",
        "CacheInfo");
  const DeviceInfo gpu{Device::cuda(), "a", "b", 1, 2};
  check(gpu.device.is_cuda() && gpu.name + gpu.architecture == "ab" && gpu.processors == 1 &&
            gpu.memory_bytes == 2,
        "DeviceInfo");
  const Machine machine{{gpu}, "a", "b"};
  check(machine.devices.size() == 1 && machine.why_no_gpu + machine.nvrtc_version == "ab",
        "Machine");
}

void runs() {
  std::vector<long> values(3);
  const Input input{"a", values};
  const Output output{"b", values};
  const Setting setting{"c", 1};
  check(input.column.size() == 3 && output.column.size() == 3 &&
            std::holds_alternative<Scalar>(setting.value),
        "a column");
  const ScratchBuffer buffer{values.data(), 24};
  check(buffer.data == values.data() && buffer.bytes == 24, "ScratchBuffer");
  auto* const stream = reinterpret_cast<CUstream_st*>(values.data());
  const Request request{
      {input},     {output},           Segments::length(2), {setting},       stream,
      Mode::Final, Direction::Reverse, {{"d", 1}},          {{"e", values}}, values,
      buffer};
  check(request.inputs.at(0).name + request.outputs.at(0).name + request.parameters.at(0).name +
                    request.initial_state.at(0).name + request.final_state.at(0).name ==
                "abcde" &&
            request.segments.number() == 2 && request.stream == stream &&
            request.mode == Mode::Final && request.direction == Direction::Reverse &&
            request.kept_offsets && std::holds_alternative<ScratchBuffer>(request.scratch),
        "Request");
  const Stats stats{Device::cuda(), Strategy::Serial, 1, CacheResult::Disk, 2.5};
  check(stats.device.is_cuda() && stats.strategy == Strategy::Serial && stats.repaired == 1 &&
            stats.cache == CacheResult::Disk && stats.compile_ms == 2.5,
        "Stats");
}

void configs() {
  const Segmentation segments{{"a"}, "b", "c", "d", "e", 1, 2};
  check(segments.by == Names{"a"} && segments.order_by == "b" && segments.runs == "c" &&
            segments.heads == "d" && segments.offsets == "e" && segments.length == 1U &&
            segments.axis == 2,
        "Segmentation");
  const ConfigEntry entry{"a",        "b",          {"c"},
                          {{"d", 1}}, {{"x", "e"}}, {{"x", Type::Int8}},
                          segments,   Mode::Final,  Direction::Reverse,
                          "f",        "g",          Device::cuda(),
                          3,          true,         nullptr};
  check(entry.name + entry.source + entry.options.file + entry.parameters.at(0).name +
                    entry.bindings.at("x") ==
                "abcde" &&
            entry.types.at("x") == Type::Int8 && entry.segments == segments &&
            entry.mode == Mode::Final && entry.direction == Direction::Reverse &&
            entry.initial_state == "f" && entry.final_state == "g" && entry.device &&
            entry.threads == 3 && entry.stats && !entry.origin,
        "ConfigEntry");
}

}  // namespace

int main() {
  analysis();
  engine();
  runs();
  configs();
}
