// What the parts of the extension module `scanjit._core` share. It is private to the package.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "scanjit/scanjit.hpp"

namespace scanjit::python {

namespace nb = nanobind;

/// Nothing that takes a Python object by value may run under this.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Somebody's array, which this keeps alive.
class Tensor {
 public:
  /// `source` has `__dlpack__`, or is what that returned.
  Tensor(nb::handle source, bool writable);
  Tensor(nb::ndarray<nb::ro> array, bool writable);

  /// The same array with its axes in another order.
  [[nodiscard]] Tensor transposed(const std::vector<std::size_t>& order) const;

  [[nodiscard]] const nb::ndarray<nb::ro>& array() const { return array_; }
  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }
  [[nodiscard]] const std::vector<std::int64_t>& strides() const { return strides_; }
  [[nodiscard]] bool is_complex() const;
  /// NumPy's name for it.
  [[nodiscard]] std::string_view type_name() const;
  /// Whether the elements are one stride apart in C order, as a column's are.
  [[nodiscard]] bool is_flat() const { return column_.has_value(); }
  [[nodiscard]] Column column() const;
  [[nodiscard]] MutableColumn mutable_column() const;
  /// These two give it as a column, or if it is `shaped` or cannot be one, as an array.
  [[nodiscard]] Input as_input(std::string name, bool shaped) const;
  [[nodiscard]] Output as_output(std::string name, bool shaped) const;

 private:
  nb::ndarray<nb::ro> array_;
  bool writable_;
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
  Type type_ = Type::Bool;  // Of a complex number, that of its parts.
  std::optional<Column> column_;
};

/// From NumPy's name for it.
nb::dlpack::dtype dtype_named(std::string_view name);

/// A `Validity` that keeps its bits alive: an array of bytes, and the first row's place in those.
using Bytes = nb::ndarray<nb::numpy, const std::uint8_t, nb::ndim<1>, nb::c_contig>;
using HeldValidity = std::optional<std::pair<Bytes, std::size_t>>;
/// Refuses one with fewer bits than `rows`.
Validity validity_of(const HeldValidity& held, std::size_t rows);

/// A `KeyColumn` that keeps its memory alive.
struct HeldKey {
  KeyColumn key;
  std::optional<Tensor> numbers{};  ///< Its values, if they are numbers.
  std::shared_ptr<const void> owner{};

  [[nodiscard]] const KeyColumn& view() const { return key; }
};

[[noreturn]] void refuse(std::string code, std::string message);
/// A caret's line, or a cut through a long one, need not be UTF-8.
nb::str text(std::string_view bytes);
Type type_from(std::string_view name);
/// From a `bool`, an `int` or a `float`.
Scalar scalar_from(nb::handle number);
nb::object to_python(Scalar value);
nb::list to_python(const std::vector<Diagnostic>& diagnostics);
nb::dict to_python(const Analysis& analysis);

/// For `Request::cancelled`: runs the handlers of the signals that Python has caught, and throws
/// what one of them raises. `find_main_thread` has to come first, with the GIL.
bool run_signal_handlers();
void find_main_thread();

/// A read-only NumPy array of a dense column on the host, which keeps `owner` alive.
nb::ndarray<nb::numpy, nb::ro> as_numpy(Column column, nb::handle owner);

void bind_arrow(nb::module_& module);
void bind_config(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_keys(nb::module_& module);
void bind_request(nb::module_& module);
void bind_staged(nb::module_& module);
void bind_stream(nb::module_& module);
void bind_summariser(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_xla(nb::module_& module);

}  // namespace scanjit::python
