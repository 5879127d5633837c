// Uses every call, field and enumerator of the C++ headers of release 0.1, and checks the results.
#include <scanjit/scanjit.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <source_location>

namespace {

using namespace scanjit;
using Longs = std::vector<std::int64_t>;

void check(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: failed\n", place.file_name(), place.line());
  std::exit(EXIT_FAILURE);
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

template <class Call>
Error error_of(Call call) {
  try {
    (void)call();
  } catch (const Error& error) {
    return error;
  }
  return {Error::Kind::Internal, "none", "the call did not throw"};
}

// Its result spells the rows that it saw, in their order.
constexpr auto kDigits = "long base = 10; long step(long s, long x) { return s * base + x; }";
const Longs kRows{1, 2, 3, 4, 5, 6};

Longs run(const Scan& scan, Request request = {}, std::size_t rows = kRows.size()) {
  Longs out(rows);
  request.inputs = {{"x", kRows}};
  request.outputs = {{"out", out}};
  const Result result = scan.run(request);
  result.wait();
  out.resize(result.rows());
  return out;
}

void types() {
  constexpr std::array kTypes{Type::Bool,    Type::Int8,    Type::Int16,   Type::Int32,
                              Type::Int64,   Type::UInt8,   Type::UInt16,  Type::UInt32,
                              Type::UInt64,  Type::Float32, Type::Float64, Type::Float16,
                              Type::BFloat16};
  std::string text;
  for (const Type type : kTypes) {
    check(type_named(to_string(type)) == type);
    text += std::string(to_string(type)) + ":" + std::to_string(size_of(type)) + " ";
  }
  check(text ==
        "bool:1 int8:1 int16:2 int32:4 int64:8 uint8:1 uint16:2 uint32:4 uint64:8 "
        "float32:4 float64:8 float16:2 bfloat16:2 ");
  check(!type_named("real"));
  static_assert(Element<float> && !Element<std::string> && type_of<std::uint16_t> == Type::UInt16);

  const float half = 0.5F;
  const Scalar scalar(Type::Float32, &half);
  check(scalar.type() == Type::Float32 && *static_cast<const float*>(scalar.data()) == half);
  check(scalar.as<double>() == 0.5 && !scalar.to(Type::Int32) && to_string(Scalar(7)) == "7");
}

void columns_and_arrays() {
  Longs values(3);
  const MutableColumn all = values;
  const Column read = all;
  const BasicColumn<const void> backwards(kRows.data() + 5, 3, -2);
  check(read.type() == Type::Int64 && read.data() == values.data() && read.size() == 3);
  check(read.stride() == 1 && backwards.stride() == -2 && Column().size() == 0);

  const Array array(Column(Type::Int64, kRows.data(), 3, 1), Device::cpu());
  array.copy_to(all);
  check(values == Longs{1, 2, 3} && array.to_vector<std::int64_t>() == values);
  check(array.type() == Type::Int64 && array.size() == 3 && array.device() == Device::cpu());
  check(Column(array).data() == array.data() && MutableColumn(array).data() == array.data());
  check(Array(Type::Float32, 5).size() == 5 && Array().data() == nullptr);
}

void devices() {
  static_assert(Device::cuda(2).is_cuda() && Device::cuda(2).ordinal() == 2);
  check(to_string(Device::cpu()) == "cpu" && to_string(Device::cuda()) == "cuda:0");
  const Machine machine = inspect_machine();
  const DeviceInfo& cpu = machine.devices.at(0);
  check(cpu.device == Device::cpu() && cpu.architecture == "cpu" && !cpu.name.empty());
  check(cpu.processors > 0 && cpu.memory_bytes > 0);
  check(machine.why_no_gpu.empty() == (machine.devices.size() > 1) && has(version(), "."));
}

void segments(const Scan& digits) {
  using Form = Segments::Form;
  const auto over = [&](const Segments& segments, Form form) {
    check(segments.form() == form);
    return run(digits, {.segments = segments});
  };
  const Longs offsets{0, 2, 2, 6};
  const Longs begin{0, 1};
  const Longs end{2, 4};
  const Longs output_begin{4, 0};
  const Longs keys{1, 1, 0, 0, 1, 0};
  const Longs order{9, 8, 7, 6, 5, 4};
  check(over(Segments(), Form::Whole) == Longs{1, 12, 123, 1234, 12345, 123456});
  check(over(Segments::offsets(offsets), Form::Offsets) == Longs{1, 12, 3, 34, 345, 3456});
  check(over(Segments::ranges(begin, end, output_begin), Form::Ranges) ==
        Longs{2, 23, 234, 0, 1, 12});
  check(over(Segments::length(4), Form::Length) == Longs{1, 12, 123, 1234, 5, 56});
  check(over(Segments::axis({2, 3}, 0), Form::Axis) == Longs{1, 2, 3, 14, 25, 36});
  check(over(Segments::heads(keys), Form::Heads) == Longs{1, 2, 23, 234, 5, 56});
  check(over(Segments::runs(keys), Form::Runs) == Longs{1, 12, 3, 34, 5, 6});
  check(over(Segments::groups(keys), Form::Groups) == Longs{1, 12, 3, 34, 125, 346});
  check(over(Segments::groups(keys, order), Form::Groups) == Longs{521, 52, 643, 64, 5, 6});
  check(over(Segments::ids(keys, 3), Form::Ids) == Longs{1, 12, 3, 34, 125, 346});
  check(over(Segments::ids(keys, 3, order), Form::Ids) == Longs{521, 52, 643, 64, 5, 6});

  const Segments axis = Segments::axis({2, 3}, 1, {1, 2});
  check(over(axis, Form::Axis) == Longs{1, 2, 13, 24, 135, 246});
  check(axis.number() == 1 && axis.shape().at(1) == 3 && axis.strides().at(1) == 2);
  check(Segments::ranges(begin, end).columns().at(1).data() == end.data());
}

struct CountingResource final : MemoryResource {
  void* allocate(std::size_t, CUstream_st*) override {
    ++calls;
    return nullptr;
  }
  void deallocate(void*, std::size_t, CUstream_st*) noexcept override { ++calls; }
  int calls = 0;
};

void requests(const Engine& engine, const Scan& digits) {
  check(run(digits, {.mode = Mode::Exclusive, .direction = Direction::Reverse}) ==
        Longs{65432, 6543, 654, 65, 6, 0});

  Longs state{7, 8};
  Longs out(2);
  CountingResource resource;
  const Request request{.inputs = {Input{.name = "x", .column = kRows}},
                        .outputs = {Output{.name = "out", .column = out}},
                        .segments = Segments::length(3),
                        .parameters = {Setting{.name = "base", .value = 100}},
                        .stream = nullptr,
                        .mode = Mode::Final,
                        .direction = Direction::Forward,
                        .initial_state = {{"out", Column(state)}, {"started", true}},
                        .final_state = {{"out", state}},
                        .kept_offsets = std::nullopt,
                        .scratch = &resource};
  check(digits.prepare(request).device == Device::cpu() && out == Longs{0, 0});
  const Result result = digits.run(request);
  check(result.rows() == 2 && result.segments() == 2 && result.stats().repaired == 0);
  check(out == Longs{7010203, 8040506} && state == out && resource.calls == 0);

  Longs rows(6);
  std::vector<std::byte> room(
      digits.scratch_bytes({{{"x", kRows}}, {{"out", rows}}}, Device::cpu()));
  const Scratch buffer = ScratchBuffer{.data = room.data(), .bytes = room.size()};
  check(run(digits, {.mode = Mode::Inclusive, .scratch = buffer}).back() == 123456);

  const Scan odd = engine.compile(
      "long step(long s, long x) { return s + x; } bool keep(long, long x) { return x % 2; }");
  Longs offsets(3);
  check(run(odd, {.segments = Segments::length(3), .kept_offsets = offsets}) == Longs{1, 6, 9});
  check(odd.analysis().compacts && offsets == Longs{0, 2, 3});
}

void options(const Engine& engine) {
  for (const auto& [strategy, name] :
       {std::pair(Strategy::Scan, "scan"), std::pair(Strategy::Serial, "serial"),
        std::pair(Strategy::Speculative, "speculative")}) {
    const Scan scan = engine.compile(kDigits, {.start = Scalar(9), .strategy = strategy});
    Longs out(6);
    const Stats stats = scan.run({{{"x", kRows}}, {{"out", out}}}).stats();
    check(out.back() == 9123456 && stats.strategy == strategy && to_string(strategy) == name);
  }
  const Scan product = engine.compile(
      "k * acc * x", {.file = "product",
                      .start = FirstRow{},
                      .strategy = Strategy::Auto,
                      .exact = true,
                      .types = {{.name = "x", .type = Type::Int64}, {"acc", Type::Int64}},
                      .parameters = {"k"}});
  check(run(product, {.parameters = {{"k", 2}}}) == Longs{1, 4, 24, 192, 1920, 23040});
  check(std::holds_alternative<std::monostate>(Options().start));
}

void analysis(const Engine& engine, const Scan& digits) {
  const Analysis& found = digits.analysis();
  check(found.parallel && found.reason.empty() && !found.start.empty() && !found.rounds);
  check(!found.compacts && found.diagnostics.empty() && found.analysis_ms > 0);
  check(found.inputs.at(0).name == "x" && found.outputs.at(0).name == "out");
  check(found.state.at(0).type == Type::Int64);
  const ParameterField& base = found.parameters.at(0);
  check(base.name == "base" && base.type == Type::Int64 && base.default_value->as<int>() == 10);
  const Stage& stage = found.stages.at(0);
  check(stage.state.at(0) == "out" && stage.family == "affine" && stage.level == 0);
  check(!stage.summary.empty() && has(stage.map, "Map") && has(stage.encode, "encode"));
  check(has(stage.compose, "compose") && has(stage.decode, "decode"));

  const Analysis wave = engine.analyze("sin(acc) + x");
  check(!wave.parallel && !wave.reason.empty() && wave.diagnostics.back().code == "no-monoid");
  check(wave.diagnostics.back().severity == Severity::Note);
  check(engine.analyze("acc * x", {}).diagnostics.at(0).severity == Severity::Warning);
  check(engine.analyze("acc + x").rounds);
}

void generated_code(const Scan& digits) {
  check(has(digits.source("cpu"), "step") && has(digits.export_header("mine"), "namespace mine"));
  check(has(digits.export_header("mine", {{"base", 4321}}), "4321"));
  if (inspect_machine().nvrtc_version.empty()) {
    check(error_of([&] { return digits.ptx("sm_90"); }).code() == "unavailable");
  } else {
    check(has(digits.ptx("sm_90"), ".target sm_90"));
  }
}

void errors(const Engine& engine, const Scan& digits) {
  const Error error =
      error_of([&] { return engine.compile("\nint step(int s) { return t; }", {"mine.cpp"}); });
  const Diagnostic& first = error.diagnostics().front();
  check(error.kind() == Error::Kind::Operator && error.code() == "syntax");
  check(first.severity == Severity::Error && first.file == "mine.cpp" && first.line == 2);
  check(first.column == 26 && has(first.excerpt, "return t;") && has(error.what(), first.message));
  check(to_string(first).starts_with("mine.cpp:2:26: error: "));
  check(error_of([&] { return run(digits, {}, 5); }).kind() == Error::Kind::Argument);
  check(error_of([] { return Array(Type::Int8, 1, Device::cuda(9999)); }).kind() ==
        Error::Kind::System);

  const std::runtime_error& rebuilt = Error(Error::Kind::Internal, error.diagnostics());
  check(has(rebuilt.what(), first.message));
  check(Error(Error::Kind::System, "code", "message").code() == "code");
}

void cache(const std::filesystem::path& folder) {
  const auto prepare = [](const Engine& engine) {
    return engine.compile(kDigits, {.strategy = Strategy::Serial}).prepare_for("cpu");
  };
  const EngineOptions options{.threads = 1, .cache_folder = folder, .cache_max_bytes = 1 << 30};
  const Engine engine(options);
  const Stats cold = prepare(engine);
  check(cold.cache == CacheResult::Miss && cold.compile_ms > 0);
  check(prepare(engine).cache == CacheResult::Memory);
  check(prepare(Engine(options)).cache == CacheResult::Disk &&
        to_string(CacheResult::Disk) == "disk");
  const CacheCounters counters = engine.cache_counters();
  check(counters.memory_hits > 0 && counters.disk_hits == 0 && counters.misses > 0);
  const CacheInfo info = engine.cache_info();
  check(info.folder == folder && info.max_bytes == 1 << 30 && info.problem.empty());
  check(info.entries > 0 && info.bytes > 0);
  engine.clear_cache();
  check(engine.cache_info().entries == 0);
}

void configs(const Engine& engine, const std::filesystem::path& folder) {
  std::ofstream(folder / "all.toml") << "[operators.digits]\nsource = '" << kDigits << "'" << R"(
    set = { base = 100 }
    bind = { x = "amount" }
    by = ["key"]
    order-by = "time"
    final = true
    reverse = true
    exact = true
    initial-state = "before.csv"
    final-state = "after.csv"
    device = "cpu"
    threads = 3
    stats = true)";
  const ConfigEntry entry = load_config(folder / "all.toml").at(0);
  check(entry.name == "digits" && entry.source == kDigits && entry.options.exact);
  check(entry.segments == Segmentation{.by = {"key"}, .order_by = "time"});
  check(entry.mode == Mode::Final && entry.direction == Direction::Reverse);
  check(entry.initial_state == folder / "before.csv" && entry.final_state == folder / "after.csv");
  check(entry.device == Device::cpu() && entry.threads == 3 && entry.stats && entry.origin);
  check(entry.bindings.at("x") == "amount" && entry.column_for("x") == "amount");
  const Scan scan = entry.compile(engine);
  check(run(scan, {.parameters = entry.parameters}).back() == 10203040506);
  check(entry.names_for(scan.analysis().outputs) == std::vector<std::string>{"digits"});
  check(has(to_string(entry.locate({.message = "odd"})), "all.toml"));

  const std::vector<ConfigEntry> entries = parse_config(R"({"operators": {
    "a": {"source": "acc + x", "type": {"x": "int8"}, "runs": "key"},
    "b": {"source": "acc + x", "heads": "flag"},
    "c": {"source": "acc + x", "offsets": "cuts.npy"},
    "d": {"source": "acc + x", "length": 4},
    "e": {"source": "acc + x", "axis": -1}}})",
                                                        folder / "all.json");
  check(entries.at(0).types.at("x") == Type::Int8 && entries.at(0).segments.runs == "key");
  check(entries.at(1).segments.heads == "flag" &&
        entries.at(2).segments.offsets == folder / "cuts.npy");
  check(entries.at(3).segments.length == 4U && entries.at(4).segments.axis == -1);
}

void summaries(const Scan& digits) {
  std::int64_t predicted = 0;
  std::int64_t actual = 0;
  bool started = false;
  const auto state = [&](std::int64_t* value) {
    return std::vector<Output>{{"out", {value, 1}}, {"started", {&started, 1}}};
  };
  Request partition{.inputs = {{"x", kRows}},
                    .initial_state = {{"out", 7}, {"started", true}},
                    .final_state = state(&predicted)};
  const Summariser summariser(digits);
  const Summary summary = summariser.summarise(partition, 0);
  summariser.apply(summary, partition);
  check(summariser.rounds() == 1 && predicted == 7123456);
  check(!summariser.agrees(summary, state(&predicted), state(&actual)));
  partition.final_state = state(&actual);
  digits.run(partition).wait();
  check(summariser.agrees(summary, state(&predicted), state(&actual)));
}

}  // namespace

// The argument is an empty folder.
int main(int argc, char** argv) {
  check(argc == 2);
  const Engine engine;
  const Scan digits = engine.compile(kDigits);
  types();
  columns_and_arrays();
  devices();
  segments(digits);
  requests(engine, digits);
  options(engine);
  analysis(engine, digits);
  generated_code(digits);
  errors(engine, digits);
  cache(argv[1]);
  configs(engine, argv[1]);
  summaries(digits);
}
