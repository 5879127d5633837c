// Adds a request's values to a job one by one, and checks the type and the length of each.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/request/lines.hpp"

namespace scanjit::engine {

inline Given given_of(const Setting& setting) {
  const auto* column = std::get_if<Column>(&setting.value);
  return {setting.name, std::get_if<Scalar>(&setting.value), column != nullptr ? *column : Column(),
          setting.dimensions};
}

template <class Entry>
Given given_of(const Entry& entry) {
  return {entry.name, nullptr, entry.column, entry.dimensions};
}

/// For each of the fields, what the entries give for it.
template <class Entry>
std::vector<std::optional<Operand>> match(const auto& fields, const std::vector<Entry>& entries,
                                          std::string_view kind) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const auto& field : fields) names.push_back(field.name);
  std::vector<Given> given;
  given.reserve(entries.size());
  for (const Entry& entry : entries) given.push_back(given_of(entry));
  return match_operands(names, given, kind, std::is_same_v<Entry, Output>);
}

/// Throws `Error` if the field's type cannot hold it.
ir::Value value_for(std::string_view kind, const analysis::Field& field, Scalar given);

class SlotBinder {
 public:
  SlotBinder(Job& job, std::optional<Assumed> assumed) : checker(assumed), job_(job) {}

  /// One that has no memory yet, or that nobody wants.
  void add_absent(const Slot& slot) { append(slot, {}, nullptr); }
  void add_column(Slot slot, Label label, Operand operand);
  /// A column, or a single value.
  void add_value(const Slot& slot, Label label, const analysis::Field& field, Operand operand);

  ColumnChecker checker;
  std::vector<Unfitted> unfitted;  ///< Along an axis, all the columns.

 private:
  void append(const Slot& slot, Column column, const void* first);

  Job& job_;
};

}  // namespace scanjit::engine
