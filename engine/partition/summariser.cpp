// The public `Summariser`: turns a partition's request into requests for a round's operators.
#include "scanjit/summariser.hpp"

#include <algorithm>
#include <utility>

#include "engine/api/program.hpp"
#include "engine/core/convert.hpp"
#include "engine/partition/agreement.hpp"
#include "engine/partition/table.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/job.hpp"

namespace scanjit {
namespace {

using engine::refuse;

// Families count on a map being extended over no more than a chunk, which only a scan keeps to.
constexpr engine::Preference kSummarising{
    .strategy = Strategy::Scan, .insists = false, .lean = false};

// A column for each variable, and last `started`.
std::vector<Output> whole_state(const analysis::Operator& op, std::vector<Output> given,
                                std::size_t segments) {
  std::vector<analysis::Field> fields = op.state;
  fields.push_back({engine::kStarted, ir::Type::Bool});
  std::vector<Output> state;
  for (const auto& [name, type] : fields) {
    const auto found = std::ranges::find(given, name, &Output::name);
    if (found == given.end())
      refuse("missing-column", "a partition's state has to be whole, but '{}' is missing", name);
    if (found->column.type() != engine::to_public(type)) {
      refuse("column-type", "state variable '{}' is {}, but the operator has {}", name,
             to_string(found->column.type()), to_string(engine::to_public(type)));
    }
    if (found->column.size() != segments) {
      refuse("column-length", "the summary has {} segments, but state variable '{}' has {}",
             segments, name, found->column.size());
    }
    state.push_back(*found);
    given.erase(found);
  }
  if (!given.empty())
    refuse("unknown-name", "state variable '{}' is unknown or given twice", given.front().name);
  return state;
}

std::vector<Array> on_host(const std::vector<Output>& state) {
  std::vector<Array> arrays;
  arrays.reserve(state.size());
  for (const Output& variable : state) arrays.emplace_back(variable.column, Device::cpu());
  return arrays;
}

// Where `round.summarise` leaves its final state, so that it becomes the rows of `table`.
std::vector<Output> cells_of(const analysis::Round& round, const engine::Table& table) {
  const auto& state = round.summarise.op.state;
  std::vector<Output> cells{{state[round.count].name, table.counts}};
  auto cell = round.cells.begin();
  for (const Array& column : table.columns) {
    for (int row = 0; row < round.width; ++row) {
      const std::size_t offset = column.size() > 0 ? row * size_of(column.type()) : 0;
      cells.push_back({state[*cell++].name,
                       {column.type(), static_cast<char*>(column.data()) + offset,
                        table.counts.size(), round.width}});
    }
  }
  return cells;
}

}  // namespace

// Without the attribute, a nested class is exported with the class around it.
struct [[gnu::visibility("hidden")]] Summariser::Programs {
  analysis::Operator op{};
  std::vector<analysis::Round> rounds{};
  std::vector<Scan> summarise{};  ///< These two by round.
  std::vector<Scan> apply{};
  std::string fingerprint{};
};

Summariser::Summariser(const Scan& scan) {
  Scan::Program& program = *scan.program_;
  const auto derive = [&](const analysis::Plan& own) {
    Programs made{.op = own.op};
    const engine::Preference& preference = program.dispatcher().preference();
    const bool may_scan =
        preference.strategy == Strategy::Auto || preference.strategy == Strategy::Scan;
    if (!may_scan || own.obstacle() != nullptr || own.op.gaps || !own.op.shifts.empty())
      return made;
    const analysis::Plan plan = analysis::carrying_everything(own);
    if (preference.exact && plan.rounds()) return made;

    made.rounds = analysis::make_rounds(plan);
    made.fingerprint = engine::fingerprint_of(own, made.rounds);
    for (const analysis::Round& round : made.rounds) {
      made.summarise.emplace_back(
          std::make_shared<Scan::Program>(program, round.summarise, kSummarising));
      made.apply.emplace_back(std::make_shared<Scan::Program>(
          program, round.apply, engine::Preference{.strategy = Strategy::Serial, .lean = false}));
    }
    return made;
  };
  engine::guarded([&] { programs_ = std::make_shared<Programs>(program.with_plan(derive)); });
}

int Summariser::rounds() const { return static_cast<int>(programs_->rounds.size()); }

Summary Summariser::summarise(const Request& partition, int round) const {
  return engine::guarded([&] {
    if (round < 0 || round >= rounds())
      refuse("round", "there is no round {}; the operator has {}", round, rounds());
    using enum Segments::Form;
    const Segments::Form form = partition.segments.form();
    if (form == Heads || form == Runs || form == Groups) {
      refuse("segments",
             "a summary needs segments that keep their numbers between partitions; give them as "
             "offsets or ids");
    }
    const engine::Job job = engine::make_job(programs_->op, partition);
    const analysis::Round& own = programs_->rounds[round];
    const engine::Table table(programs_->rounds, round, job.segments.count * job.lines(),
                              job.device);
    Request request{.inputs = partition.inputs,
                    .segments = partition.segments,
                    .parameters = partition.parameters,
                    .stream = partition.stream,
                    .direction = partition.direction,
                    .final_state = cells_of(own, table),
                    .cancelled = partition.cancelled};
    if (own.reads_state) request.initial_state = partition.initial_state;
    programs_->summarise[round].run(request).wait();
    return engine::pack(table, programs_->fingerprint);
  });
}

void Summariser::apply(std::span<const std::byte> summary, const Request& partition) const {
  engine::guarded([&] {
    engine::Table table = engine::unpack(summary, programs_->fingerprint, programs_->rounds);
    const analysis::Round& round = programs_->rounds[table.round];
    const std::size_t segments = table.counts.size();
    const std::vector<Output> state = whole_state(programs_->op, partition.final_state, segments);
    const Device device = engine::home_of(state.back().column);

    std::vector<std::int64_t> begin;
    std::vector<std::int64_t> end;
    for (const std::uint32_t count : table.counts.to_vector<std::uint32_t>()) {
      end.push_back((std::ssize(end) + 1) * round.width);
      begin.push_back(end.back() - count);
    }
    Request request{.segments = Segments::ranges(begin, end),
                    .parameters = partition.parameters,
                    .stream = partition.stream,
                    .initial_state = partition.initial_state,
                    .cancelled = partition.cancelled};
    for (std::size_t i = 0; Array & column : table.columns) {
      if (device.is_cuda()) column = Array(column, device);
      request.inputs.push_back({round.apply.op.columns[i++].name, column});
    }

    // The flag is the second entry called `started` if a variable has that name, in any round.
    Array unwanted;
    for (int i = 0; i + 1 < std::ssize(state); ++i) {
      if (std::ranges::count(round.variables, i) > 0) {
        request.final_state.push_back(state[i]);
      } else if (state[i].name == engine::kStarted) {
        unwanted = Array(state[i].column.type(), segments, device);
        request.final_state.push_back({state[i].name, unwanted});
      }
    }
    request.final_state.push_back(state.back());
    programs_->apply[table.round].run(request).wait();
  });
}

bool Summariser::agrees(std::span<const std::byte> summary, const std::vector<Output>& predicted,
                        const std::vector<Output>& actual) const {
  return engine::guarded([&] {
    const engine::Table table = engine::unpack(summary, programs_->fingerprint, programs_->rounds);
    if (table.round + 1 != rounds())
      refuse("round", "this takes the summary of round {}, not {}", rounds() - 1, table.round);
    const std::size_t segments = table.counts.size();
    const std::vector<Array> left = on_host(whole_state(programs_->op, predicted, segments));
    const std::vector<Array> right = on_host(whole_state(programs_->op, actual, segments));
    return engine::states_agree(programs_->rounds.back(), table, left, right);
  });
}

}  // namespace scanjit
