// The data for one run of a scan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "scanjit/column.hpp"
#include "scanjit/scratch.hpp"
#include "scanjit/segments.hpp"

namespace scanjit {

/// Makes a column an array with a shape of its own. One that is read is broadcast as in NumPy: an
/// input to the shape of the data, and a setting to that of the segments. For a name such as `taps`
/// in `float taps[8]`, the shape ends in that of the name.
struct Dimensions {
  std::vector<std::size_t> shape{};
  /// Element `(i, j)` is row `i * strides[0] + j * strides[1]`, by default in C order. Along an
  /// axis whose stride is negative, the last element comes first in the column.
  std::vector<std::ptrdiff_t> strides{};
  /// Whether each of those rows is two of the column's: the parts of a `std::complex`.
  bool is_complex = false;
};

struct Input {
  std::string name;
  Column column;
  Dimensions dimensions{};
  Validity validity{};  ///< A bit for each row of `column`, whatever its stride.
};

struct Output {
  std::string name;
  MutableColumn column;
  Dimensions dimensions{};
};

/// One value for every segment, or a column with a value for each.
struct Setting {
  std::string name;
  std::variant<Scalar, Column> value;
  Dimensions dimensions{};
};

/// Each of those three unpacks as a pair: `auto& [name, value] = setting`.
template <class T>
concept NamedValue =
    std::is_same_v<T, Input> || std::is_same_v<T, Output> || std::is_same_v<T, Setting>;

template <std::size_t kIndex, class T>
  requires NamedValue<std::remove_cvref_t<T>>
constexpr auto&& get(T&& entry) {
  if constexpr (kIndex == 0) {
    return std::forward<T>(entry).name;
  } else if constexpr (requires { entry.column; }) {
    return std::forward<T>(entry).column;
  } else {
    return std::forward<T>(entry).value;
  }
}

enum class Mode : std::uint8_t {
  Inclusive,
  Exclusive,  ///< `emit` and `keep` see the state before the row.
  Final,      ///< Outputs have one row for each segment: that of its last row.
};

/// In reverse, each segment runs from its last row to its first. A row's output stays at that row.
enum class Direction : std::uint8_t { Forward, Reverse };

/// Each row's output is that of the loop, started afresh, over the last rows of its segment up to
/// itself.
struct Window {
  /// A number of rows. With `on`, the rows whose value there is less than this far from the row's.
  Scalar width = 1;
  std::optional<Column> on{};  ///< It must not decrease within a segment.
  std::size_t min_rows = 1;    ///< With fewer rows that are not missing, the outputs are null.
};

/// Work runs where the columns are: on their GPU, or on the CPU for host memory.
///
/// Columns with a row for each segment all have one length. Where the data decides the number of
/// segments, that length is a capacity: more segments are an error, and spare rows stay untouched.
struct Request {
  std::vector<Input> inputs{};    ///< Every input of the operator.
  std::vector<Output> outputs{};  ///< Those that are wanted. With `keep`, as long as the inputs.
  Segments segments{};
  std::vector<Setting> parameters{};  ///< Those not given keep their defaults.
  CUstream_st* stream = nullptr;      ///< A `cudaStream_t`. The CPU ignores it.

  Mode mode = Mode::Inclusive;
  Direction direction = Direction::Forward;

  /// State variables by name, and the Bool `started`, which is true unless given. A segment that
  /// has started goes on from this state; one that has not begins as the operator says. If the
  /// operator has a variable called `started`, the Bool is the second entry of that name.
  std::vector<Setting> initial_state{};
  /// Any of the same names. It may be the same memory as `initial_state`. An empty segment passes
  /// its state through.
  std::vector<Output> final_state{};

  /// With `keep`: 64-bit integers that get the offsets of the segments among the kept rows, so one
  /// more than there are segments. Kept rows are written segment by segment.
  std::optional<MutableColumn> kept_offsets{};

  Scratch scratch{};

  /// A CPU run asks this about every 0.1 s, on the thread that called, so a short one never does.
  /// If it returns true or throws, the run ends with the error `cancelled`, in which any exception
  /// is nested. The values of the outputs and the final state are then unspecified.
  std::function<bool()> cancelled{};

  std::optional<Window> window{};
  /// A Bool for each row of the outputs, which is set where they are null. There a floating-point
  /// output is NaN and any other is 0, so a run in which one of those can be null needs this.
  std::optional<Output> null_flags{};

  /// `Scan::snapshot_bytes` bytes, aligned to 8. `run` writes some of its states there, and
  /// `backward` reads them. Without them, `backward` first has to run the scan again.
  std::optional<MutableColumn> snapshots{};
};

/// The gradients of some one number, such as a loss. Each has the name of its value.
struct Gradients {
  /// These are given, and any that is not counts as zero. They are broadcast as inputs and settings
  /// are, so a 1 stands for the sum of an output.
  std::vector<Setting> outputs{};
  std::vector<Setting> final_state{};

  /// These are written. Along each axis that one would be broadcast over, it gets the sum. So a
  /// column of one row takes the whole gradient of a parameter that all the segments share.
  std::vector<Output> inputs{};
  std::vector<Output> parameters{};
  std::vector<Output> initial_state{};
};

}  // namespace scanjit

template <scanjit::NamedValue T>
struct std::tuple_size<T> : std::integral_constant<std::size_t, 2> {};

template <std::size_t kIndex, scanjit::NamedValue T>
struct std::tuple_element<kIndex, T>
    : std::remove_reference<decltype(scanjit::get<kIndex>(std::declval<T&>()))> {};
