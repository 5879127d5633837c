// The public `Stream`.
#include "scanjit/stream.hpp"

#include <algorithm>
#include <fstream>
#include <mutex>

#include "engine/core/convert.hpp"
#include "engine/files/wording.hpp"
#include "engine/stream/core.hpp"

namespace scanjit {

using engine::guarded;
using engine::refuse;

// Without the attribute, a nested class is exported with the class around it.
struct [[gnu::visibility("hidden")]] Stream::Core {
  explicit Core(stream::Plan given) : plan(std::move(given)), memory(plan) {}

  /// A push's `cancelled` runs with the lock held, and may read the stream but not change it.
  auto read(auto work) {
    const std::scoped_lock lock(mutex);
    return guarded(work);
  }

  auto change(auto work) {
    return read([&] {
      if (is_changing) refuse("combination", "a stream cannot be changed from within its own push");
      is_changing = true;
      const std::unique_ptr<bool, decltype([](bool* flag) { *flag = false; })> reset(&is_changing);
      return work();
    });
  }

  void replace(stream::Plan other) {
    stream::adapt(memory, plan, other);
    plan = std::move(other);
  }

  /// 0 for a key that is not known.
  [[nodiscard]] std::vector<engine::KeySlot> slots_of(const StreamKeys& keys) const {
    const stream::HostKeys host(keys, memory, nullptr);
    std::vector<engine::KeySlot> slots = stream::find_slots(memory, host);
    if (keys.columns().empty()) slots = {0};
    for (engine::KeySlot& slot : slots) {
      if (std::ranges::count(memory.keys.on_trial(), slot) > 0) slot = 0;
    }
    return slots;
  }

  stream::Plan plan;
  stream::Memory memory;
  stream::Workspace workspace;
  std::recursive_mutex mutex;
  bool is_changing = false;
};

StreamBatch batch_of(const Request& request, StreamKeys keys) {
  const Segments& segments = request.segments;
  const bool has_order =
      segments.columns().size() == 2 && segments.form() != Segments::Form::Ranges;
  return {.keys = std::move(keys),
          .inputs = request.inputs,
          .outputs = request.outputs,
          .parameters = request.parameters,
          .order = has_order ? std::optional(segments.columns().back()) : std::nullopt,
          .on = request.window ? request.window->on : std::nullopt,
          .null_flags = request.null_flags,
          .kept_offsets = request.kept_offsets,
          .stream = request.stream,
          .scratch = request.scratch,
          .cancelled = request.cancelled};
}

namespace {

files::Table read_file(const std::filesystem::path& path, const files::Names& expected) {
  if (path == "-") refuse("data", "a state is read from a file or a folder, not from '-'");
  return files::read_table(path, {.columns = expected, .all = true});
}

/// The command may keep several entries' states in one file. `replace_table` guards a folder.
void require_unshared(const std::filesystem::path& path, const StateTable& table) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return;
  std::string header;
  std::getline(std::ifstream(path), header);
  for (const auto cell : std::views::split(header, ',')) {
    const std::string name(cell.begin(), cell.end());
    if (name.ends_with("_started") && std::ranges::count(table, name, &StateColumn::name) == 0)
      refuse("data", "{} has the states of other entries; save this one's elsewhere",
             path.string());
  }
}

}  // namespace

StateTable read_state(const std::filesystem::path& path) {
  return guarded([&] {
    StateTable table;
    for (const files::SharedSeries& column : read_file(path, {}).columns) {
      if (column->array() != nullptr) {
        table.push_back({column->name(), *column->array()});
        continue;
      }
      std::vector<std::string> cells;
      files::NumberBuffer buffer{};
      while (cells.size() < column->size()) cells.emplace_back(column->text(cells.size(), buffer));
      table.push_back({column->name(), std::move(cells)});
    }
    return table;
  });
}

void write_state(const std::filesystem::path& path, const StateTable& table) {
  guarded([&] {
    if (table.empty()) refuse("missing-column", "a state needs at least one column");
    for (const StateColumn& column : table) {
      const auto* cells = std::get_if<std::vector<std::string>>(&column.values);
      if (cells != nullptr && std::ranges::any_of(*cells, [](const auto& cell) {
            return cell.find('\0') != cell.npos;
          }))
        refuse("data", "column {} has text with a zero byte, which cannot be saved",
               files::quote(column.name));
    }
    const auto is_an_entrys = [](const StateColumn& each) {
      return each.name.ends_with("_started");
    };
    if (std::ranges::any_of(table, is_an_entrys)) require_unshared(path, table);
    const files::Table whole = stream::as_table(table);
    files::replace_table({path, whole.names, whole.columns, whole.shape});
  });
}

Stream::Stream(const Scan& scan, const StreamOptions& options)
    : core_(guarded([&] { return std::make_unique<Core>(stream::Plan(scan, options)); })) {}

Stream::Stream(const Engine& engine, const ConfigEntry& entry)
    : core_(guarded([&] { return std::make_unique<Core>(stream::Plan(engine, entry)); })) {
  if (!entry.initial_state) return;
  std::error_code error;
  const bool is_new = entry.final_state &&
                      files::same_place(*entry.initial_state, *entry.final_state) &&
                      !std::filesystem::exists(*entry.initial_state, error) && !error;
  if (!is_new) load(*entry.initial_state);
}

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

Pushed Stream::push(const StreamBatch& batch) {
  return core_->change(
      [&] { return stream::push(core_->plan, core_->memory, core_->workspace, batch); });
}

void Stream::prepare(const StreamBatch& batch) {
  core_->read([&] { stream::prepare(core_->plan, core_->memory, batch); });
}

std::size_t Stream::size() const {
  const engine::KeyMap& keys = core_->memory.keys;
  return core_->read([&] { return keys.size() - keys.on_trial().size(); });
}

StateTable Stream::state() const {
  return core_->read([&] { return stream::table_of(core_->plan, core_->memory); });
}

StateTable Stream::state(const StreamKeys& keys) const {
  return core_->read(
      [&] { return stream::table_of(core_->plan, core_->memory, core_->slots_of(keys)); });
}

std::size_t Stream::erase(const StreamKeys& keys) {
  return core_->change([&]() -> std::size_t {
    if (keys.columns().empty()) return 0;
    stream::Memory& memory = core_->memory;
    const std::size_t before = memory.keys.size();
    for (const engine::KeySlot slot : core_->slots_of(keys)) {
      if (!memory.keys.holds(slot)) continue;
      memory.keys.erase(slot);
      memory.past.erase(slot);
      memory.spellings.forget(slot);
    }
    return before - memory.keys.size();
  });
}

void Stream::restore(const StateTable& table) {
  core_->change([&] { core_->memory = stream::memory_from(core_->plan, stream::as_table(table)); });
}

void Stream::load(const std::filesystem::path& path) {
  core_->change([&] {
    stream::Memory loaded =
        stream::memory_from(core_->plan, read_file(path, stream::expected_names(core_->plan)));
    // A CSV file has no types. Keys that turn out not to be integers are given back as text.
    if (files::is_csv(path) && loaded.key_types) {
      std::ranges::fill(*loaded.key_types, Type::Int64);
      const auto& known = core_->memory.key_types;
      if (core_->memory.keys.size() > 0 && known && known->size() == loaded.key_types->size())
        loaded.key_types = known;
    }
    core_->memory = std::move(loaded);
  });
}

void Stream::save(const std::filesystem::path& path) const {
  core_->read([&] { write_state(path, state()); });
}

void Stream::set_operator(const Scan& scan, const std::vector<Setting>& parameters) {
  core_->change([&] {
    StreamOptions options = core_->plan.options;
    options.parameters = parameters;
    stream::Plan plan(scan, std::move(options));
    plan.needs_order = core_->plan.needs_order;
    core_->replace(std::move(plan));
  });
}

// Pushes go on while the new operator is analysed.
void Stream::set_operator(const Engine& engine, const ConfigEntry& entry) {
  stream::Plan plan = guarded([&] { return stream::Plan(engine, entry); });
  core_->change([&] { core_->replace(std::move(plan)); });
}

}  // namespace scanjit
