// An operator knows only scalars, such as `F_1_0` and `z_real`. Their names give the array's shape.
#include "engine/request/arrays.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

namespace scanjit {
namespace engine {
namespace {

std::optional<Element> element_of(std::string_view field, std::size_t number,
                                  std::string_view name) {
  if (!field.starts_with(name) || field.size() == name.size()) return std::nullopt;
  Element element{number};
  for (field.remove_prefix(name.size()); !field.empty();) {
    if (field == "_real" || field == "_imag") {
      element.is_imaginary = field == "_imag";
      break;
    }
    const auto [end, error] = std::from_chars(field.data() + 1, field.data() + field.size(),
                                              element.index.emplace_back());
    if (field.front() != '_' || error != std::errc()) return std::nullopt;
    field.remove_prefix(end - field.data());
  }
  return element;
}

}  // namespace

Elements::Elements(std::span<const std::string_view> fields, std::string_view name) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (auto element = element_of(fields[i], i, name)) all.push_back(std::move(*element));
  }
  if (all.empty()) return;
  shape.resize(all.front().index.size());
  is_complex = all.front().is_imaginary.has_value();
  bool alike = true;
  for (const auto& [field, index, is_imaginary] : all) {
    alike = alike && index.size() == shape.size() && is_imaginary.has_value() == is_complex;
    for (std::size_t i = 0; alike && i < shape.size(); ++i)
      shape[i] = std::max(shape[i], index[i] + 1);
  }
  if (!alike || count() * (is_complex ? 2 : 1) != all.size()) all.clear();
}

std::size_t Elements::count() const {
  return std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

}  // namespace engine

std::vector<ArrayField> arrays_among(const std::vector<Field>& fields) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  std::vector<ArrayField> arrays;
  std::set<std::string_view> tried(names.begin(), names.end());
  for (const std::string_view field : names) {
    // The shortest name that the rest are indices of.
    std::size_t end = field.find('_', 1);
    while (end < field.size() && !engine::element_of(field, 0, field.substr(0, end)))
      end = field.find('_', end + 1);
    const std::string_view name = field.substr(0, end);
    if (!tried.insert(name).second) continue;
    const engine::Elements elements(names, name);
    if (elements.all.empty()) continue;
    ArrayField& array =
        arrays.emplace_back(ArrayField{std::string(name), fields[elements.all.front().field].type,
                                       elements.shape, elements.is_complex});
    for (const engine::Element& element : elements.all)
      array.scalars.push_back(fields[element.field].name);
  }
  return arrays;
}

}  // namespace scanjit
