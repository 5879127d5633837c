// Finds the batch's keys, gathers their states, runs the scan over those alone, and puts them back.
#include "engine/stream/push.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"

namespace scanjit::stream {
namespace {

using engine::refuse;

/// An input of one value may be on the host whatever the others are.
Device device_of(const StreamBatch& batch) {
  if (!batch.outputs.empty()) return engine::home_of(batch.outputs.front().column);
  const auto longest = std::ranges::max_element(
      batch.inputs, {}, [](const Input& input) { return input.column.size(); });
  return longest == batch.inputs.end() ? Device::cpu() : engine::home_of(longest->column);
}

bool has_values(const StreamBatch& batch) {
  return !batch.inputs.empty() && std::ranges::all_of(batch.inputs, [](const Input& each) {
    return each.column.size() > 0;
  });
}

std::size_t rows_without_keys(const Plan& plan, const StreamBatch& batch) {
  std::optional<std::size_t> rows;
  for (const auto& input : inputs_for(plan.analysis().inputs, batch.inputs)) {
    if (input && rows.value_or(1) == 1) rows = input->column.size();
  }
  for (const auto& output : outputs_for(plan.analysis().outputs, batch.outputs)) {
    if (output && rows.value_or(1) == 1 && plan.options.mode != Mode::Final) rows = output->size();
  }
  return rows.value_or(batch.order ? batch.order->size() : 0);
}

/// The first `count` of a column with a row for each key. One that is too short is left for the run
/// to refuse.
void cut_to(std::size_t count, MutableColumn& column, Dimensions& dimensions) {
  std::size_t size = std::min(count, column.size());
  if (!dimensions.shape.empty()) {
    std::size_t& room = dimensions.shape.front();
    if (room <= count) return;
    size = dimensions.strides.empty() ? column.size() / room * count : column.size();
    room = count;
  } else if (dimensions.is_complex) {
    size = std::min(2 * count, column.size());
  }
  column = {column.type(), column.data(), size, column.stride()};
}

void ask(const std::function<void(const Pushed&)>& before_commit, const Pushed& pushed) {
  // It may want a lock that a forking thread holds, as Python's does.
  const runtime::ForkGap gap;
  try {
    before_commit(pushed);
  } catch (...) {
    std::throw_with_nested(Error(Error::Kind::System, "cancelled", "the push was cancelled"));
  }
}

}  // namespace

Push::Push(const Plan& plan, Memory& memory, Workspace& workspace, const StreamBatch& batch,
           bool only_prepares)
    : plan_(plan),
      memory_(memory),
      grouping_(workspace.grouping),
      request_(workspace.request),
      batch_(batch),
      only_prepares_(only_prepares),
      device_(device_of(batch)),
      longest_lag_(memory.longest_lag) {}

Pushed Push::run() {
  if (plan_.needs_order && !batch_.order)
    refuse("missing-column", "entry '{}' has 'order-by', so each batch needs an 'order'",
           plan_.options.name);
  if (batch_.on.has_value() != plan_.has_on()) {
    refuse("window", "the stream has {} window on a column, but the batch has {}'on'",
           batch_.on ? "no" : "a", batch_.on ? "" : "no ");
  }
  std::string time_unit = checked_time_unit();
  const HostKeys keys(batch_.keys, memory_, batch_.stream);
  auto key_types = types_of(keys.columns());
  find_keys(keys);
  describe_batch();
  const Result result = plan_.options.window ? run_window() : run_from_states();
  if (only_prepares_) return {.run = result};
  Pushed pushed{rows_written(result), grouping_.keys(), result};
  if (batch_.before_commit) ask(batch_.before_commit, pushed);

  if (grouping_.keys() > 0) memory_.states.commit(grouping_.to(), batch_.stream);
  if (timeline_) timeline_->commit();
  memory_.keys.commit();
  memory_.longest_lag = longest_lag_;
  memory_.time_unit = std::move(time_unit);
  if (has_values(batch_)) memory_.has_new_inputs = false;
  if (keys.rows() > 0 || key_types.empty()) memory_.key_types = std::move(key_types);
  return pushed;
}

// Converted ticks would give outputs in a unit that the caller does not expect.
std::string Push::checked_time_unit() const {
  const std::string& known = memory_.time_unit;
  const std::string& given = batch_.time_unit;
  if (!has_values(batch_)) return known;
  if (known.empty() || known == given || (given.empty() && memory_.has_new_inputs)) return given;
  if (given.empty())
    refuse("column-type", "the state counts time in {}, but the batch has no unit of time", known);
  refuse("column-type", "the state counts time in {0}, but the batch in {1}; convert it to {0}",
         known, given);
}

std::size_t Push::rows_written(const Result& result) const {
  if (plan_.options.mode == Mode::Final) return grouping_.keys();
  const bool are_counted = !batch_.keys.columns().empty() || plan_.options.window;
  return are_counted && !plan_.analysis().compacts ? rows_ : result.rows();
}

void Push::find_keys(const HostKeys& keys) {
  if (keys.columns().empty()) {
    const bool needs_ids = batch_.order || !plan_.past.empty();
    rows_ = needs_ids ? rows_without_keys(plan_, batch_) : 0;
    grouping_.find_one(rows_, needs_ids);
  } else {
    rows_ = keys.rows();
    const auto known =
        memory_.spellings.empty() ? std::vector<KeySlot>() : find_slots(memory_, keys);
    grouping_.find(memory_.keys, keys.columns(), rows_, known);
  }
}

Column Push::on_device(Column column) {
  return device_.is_cuda() ? Column(held_.emplace_back(column, device_)) : column;
}

void Push::describe_batch() {
  request_.inputs = batch_.inputs;
  request_.outputs = batch_.outputs;
  request_.parameters = batch_.parameters;
  for (const Setting& own : plan_.options.parameters) {
    if (std::ranges::count(batch_.parameters, own.name, &Setting::name) == 0)
      request_.parameters.push_back(own);
  }
  request_.segments =
      batch_.keys.columns().empty() && !batch_.order
          ? Segments()
          : Segments::ids(on_device(grouping_.ids()), grouping_.keys(), batch_.order);
  request_.stream = batch_.stream;
  request_.mode = plan_.options.mode;
  request_.direction = plan_.options.direction;
  request_.scratch = batch_.scratch;
  request_.cancelled =
      batch_.cancelled ? std::function<bool()>(std::cref(batch_.cancelled)) : nullptr;
  request_.null_flags = batch_.null_flags;
  request_.kept_offsets = batch_.kept_offsets;
  request_.initial_state.clear();
  request_.final_state.clear();

  if (request_.mode == Mode::Final) {
    for (Output& output : request_.outputs)
      cut_to(grouping_.keys(), output.column, output.dimensions);
    if (auto& flags = request_.null_flags)
      cut_to(grouping_.keys(), flags->column, flags->dimensions);
  }
  if (Dimensions none; request_.kept_offsets)
    cut_to(grouping_.keys() + 1, *request_.kept_offsets, none);
}

Result Push::run_from_states() {
  if (!plan_.past.empty()) {
    make_timeline(std::nullopt);
    supply_lags(request_);
    keep_for_lags();
  }
  // An empty batch does not show where its columns are, and should not move the states.
  const bool is_empty = grouping_.keys() == 0;
  States& states = memory_.states;
  if (!is_empty)
    states.gather(plan_.scan, device_, memory_.keys.slots(), grouping_.from(), batch_.stream);
  for (std::size_t i = 0; const auto& [name, type] : plan_.variables) {
    const MutableColumn none(type, nullptr, 0);
    request_.initial_state.push_back({name, Column(is_empty ? none : states.before(i))});
    request_.final_state.push_back({name, is_empty ? none : states.after(i)});
    ++i;
  }
  return execute(request_);
}

Result Push::execute(const Request& request) {
  if (only_prepares_) {
    plan_.scan.prepare(request);
    return Result(nullptr);
  }
  Result result = plan_.scan.run(request);
  if (device_.is_cuda()) result.wait();
  return result;
}

Pushed push(const Plan& plan, Memory& memory, Workspace& workspace, const StreamBatch& batch) {
  return Push(plan, memory, workspace, batch, false).run();
}

void prepare(const Plan& plan, const Memory& memory, const StreamBatch& batch) {
  Memory blank(plan);
  blank.key_types = memory.key_types;
  Workspace workspace;
  Push(plan, blank, workspace, batch, true).run();
}

}  // namespace scanjit::stream
