// A scan over data that arrives in batches, in which each key goes on from its own state.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/array.hpp"
#include "scanjit/engine.hpp"
#include "scanjit/keys.hpp"

namespace scanjit {

struct ConfigEntry;

/// A key for each row, which compare as in a `KeyIndex`. This is a view, but for a list in braces.
/// One that is a `Column` may be on a GPU. With no column, all rows have one key.
class StreamKeys {
 public:
  StreamKeys() = default;
  StreamKeys(KeyColumns columns) : columns_(std::move(columns)) {}
  StreamKeys(std::initializer_list<KeyColumn> columns) : columns_(columns) {}
  StreamKeys(KeyColumn column) { columns_.push_back(std::move(column)); }

  template <class Numbers>
    requires std::convertible_to<const Numbers&, Column>
  StreamKeys(const Numbers& numbers) : StreamKeys(KeyColumn{.values = as_column(numbers)}) {}

  template <std::ranges::random_access_range Texts>
    requires std::is_lvalue_reference_v<std::ranges::range_reference_t<const Texts>> &&
             std::convertible_to<std::ranges::range_reference_t<const Texts>, std::string_view>
  StreamKeys(const Texts& texts)
      : StreamKeys(KeyColumn{TextColumn{
            std::ranges::size(texts), [first = std::ranges::begin(texts)](std::size_t row) {
              return std::string_view(first[static_cast<std::ptrdiff_t>(row)]);
            }}}) {}

  StreamKeys(std::initializer_list<std::string_view> texts)
      : StreamKeys(std::make_shared<std::vector<std::string>>(texts.begin(), texts.end())) {}
  StreamKeys(std::initializer_list<std::int64_t> numbers)
      : StreamKeys(std::make_shared<std::vector<std::int64_t>>(numbers)) {}

  [[nodiscard]] const KeyColumns& columns() const { return columns_; }

 private:
  static Column as_column(Column numbers) { return numbers; }

  template <class T>
  explicit StreamKeys(const std::shared_ptr<std::vector<T>>& owned) : StreamKeys(*owned) {
    owned_ = owned;
  }

  KeyColumns columns_;
  std::shared_ptr<const void> owned_;
};

/// As `Window`.
struct StreamWindow {
  /// A number, or a duration such as `30min` if `on` holds times.
  std::variant<Scalar, std::string> width = 1;
  bool on = false;  ///< Whether it is measured on each batch's `on`, and not in rows.
  std::size_t min_rows = 1;
};

struct StreamOptions {
  std::vector<Setting> parameters{};  ///< The stream keeps a copy of any column.
  /// What the state's table calls the keys: by default `key`, or `key_0` and so on.
  std::vector<std::string> key_names{};
  std::string name{};  ///< Prefixes its other columns, as a config entry's name does.
  Mode mode = Mode::Inclusive;
  Direction direction = Direction::Forward;  ///< In reverse, the last batch comes first.
  std::optional<StreamWindow> window{};
};

struct Pushed {
  std::size_t rows = 0;  ///< How many each output got.
  std::size_t keys = 0;  ///< How many different ones the batch had.
  Result run;            ///< For its `stats`.
};

/// Its members are those of a `Request` whose segments are the batch's keys, numbered by first
/// appearance. Outputs for `Mode::Final` and `kept_offsets` may have room for more keys.
struct StreamBatch {
  StreamKeys keys{};
  std::vector<Input> inputs{};
  std::vector<Output> outputs{};
  std::vector<Setting> parameters{};  ///< For this push, in place of the stream's of those names.
  std::optional<Column> order{};      ///< Of each key's rows within the batch.
  std::optional<Column> on{};         ///< For a window. It must not decrease within a key.
  std::string on_unit{};  ///< If `on` holds times, the unit of their ticks, as for `ticks_in`.
  std::optional<Output> null_flags{};
  std::optional<MutableColumn> kept_offsets{};
  CUstream_st* stream = nullptr;
  Scratch scratch{};
  std::function<bool()> cancelled{};
  /// Is called once the outputs are written, and before the stream changes. If it throws, the push
  /// ends with the error `cancelled`, in which that exception is nested.
  std::function<void(const Pushed&)> before_commit{};
  /// If any inputs hold times, the unit of their ticks, such as `ms`. The state then counts those
  /// too. So it is saved with the unit, and refuses a later batch that has another or none.
  std::string time_unit{};
};

/// The batch with a request's columns, its segments' order and its window's `on`.
SCANJIT_API StreamBatch batch_of(const Request& request, StreamKeys keys);

/// A column of a stream's state, in host memory.
struct StateColumn {
  std::string name{};
  std::variant<Array, std::vector<std::string>> values{};
  /// For each row of a key that has any null, or empty text that is none. Otherwise it is empty.
  std::vector<bool> nulls{};
};

/// The keys, the state variables, `started`, the rows that lags and windows look back on, and any
/// `time_unit`.
using StateTable = std::vector<StateColumn>;

/// These two read and write a `.csv` file, whose columns are read as text, or else a folder of
/// `.npy` files. A table is replaced whole or not at all.
SCANJIT_API StateTable read_state(const std::filesystem::path& path);
SCANJIT_API void write_state(const std::filesystem::path& path, const StateTable& table);

/// Calls from several threads take turns. Every function throws `Error`, and then changes nothing.
class SCANJIT_API Stream {
 public:
  explicit Stream(const Scan& scan, const StreamOptions& options = {});
  /// It starts from the entry's `initial_state`, if there is one.
  Stream(const Engine& engine, const ConfigEntry& entry);
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// Runs where the columns are, and keeps the states there. It returns when the work is done.
  Pushed push(const StreamBatch& batch);
  /// Checks a batch, and compiles all that one with its names and types can need. It may be empty.
  void prepare(const StreamBatch& batch);

  /// How many keys there are.
  [[nodiscard]] std::size_t size() const;
  /// A row for each key.
  [[nodiscard]] StateTable state() const;
  /// A row for each of these, without the key or the unit. One that is not known has the state of a
  /// new key.
  [[nodiscard]] StateTable state(const StreamKeys& keys) const;
  /// Says how many of them were known.
  std::size_t erase(const StreamKeys& keys);

  /// These two replace every key. One row with no key is the state that each key starts from.
  void restore(const StateTable& table);
  void load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  /// Each key goes on from its state, so the operator must have the same state variables. The first
  /// form keeps the options other than the parameters.
  void set_operator(const Scan& scan, const std::vector<Setting>& parameters = {});
  void set_operator(const Engine& engine, const ConfigEntry& entry);

 private:
  struct Core;
  std::unique_ptr<Core> core_;
};

}  // namespace scanjit
