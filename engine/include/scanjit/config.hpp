// Operators kept in a TOML or JSON file, each with the options that it runs with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/engine.hpp"

namespace scanjit {

/// How a table divides into segments, by its columns' names. At most one form is given, besides
/// an `axis`, whose lines it then divides.
struct SCANJIT_API Segmentation {
  std::vector<std::string> by{};
  std::optional<std::string> order_by{};  ///< Goes with `by`, or with no form at all.
  std::optional<std::string> runs{};
  std::optional<std::string> heads{};
  std::optional<std::filesystem::path> offsets{};
  std::optional<std::size_t> length{};
  std::optional<int> axis{};           ///< A negative one counts from the last.
  std::vector<std::string> then_by{};  ///< More order columns, each for the ties of those before.

  /// `order_by`, and then `then_by`.
  [[nodiscard]] std::vector<std::string> order_columns() const;
  void set_order(const std::vector<std::string>& columns);

  bool operator==(const Segmentation&) const = default;
};

/// One entry of `operators`. The library knows no tables: the caller finds the columns, and builds
/// each `Request` from these members. Paths have been resolved against the config's folder.
struct SCANJIT_API ConfigEntry {
  std::string name{};
  std::string source{};  ///< `source`, or what `file` held.
  Options options{};     ///< `start`, `nulls`, `strategy`, `exact` and `relaxed`.

  std::vector<Setting> parameters{};              ///< `set`
  std::map<std::string, std::string> bindings{};  ///< `bind`
  std::map<std::string, Type> types{};            ///< `type`. These win over `options.types`.

  Segmentation segments{};
  Mode mode = Mode::Inclusive;
  Direction direction = Direction::Forward;
  std::optional<std::filesystem::path> initial_state{};
  std::optional<std::filesystem::path> final_state{};

  std::optional<Device> device{};  ///< None for `auto`.
  int threads = 0;
  bool stats = false;

  struct Origin;
  std::shared_ptr<const Origin> origin{};  ///< Null for an entry that came from no file.

  /// The shape of each list in `set`. Its elements are among the `parameters`, as `taps_0` and so
  /// on.
  std::map<std::string, std::vector<std::size_t>> lists{};

  /// A window's width: a number, of rows or in the units of `on`, or a duration such as `30min`.
  using Width = std::variant<Scalar, std::string>;
  std::optional<Width> window{};
  std::optional<std::string> on{};  ///< The column that the window is measured on.
  std::optional<std::size_t> min_rows{};

  /// `as`: what an output's numbers stand for in a table, by its name or by that of its column.
  enum class Meaning : std::uint8_t { Number, Time, Duration };
  std::map<std::string, Meaning> meanings{};

  /// Also holds `set`, `bind` and `type` to what the operator declares. Errors are `locate`d.
  [[nodiscard]] Scan compile(const Engine& engine) const;

  /// The column that feeds `input`.
  [[nodiscard]] std::string column_for(const std::string& input) const;
  /// For `Request::window`. `values` are those of the column `on`; if they are times or durations,
  /// `unit` is that of their ticks, as `ticks_in` names it.
  [[nodiscard]] std::optional<Window> window_over(std::optional<Column> values = {},
                                                  std::string_view unit = {}) const;
  /// What a table calls each of an operator's outputs or state variables: a scalar has the entry's
  /// name, and a struct's fields have it as a prefix.
  [[nodiscard]] std::vector<std::string> names_for(const std::vector<Field>& fields) const;
  /// `diagnostic`, naming the entry, and the config's own file and line.
  [[nodiscard]] Diagnostic locate(Diagnostic diagnostic) const;
};

/// The entries in the order of the file, whose name ends in `.toml` or `.json`. Nothing is
/// compiled yet. Throws `Error`, with the code `config`.
SCANJIT_API std::vector<ConfigEntry> load_config(const std::filesystem::path& file);
/// The same, for `text` as if `file` held it.
SCANJIT_API std::vector<ConfigEntry> parse_config(std::string_view text,
                                                  const std::filesystem::path& file);

}  // namespace scanjit
