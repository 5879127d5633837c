// A compiled operator, and the result of running it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "scanjit/analysis.hpp"
#include "scanjit/api.hpp"
#include "scanjit/device.hpp"
#include "scanjit/request.hpp"

namespace scanjit {

enum class Strategy : std::uint8_t {
  Auto,
  Scan,         ///< Through the monoid; parallel over rows.
  Serial,       ///< The plain loop; parallel over segments.
  Speculative,  ///< The loop's bits; parallel over rows while the operator forgets its past.
};

/// Where a module came from.
enum class CacheResult : std::uint8_t { Miss, Disk, Memory };

/// In lower case: `scan`, `disk`.
SCANJIT_API std::string_view to_string(Strategy strategy);
SCANJIT_API std::string_view to_string(CacheResult result);

struct Stats {
  Device device = Device::cpu();
  Strategy strategy = Strategy::Auto;  ///< The one that ran. After preparing, the one expected.
  /// Segments in which a seam failed, so that some rows ran again as the loop.
  std::size_t repaired = 0;
  CacheResult cache = CacheResult::Memory;
  double compile_ms = 0;  ///< Generating, compiling or fetching, and loading the module.
  std::string kernel{};   ///< Its name, such as `scan` or `direct-loop`.
  std::string reason{};   ///< A phrase on why it was chosen, for people to read.
  /// Rows that a failed seam or a wrong guess made run one after another.
  std::size_t serial_rows = 0;
};

/// A run that may still be in flight. Dropping it neither waits for the run nor cancels it.
class SCANJIT_API Result {
 public:
  struct Outcome;
  explicit Result(std::shared_ptr<const Outcome> outcome) : outcome_(std::move(outcome)) {}

  /// Blocks until the outputs are written. Throws `Error` for what was found on the device, such
  /// as bad offsets; the outputs' values are then unspecified.
  void wait() const;
  /// Throws the same for what has been found so far, and does not block.
  void check() const;
  /// These three wait first. `rows` is how many each output got: those kept, or with `Mode::Final`
  /// the segments. `segments` is how many there were, which for keys and flags the data decides.
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::size_t segments() const;
  [[nodiscard]] SCANJIT_ABI Stats stats() const;

 private:
  std::shared_ptr<const Outcome> outcome_;
};

/// Cheap to copy and safe to use from many threads. It may outlive its engine, and may be dropped
/// with work in flight. Every function throws `Error`.
class SCANJIT_API Scan {
 public:
  class Program;
  explicit Scan(std::shared_ptr<Program> program) : program_(std::move(program)) {}

  [[nodiscard]] const Analysis& analysis() const;

  /// On a GPU this enqueues the work on the request's stream and returns. On the CPU it returns
  /// when the work is done.
  Result run(const Request& request) const;  // NOLINT(modernize-use-nodiscard)

  /// Writes the wanted gradients, as `run` does its outputs. `request` is that of the forward run,
  /// whose outputs and final state are not looked at, and may be left out.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Result backward(const Request& request, const Gradients& gradients) const;
  /// The size of `Request::snapshots`, which follows from the request's counts. Reads no data.
  /// They are an array of the data's shape, with one state for each `snapshot_rows` along a line.
  [[nodiscard]] std::size_t snapshot_bytes(const Request& request) const;
  [[nodiscard]] std::size_t snapshot_rows() const;
  /// What `backward` does on each row, as C++ for people to read.
  [[nodiscard]] std::string adjoint() const;

  /// Compiles and loads what `run(request)` needs, for any number of rows and segments, so that it
  /// will not have to. Reads no data.
  SCANJIT_ABI Stats prepare(const Request& request) const;  // NOLINT(modernize-use-nodiscard)
  /// The size of `ScratchBuffer` that `request` needs on `device`. It follows from the request's
  /// counts and types, and from which columns share memory. Reads no data and launches nothing.
  [[nodiscard]] std::size_t scratch_bytes(const Request& request, Device device) const;
  /// Fills the cache for `cpu`, or for a GPU such as `sm_90` that this machine need not have.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  SCANJIT_ABI Stats prepare_for(std::string_view architecture) const;

  /// How many rows back each of `Analysis::lags` reads, with parameters that are single values.
  [[nodiscard]] std::vector<std::int64_t> lag_rows(const std::vector<Setting>& parameters) const;
  /// A sentence on how a `Window` would run: by maps, or each as the loop, and then why.
  [[nodiscard]] std::string window_method() const;

  /// The generated code, for `cpu` or such as `sm_90`.
  [[nodiscard]] std::string source(std::string_view architecture) const;
  [[nodiscard]] std::string ptx(std::string_view architecture) const;
  /// A self-contained header with the monoid as functors for Thrust and CUB, in the namespace
  /// `name`. Throws unless the operator is one scan: it has a monoid, one level and no `keep`.
  [[nodiscard]] std::string export_header(std::string_view name,
                                          const std::vector<Setting>& defaults = {}) const;

 private:
  friend class Summariser;

  std::shared_ptr<Program> program_;
};

}  // namespace scanjit
