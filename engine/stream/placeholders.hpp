// Requests with the form of an entry's runs, whose columns have types and lengths but no memory.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "scanjit/warm.hpp"

namespace scanjit::stream {

/// Requests point into it.
class Placeholders {
 public:
  /// All must outlive it. `shape` is that of the data, of one dimension unless there is an axis.
  Placeholders(const Analysis& analysis, const ConfigEntry& entry, const TableOutline& table,
               std::vector<std::size_t> shape);

  /// These divide one line.
  [[nodiscard]] Segments offsets() const { return Segments::offsets(offsets_); }
  Segments ids(bool ordered);
  Segments ranges();

  /// With every input, output and parameter. `segments` divides each line.
  Request request(const Segments& segments);

  /// Each of these adds to such a request.
  void add_initial_state(Request& request);
  void add_final_state(Request& request);
  void add_null_flags(Request& request);
  void add_lags(Request& request);
  void add_validity(Input& input);

  /// One for each type that `on` may have, or just none if the entry has no window.
  std::vector<std::optional<Window>> windows();

 private:
  MutableColumn column(Type type, std::size_t rows);
  [[nodiscard]] std::optional<Type> stored(const std::string& name) const;
  [[nodiscard]] std::size_t count(const Segments& segments) const;
  [[nodiscard]] std::vector<Field> state() const;

  const Analysis& analysis_;
  const ConfigEntry& entry_;
  const TableOutline& table_;
  std::vector<std::size_t> shape_;
  std::optional<std::size_t> axis_;
  std::size_t rows_;
  std::size_t line_rows_;
  std::array<std::int64_t, 3> offsets_;
  std::uintptr_t columns_ = 0;
};

}  // namespace scanjit::stream
