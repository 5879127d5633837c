// The C API's Arrow tables and results.
#include "scanjit/arrow.hpp"

#include <mutex>
#include <vector>

#include "engine/c/arguments.hpp"
#include "engine/c/boundary.hpp"

using namespace scanjit;
using namespace scanjit::c;

struct scanjit_table {
  ArrowTable table;
  mutable std::mutex mutex{};
  mutable std::vector<Array> combined_keys{};
};

namespace {

scanjit_column column_to_c(Column column) {
  return {to_c(column.type()), column.data(), column.size(), 0, 0};
}

const ArrowColumn& column_named(const scanjit_table* given, const char* name) {
  const ArrowTable& table = required(given, "table").table;
  if (name == nullptr && table.columns().size() == 1) return table.columns()[0];
  return table[text(name, "the column's name")];
}

scanjit_status combine(const scanjit_table* table, const char* const* names, size_t count,
                       KeyUse use, scanjit_column* key) {
  return attempt([&] {
    required(key, "key") = {};
    KeyColumns keys;
    for (const char* name : list(names, count, "names"))
      keys.push_back(column_named(table, name).key(use));
    const Array combined = use == KeyUse::Order ? rank_keys(keys) : combine_keys(keys);
    const std::scoped_lock lock(table->mutex);
    *key = column_to_c(table->combined_keys.emplace_back(combined));
  });
}

ArrowResult result_of(const scanjit_arrow_output& output) {
  return ArrowResult({.name = output.name != nullptr ? output.name : "",
                      .column = column(output.column, "an output's column"),
                      .null_flags = optional_column(output.null_flags, "an output's null_flags"),
                      .format = output.format != nullptr ? output.format : ""});
}

template <class... Structs>
scanjit_status import_table(scanjit_table** table, Structs*... structs) {
  return attempt([&] {
    if (table != nullptr) *table = nullptr;
    ArrowTable imported(structs...);
    scanjit_table*& handle = required(table, "table");
    handle = new scanjit_table{std::move(imported)};
  });
}

}  // namespace

scanjit_status scanjit_table_from_arrow(ArrowSchema* schema, ArrowArray* array,
                                        scanjit_table** table) {
  return import_table(table, schema, array);
}

scanjit_status scanjit_table_from_arrow_stream(ArrowArrayStream* stream, scanjit_table** table) {
  return import_table(table, stream);
}

void scanjit_table_destroy(scanjit_table* table) { delete table; }

scanjit_status scanjit_table_column(const scanjit_table* table, const char* name,
                                    scanjit_table_values* values) {
  return attempt([&] {
    const ArrowColumn& found = column_named(table, name);
    const Input input = found.input({});
    // A unit views a literal, so it ends in a zero.
    const char* unit = found.unit().empty() ? "" : found.unit().data();
    write_sized({0,
                 column_to_c(input.column),
                 {input.validity.bits, input.validity.offset},
                 found.null_count(),
                 found.format().c_str(),
                 unit},
                &required(values, "values"), "values");
  });
}

scanjit_status scanjit_table_group_key(const scanjit_table* table, const char* const* names,
                                       size_t count, scanjit_column* key) {
  return combine(table, names, count, KeyUse::Groups, key);
}

scanjit_status scanjit_table_order_key(const scanjit_table* table, const char* const* names,
                                       size_t count, scanjit_column* key) {
  return combine(table, names, count, KeyUse::Order, key);
}

scanjit_status scanjit_output_to_arrow(const scanjit_arrow_output* output, ArrowSchema* schema,
                                       ArrowArray* array) {
  return attempt([&] { result_of(required(output, "output")).export_to(schema, array); });
}

scanjit_status scanjit_outputs_to_arrow(const scanjit_arrow_output* outputs, size_t count,
                                        ArrowSchema* schema, ArrowArray* array) {
  return attempt([&] {
    std::vector<ArrowResult> columns;
    for (const auto& output : list(outputs, count, "outputs")) columns.push_back(result_of(output));
    ArrowResult::table(columns).export_to(schema, array);
  });
}
