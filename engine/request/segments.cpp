// Checks the counts and types of each form. Its values are checked where it runs.
#include "engine/request/segments.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

using Rows = ColumnChecker::Rows;

class SegmentBinder {
 public:
  SegmentBinder(bool keeps, ColumnChecker& checker, LineBinder* lines, Job& job)
      : keeps_(keeps),
        checker_(checker),
        lines_(lines),
        job_(job),
        segments_(job.request.segments),
        columns_(segments_.columns()) {}

  void bind() {
    job_.form.regular = columns_.empty();
    add_kept_offsets();
    switch (segments_.form()) {
      case Segments::Form::Whole:
      case Segments::Form::Axis: job_.make_regular(rows(), 1, rows()); break;
      case Segments::Form::Offsets: bind_offsets(); break;
      case Segments::Form::Ranges: bind_ranges(); break;
      case Segments::Form::Length: bind_length(); break;
      default: bind_keys(); break;
    }
    job_.output_rows = std::max<std::int64_t>(size_of_all(Rows::Output), 0);
    job_.device = checker_.device();
    if (lines_ != nullptr) lines_->bind();
    const std::int64_t count = job_.segments.count * job_.lines();
    if (const auto room = flat_room(); room && *room != count)
      refuse("column-length", "there are {} segments, but {} has room for {}", count, room_label(),
             *room);
  }

 private:
  void add_kept_offsets() {
    const auto& offsets = job_.request.kept_offsets;
    if (!offsets) return;
    if (as_offsets(*offsets).form != kernel::Segments::Form::Int64)
      refuse("column-type", "kept offsets must be 64-bit integers");
    checker_.add(Rows::Other, {"the column of kept offsets", ""}, *offsets);
    const auto& other = checker_.length(Rows::Segment);
    if (offsets->size() == 0 || (other && other->rows + 1 != offsets->size())) {
      refuse("column-length", "there must be one more kept offset than there are segments, not {}",
             offsets->size());
    }
  }

  // The rows of the inputs, or of the outputs that have a value for each row. -1 if there are none.
  [[nodiscard]] std::int64_t size_of_all(Rows kind) const {
    if (lines_ == nullptr) {
      const auto& length = checker_.length(kind);
      return length ? static_cast<std::int64_t>(length->rows) : -1;
    }
    const bool writes_rows = job_.request.mode != Mode::Final &&
                             (job_.signature().backward || !job_.request.outputs.empty());
    if (kind != Rows::Output || writes_rows) return lines_->rows() * lines_->lines();
    return -1;
  }

  // For how many segments of a line the columns with a row for each have room.
  [[nodiscard]] std::optional<std::int64_t> segment_room() const {
    const std::optional<std::int64_t> flat = flat_room();
    if (lines_ == nullptr) return flat;
    return flat ? *flat / std::max<std::int64_t>(lines_->lines(), 1) : lines_->segment_room();
  }

  [[nodiscard]] std::optional<std::int64_t> flat_room() const {
    if (const auto& length = checker_.length(Rows::Segment)) return length->rows;
    if (const auto& length = checker_.length(Rows::Other)) return length->rows - 1;
    return std::nullopt;
  }

  [[nodiscard]] std::string room_label() const {
    const auto& length = checker_.length(Rows::Segment);
    return length ? length->label.text() : "the column of kept offsets";
  }

  // The one length of the inputs and of the outputs that have a row for each of theirs.
  [[nodiscard]] std::int64_t rows() const {
    const auto& inputs = checker_.length(Rows::Input);
    const auto& outputs = checker_.length(Rows::Output);
    if (lines_ != nullptr) {
      if (!inputs || std::cmp_equal(inputs->rows, lines_->rows())) return lines_->rows();
      refuse("column-length", "{} has {} rows, but axis {} of the shape {} has {}",
             inputs->label.text(), inputs->rows, segments_.axis_number(),
             to_string(segments_.shape()), lines_->rows());
    }
    if (inputs && outputs && inputs->rows != outputs->rows) {
      refuse("column-length", "{} has {} rows, but {} has {}", inputs->label.text(), inputs->rows,
             outputs->label.text(), outputs->rows);
    }
    if (inputs) return static_cast<std::int64_t>(inputs->rows);
    if (outputs) return static_cast<std::int64_t>(outputs->rows);
    if (checker_.length(Rows::RepeatedInput)) return 1;
    refuse("missing-column",
           "no column says how many rows there are; give the operator an input, or the segments as "
           "offsets in host memory");
  }

  [[nodiscard]] bool has_rows() const {
    return lines_ != nullptr || checker_.length(Rows::Input) || checker_.length(Rows::Output);
  }

  void bind_offsets() {
    if (columns_[0].size() == 0)
      refuse("bad-offsets", "n segments need n + 1 offsets, but there are none");
    job_.segments = as_offsets(columns_[0]);
    job_.host_bounds = checker_.add_bounds({"the column of offsets", ""}, columns_[0]);
    job_.rows =
        has_rows() || !job_.host_bounds
            ? rows()
            : std::clamp<std::int64_t>(job_.segments.offset(job_.segments.count), 0, kMaxRows);
  }

  void bind_length() {
    if (segments_.number() == 0) refuse("segments", "segments cannot have a length of 0");
    const auto length = static_cast<std::int64_t>(std::min(segments_.number(), kMaxRows));
    job_.make_regular(length, kernel::divide_up(rows(), length), rows());
  }

  void bind_ranges() {
    for (const Column& column : columns_) {
      if (column.type() != columns_[0].type())
        refuse("column-type", "the begins and ends of ranges must have one type");
      if (column.size() != columns_[0].size())
        refuse("column-length", "there are {} begins of ranges, but {} ends or output begins",
               columns_[0].size(), column.size());
      as_offsets(column);
      const bool on_host = checker_.add_bounds({"a column of begins or ends", ""}, column);
      if (&column != columns_.data() && on_host != job_.host_bounds)
        refuse("mixed-devices", "the begins and ends of ranges must be on one device");
      job_.host_bounds = on_host;
    }
    const auto size = [&](Rows kind) {
      return lines_ != nullptr && size_of_all(kind) >= 0 ? lines_->rows() : size_of_all(kind);
    };
    const std::int64_t inputs = size(Rows::Input);
    const std::int64_t outputs = size(Rows::Output);
    job_.rows = outputs >= 0 ? outputs : std::max<std::int64_t>(inputs, 0);
    if (job_.signature().backward && job_.host_bounds && outputs < 0) make_room_for_ranges();
    job_.form.access.placement = Placement::Ranges;
    arrange(inputs >= 0 ? inputs : std::int64_t{kMaxRows},
            static_cast<std::int64_t>(columns_[0].size()), keeps_ ? -1 : outputs);
  }

  // Those that overlap can hold more rows than the inputs. They have not been validated.
  void make_room_for_ranges() {
    const kernel::Segments begins = as_offsets(columns_[0]);
    const kernel::Segments ends = as_offsets(columns_[1]);
    const auto clipped = [&](std::int64_t row) {
      return std::clamp<std::int64_t>(row, 0, job_.rows);
    };
    std::int64_t total = 0;
    for (std::int64_t i = 0; i <= begins.count && std::cmp_less(total, kMaxRows); ++i)
      total += std::max<std::int64_t>(clipped(ends.stored(i)) - clipped(begins.stored(i)), 0);
    job_.rows = std::max(job_.rows, total);
  }

  void bind_keys() {
    const bool ids = segments_.form() == Segments::Form::Ids;
    if (ids && !ir::is_integer(computed_as(columns_[0].type())))
      refuse("column-type", "ids must be integers, not {}", to_string(columns_[0].type()));
    if (segments_.number() > kMaxRows)
      refuse("segments", "there cannot be {} ids", segments_.number());
    checker_.add(Rows::Input, {"the column of keys or flags", ""}, columns_[0]);
    if (columns_.size() > 1) checker_.add(Rows::Input, {"the order column", ""}, columns_[1]);
    job_.rows = rows();
    if (ids || segments_.form() == Segments::Form::Groups) {
      job_.form.access.placement = Placement::Indexed;
      job_.form.interleaved = columns_.size() == 1;
    } else {
      const Type type = columns_[0].type();
      job_.form.key = {.role = segments_.form() == Segments::Form::Heads ? Slot::Role::HeadFlag
                                                                         : Slot::Role::Key,
                       .type = computed_as(type),
                       .encoding = encoding_of(type)};
    }
    arrange(
        job_.rows,
        ids ? static_cast<std::int64_t>(segments_.number()) : segment_room().value_or(job_.rows),
        -1);
  }

  void arrange(std::int64_t rows, std::int64_t count, std::int64_t output_rows) {
    job_.arrangement = {segments_.form(), columns_, rows, count, output_rows};
    job_.segments = {.offsets = nullptr,
                     .count = count,
                     .length = 0,
                     .total = 0,
                     .form = kernel::Segments::Form::Int64};
  }

  bool keeps_;
  ColumnChecker& checker_;
  LineBinder* lines_;
  Job& job_;
  const Segments& segments_;
  const std::vector<Column>& columns_;
};

}  // namespace

kernel::Segments as_offsets(Column column) {
  using Form = kernel::Segments::Form;
  const Type type = column.type();
  if (size_of(type) < 4 || !ir::is_integer(computed_as(type)))
    refuse("column-type", "offsets must be 32- or 64-bit integers, not {}", to_string(type));
  if (column.stride() != 1 && column.size() > 1)
    refuse("column-address", "offsets must be dense, not {} elements apart", column.stride());
  return {.offsets = column.data(),
          .count = static_cast<std::int64_t>(column.size()) - 1,
          .length = 0,
          .total = 0,
          .form = type == Type::Int32    ? Form::Int32
                  : type == Type::UInt32 ? Form::UInt32
                                         : Form::Int64};
}

void bind_segments(bool keeps, ColumnChecker& checker, LineBinder* lines, Job& job) {
  SegmentBinder(keeps, checker, lines, job).bind();
}

}  // namespace scanjit::engine
