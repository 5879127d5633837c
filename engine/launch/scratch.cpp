// The layout is worked out twice by the same code: once for its size, and once in real memory.
#include "engine/launch/scratch.hpp"

namespace scanjit::engine {
namespace {

using kernel::divide_up;

class Carver {
 public:
  Carver() = default;
  Carver(void* block, const Allocator& allocator)
      : block_(static_cast<char*>(block)), allocator_(&allocator) {}

  template <class T>
  T* take(std::size_t count) {
    char* start = block_ != nullptr ? block_ + used_ : nullptr;
    used_ += divide_up(count * sizeof(T), kAlignment) * kAlignment;
    return reinterpret_cast<T*>(start);
  }

  void* copy_of(const void* from, std::size_t bytes) {
    void* copy = take<char>(bytes);
    if (copy != nullptr) allocator_->copy(copy, from, bytes);
    return copy;
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  static constexpr std::size_t kAlignment = 128;

  char* block_ = nullptr;
  const Allocator* allocator_ = nullptr;
  std::size_t used_ = 0;
};

void carve(const Generated& code, const Job& job, Carver& scratch, Arguments& arguments) {
  kernel::Problem& problem = arguments.problem;
  problem.control = scratch.take<kernel::Control>(1);
  problem.slots =
      scratch.take<std::uint64_t>(kernel::slots_per_level(problem.tiles) * code.slot_words);
  problem.failed_seams = scratch.take<std::uint32_t>(problem.tiles * code.tile.chunks / 32);
  if (code.variant.is_cuda()) {
    problem.first_segment = scratch.take<std::int64_t>(problem.tiles + 1);
    if (job.host_offset_bytes > 0)
      problem.segments.offsets = scratch.copy_of(job.segments.offsets, job.host_offset_bytes);
  }
  for (const auto& [view, bytes, row_for_row] : job.overlaps) {
    if (code.rereads || !row_for_row)
      arguments.views[view].data = scratch.copy_of(job.views[view].data, bytes);
  }
}

}  // namespace

Arguments make_arguments(const Generated& code, const Job& job, kernel::Report* report,
                         const Allocator& allocator) {
  Arguments arguments{.views = job.views, .uniforms = code.uniforms(job.parameters)};
  kernel::Problem& problem = arguments.problem;
  problem.rows = job.rows;
  problem.tiles = code.tile.rows() > 0 ? divide_up<std::int64_t>(job.rows, code.tile.rows()) : 0;
  problem.tile_rows = code.tile.rows();
  problem.slot_words = code.slot_words;
  problem.segments = job.segments;
  problem.report = report;

  Carver measure;
  carve(code, job, measure, arguments);
  Carver scratch(allocator.allocate(measure.used()), allocator);
  carve(code, job, scratch, arguments);
  return arguments;
}

}  // namespace scanjit::engine
