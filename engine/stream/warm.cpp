// Lists the forms that an entry's requests can take. Its rows decide among them: whether groups lie
// together, whether a saved state exists yet, and which inputs have nulls.
#include "scanjit/warm.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/api/program.hpp"
#include "engine/core/convert.hpp"
#include "engine/dispatch/stats.hpp"
#include "engine/segments/restate.hpp"
#include "engine/stream/placeholders.hpp"
#include "engine/stream/states.hpp"

namespace scanjit {
namespace {

using stream::Placeholders;
using Shape = std::vector<std::size_t>;

constexpr std::size_t kRows = 1 << 24;

// Each choice of inputs with nulls is code of its own. Past this many, only none and all are tried.
constexpr std::size_t kMostNullable = 3;

class Warmer {
 public:
  Warmer(const Scan& scan, const ConfigEntry& entry, std::string_view architecture,
         const TableOutline& table)
      : scan_(scan),
        analysis_(scan.analysis()),
        entry_(entry),
        architecture_(architecture),
        table_(table) {}

  Stats warm() && {
    const bool continues = has_state() && (entry_.window || !analysis_.lags.empty());
    if (!continues) {
      for (const Shape& shape : shapes()) warm_runs(shape);
    }
    if (continues || may_be_stream()) warm_stream(continues);
    if (!stats_) throw Error(refusal_.value());
    return *stats_;
  }

 private:
  [[nodiscard]] bool has_state() const { return entry_.initial_state || entry_.final_state; }
  [[nodiscard]] bool is_ordered() const { return entry_.segments.order_by.has_value(); }
  [[nodiscard]] bool has_null_outputs() const {
    return (analysis_.skips_rows && !analysis_.compacts) || entry_.min_rows > 1;
  }

  [[nodiscard]] bool is_for_gpu() const { return gpu_architecture(architecture_).has_value(); }

  // A GPU's kernels with a state take many seconds to compile, so they need a sign of being wanted.
  [[nodiscard]] bool may_be_stream() const {
    const Segmentation& form = entry_.segments;
    if (form.runs || form.heads || form.offsets || form.length || form.axis) return false;
    return !is_for_gpu() || !form.by.empty() || has_state();
  }

  // With no outline, arrays have the fewest dimensions that suit the axis, from two, or one more.
  [[nodiscard]] std::vector<Shape> shapes() const {
    const std::optional<int> axis = entry_.segments.axis;
    if (!axis) return {{kRows}};
    if (!table_.shape.empty()) return {table_.shape};
    const std::size_t fewest = std::max(*axis < 0 ? -*axis : *axis + 1, 2);
    return {Shape(fewest, 16), Shape(fewest + 1, 16)};
  }

  std::vector<Segments> divisions(Placeholders& columns) const {
    const Segmentation& form = entry_.segments;
    if (is_ordered()) return {columns.ids(true)};
    if (!form.by.empty()) return {columns.ids(false), columns.offsets()};
    const bool lacks_rows = analysis_.inputs.empty() && entry_.mode == Mode::Final && !form.axis;
    if (form.runs || form.heads || form.offsets || lacks_rows) return {columns.offsets()};
    if (form.length) return {Segments::length(*form.length)};
    if (form.axis) return {Segments()};
    return {Segments(), columns.offsets()};  // As `Scan::prepare_for` has.
  }

  void warm_runs(const Shape& shape) {
    Placeholders columns(analysis_, entry_, table_, shape);
    for (const Segments& segments : divisions(columns)) {
      Request request = columns.request(segments);
      if (has_null_outputs()) columns.add_null_flags(request);
      if (entry_.final_state) columns.add_final_state(request);
      for (const std::optional<Window>& window : columns.windows()) {
        request.window = window;
        // A state that is read where it is saved does not exist the first time.
        if (!entry_.initial_state || entry_.final_state) warm_with_nulls(columns, request);
      }
      if (!entry_.initial_state) continue;
      columns.add_initial_state(request);
      warm_with_nulls(columns, request);
    }
  }

  // The command goes on from a saved state through a stream, with a key for each segment, or with
  // none if there is only one.
  void warm_stream(bool for_command) {
    ConfigEntry flat = entry_;
    flat.segments.axis.reset();
    Placeholders columns(analysis_, flat, table_, {kRows});
    const bool has_keys = entry_.segments != Segmentation{};
    std::vector<Segments> divisions;
    if (has_keys) divisions.push_back(columns.ids(is_ordered()));
    if (!has_keys || (for_command && !is_ordered())) divisions.emplace_back();

    for (const std::optional<Window>& window : columns.windows()) {
      if (!window) break;
      Request request = columns.request(columns.offsets());
      request.window = window;
      if (has_null_outputs()) columns.add_null_flags(request);
      warm_push(columns, request);
    }
    for (const Segments& segments : divisions) {
      Request request = columns.request(segments);
      columns.add_lags(request);
      if (!entry_.window) {
        columns.add_initial_state(request);
        columns.add_final_state(request);
        warm_push(columns, request);
        if (!has_null_outputs()) continue;
      } else if (analysis_.nulls == Nulls::Hold) {
        request.outputs.resize(1);  // It finds the missing rows at the head of each key's batch.
      } else {
        continue;
      }
      columns.add_null_flags(request);
      warm_push(columns, request);
    }
    if (!entry_.window && is_for_gpu() && !refusal_) warm_copier();
  }

  // Not every entry can be a stream, which is no fault unless it is used as one.
  void warm_push(Placeholders& columns, Request request) {
    try {
      warm_with_nulls(columns, request);
      if (is_for_gpu()) return;
      // Arrow's floating-point columns have bitmaps too.
      for (Input& input : std::span(request.inputs).first(analysis_.inputs.size())) {
        if (analysis_.skips_rows || input.column.type() >= Type::Float32)
          columns.add_validity(input);
      }
      add(scan_, request);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Argument) throw;
      if (error.code() != "null") refusal_ = error;
    }
  }

  void warm_copier() {
    std::vector<Field> fields = analysis_.state;
    fields.push_back({engine::kStarted, Type::Bool});
    const stream::RowCopier copier(scan_, fields);
    const ConfigEntry plain;
    const TableOutline none;
    Placeholders columns(copier.scan().analysis(), plain, none, {kRows});
    add(copier.scan(), columns.request(columns.ranges()));
  }

  // A floating-point column holds its nulls as NaN, and any other has a bitmap if it has a null.
  void warm_with_nulls(Placeholders& columns, const Request& request) {
    std::vector<std::size_t> nullable;
    for (std::size_t i = 0; i < request.inputs.size() && analysis_.skips_rows; ++i) {
      const Input& input = request.inputs[i];
      if (input.column.type() < Type::Float32 &&
          std::ranges::count(analysis_.lags, input.name, &LagField::flag) == 0)
        nullable.push_back(i);
    }
    const bool tries_each = nullable.size() <= kMostNullable;
    for (unsigned choice = 0; choice < (tries_each ? 1U << nullable.size() : 2); ++choice) {
      Request with_nulls = request;
      for (std::size_t i = 0; i < nullable.size(); ++i) {
        if ((tries_each ? choice >> i & 1 : choice) != 0)
          columns.add_validity(with_nulls.inputs[nullable[i]]);
      }
      add(scan_, with_nulls);
    }
  }

  void add(const Scan& scan, const Request& request) {
    const Stats stats = warm_cache(scan, request, architecture_);
    if (stats_) return engine::add_compiling(stats, *stats_);
    stats_ = stats;
  }

  const Scan& scan_;
  const Analysis& analysis_;
  const ConfigEntry& entry_;
  std::string_view architecture_;
  const TableOutline& table_;
  std::optional<Stats> stats_;    // The first request's, with the compiling of all.
  std::optional<Error> refusal_;  // Why it cannot be a stream.
};

}  // namespace

Stats warm_cache(const Scan& scan, const Request& request, std::string_view architecture) {
  return engine::guarded([&] {
    Scan::Program& program = Scan::Program::of(scan);
    const engine::Backend& backend = program.resources().backend_for(architecture);
    const engine::Job job =
        engine::make_job(program.op(), request, engine::Assumed{backend.device()});
    Stats stats = program.pipeline().fetch(backend, job);
    if (const auto packed = engine::if_groups_lie_together(job))
      engine::add_compiling(program.pipeline().fetch(backend, *packed), stats);
    return stats;
  });
}

Stats warm_entry(const Scan& scan, const ConfigEntry& entry, std::string_view architecture,
                 const TableOutline& table) {
  return engine::guarded([&] { return Warmer(scan, entry, architecture, table).warm(); });
}

}  // namespace scanjit
