// The table of Arrow's types.
#include "engine/arrow/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace scanjit::engine::arrow {
namespace {

struct Entry {
  std::string_view format;  // Parameters follow one that ends in a colon.
  std::string_view name;
  Layout layout = Layout::Unreadable;
  Type type = Type::Bool;
  std::string_view unit{};
};

using enum Layout;

constexpr auto kEntries = std::to_array<Entry>({
    {"b", "bool", Bits},
    {"c", "int8", Numbers, Type::Int8},
    {"s", "int16", Numbers, Type::Int16},
    {"i", "int32", Numbers, Type::Int32},
    {"l", "int64", Numbers, Type::Int64},
    {"C", "uint8", Numbers, Type::UInt8},
    {"S", "uint16", Numbers, Type::UInt16},
    {"I", "uint32", Numbers, Type::UInt32},
    {"L", "uint64", Numbers, Type::UInt64},
    {"e", "halffloat", Numbers, Type::Float16},
    {"f", "float", Numbers, Type::Float32},
    {"g", "double", Numbers, Type::Float64},
    {"n", "null", Null},
    {"tdD", "date32", Numbers, Type::Int32, "D"},
    {"tdm", "date64", Numbers, Type::Int64, "ms"},
    {"tts", "time32", Numbers, Type::Int32, "s"},
    {"ttm", "time32", Numbers, Type::Int32, "ms"},
    {"ttu", "time64", Numbers, Type::Int64, "us"},
    {"ttn", "time64", Numbers, Type::Int64, "ns"},
    {"tss:", "timestamp", Numbers, Type::Int64, "s"},
    {"tsm:", "timestamp", Numbers, Type::Int64, "ms"},
    {"tsu:", "timestamp", Numbers, Type::Int64, "us"},
    {"tsn:", "timestamp", Numbers, Type::Int64, "ns"},
    {"tDs", "duration", Numbers, Type::Int64, "s"},
    {"tDm", "duration", Numbers, Type::Int64, "ms"},
    {"tDu", "duration", Numbers, Type::Int64, "us"},
    {"tDn", "duration", Numbers, Type::Int64, "ns"},
    {"u", "string", Offsets32},
    {"z", "binary", Offsets32},
    {"U", "large_string", Offsets64},
    {"Z", "large_binary", Offsets64},
    {"vu", "string_view", Views},
    {"vz", "binary_view", Views},
    {"w:", "fixed_size_binary", Fixed},
    {"d:", "decimal", Decimal},
    {"tiM", "month_interval"},
    {"tiD", "day_time_interval"},
    {"tin", "month_day_nano_interval"},
    {"+l", "list"},
    {"+L", "large_list"},
    {"+vl", "list_view"},
    {"+vL", "large_list_view"},
    {"+w:", "fixed_size_list"},
    {"+s", "struct"},
    {"+m", "map"},
    {"+ud:", "dense_union"},
    {"+us:", "sparse_union"},
    {"+r", "run_end_encoded"},
    {"_pli128", "Int128"},  // These two are Polars' own.
    {"_plu128", "UInt128"},
});

/// The first of a list of numbers with commas between, which it takes off.
int take_number(std::string_view& list, int otherwise) {
  std::from_chars(list.begin(), list.end(), otherwise);
  list.remove_prefix(std::min(list.find(','), list.size()));
  list.remove_prefix(list.empty() ? 0 : 1);
  return otherwise;
}

}  // namespace

Format parse_format(std::string_view text) {
  const auto* entry = std::ranges::find_if(kEntries, [&](const Entry& each) {
    return each.format.ends_with(':') ? text.starts_with(each.format) : text == each.format;
  });
  if (entry == kEntries.end()) return {fmt::format("of the unknown Arrow format '{}'", text)};
  Format format{std::string(entry->name), entry->layout, entry->type, entry->unit};
  std::string_view parameters = text.substr(entry->format.size());
  int bytes = 0;
  if (format.layout == Fixed) bytes = take_number(parameters, -1);
  if (format.layout == Decimal) {
    const int precision = take_number(parameters, 0);
    const int scale = take_number(parameters, 0);
    const int bits = take_number(parameters, 128);
    format.name += fmt::format("{}({}, {})", bits, precision, scale);
    bytes = bits < 32 ? -1 : bits / 8;
  }
  if (bytes < 0) return {fmt::format("of the malformed Arrow format '{}'", text)};
  format.width = bytes;
  return format;
}

std::string_view format_of(Type type) {
  const auto* entry = std::ranges::find(kEntries, type, &Entry::type);
  return entry == kEntries.end() ? "" : entry->format;
}

}  // namespace scanjit::engine::arrow
