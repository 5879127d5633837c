// Builds each form from its definition in the public header, with none of the engine's code.
#include <array>
#include <map>

#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

Offsets rows_from(std::int64_t first, std::int64_t count, std::int64_t step = 1) {
  Offsets rows;
  for (std::int64_t i = 0; i < count; ++i) rows.push_back(first + i * step);
  return rows;
}

class Maker {
 public:
  Maker(std::size_t rows, std::size_t longest, Random& random)
      : rows_(static_cast<std::int64_t>(rows)), longest_(longest), random_(random) {}

  Shape packed(const std::string& name, const Offsets& offsets, Segments segments) {
    std::vector<Offsets> reads;
    for (std::size_t i = 1; i < offsets.size(); ++i)
      reads.push_back(rows_from(offsets[i - 1], offsets[i] - offsets[i - 1]));
    return in_place(name, std::move(segments), rows_, reads);
  }

  Shape whole() { return packed("whole", {0, rows_}, {}); }

  Shape offsets() {
    Offsets offsets = offsets_from(rows_, [&] { return random_() % 5 == 0 ? 0 : length(); });
    offsets.push_back(rows_);
    return packed("offsets", offsets, Segments::offsets(store(offsets)));
  }

  Shape fixed() {
    const std::int64_t each = length();
    return packed("length", offsets_from(rows_, [&] { return each; }), Segments::length(each));
  }

  Shape marked(bool by_flags) {
    const Offsets offsets = offsets_from(rows_, [&] { return length(); });
    std::vector<std::uint8_t> flags(rows_);
    std::vector<float> keys(rows_);
    for (std::size_t i = 1; i < offsets.size(); ++i) {
      flags[offsets[i - 1]] = i == 1 ? 0 : 1 + i % 200;
      for (std::int64_t row = offsets[i - 1]; row < offsets[i]; ++row)
        keys[row] = i % 3 == 0 ? NAN : i % 3 == 1 ? 1 : row % 2 == 0 ? 0.0F : -0.0F;
    }
    return by_flags ? packed("heads", offsets, Segments::heads(store(flags)))
                    : packed("runs", offsets, Segments::runs(store(keys)));
  }

  // With gaps and empty ranges, in any order. With output begins, inputs overlap too.
  Shape ranges(bool moved) {
    std::vector<std::array<int, 3>> ranges;
    for (int at = 0; at < rows_;) {
      const int size = static_cast<int>(std::min(length(), rows_ - at));
      const int begin = moved ? static_cast<int>(random_() % (rows_ - size + 1)) : at;
      ranges.push_back(random_() % 6 == 0
                           ? std::array{begin, begin - static_cast<int>(random_() % 2), at}
                           : std::array{begin, begin + size, at});
      at += size + static_cast<int>(random_() % 3);
    }
    std::ranges::shuffle(ranges, random_);
    Shape shape{.name = moved ? "moved ranges" : "ranges",
                .segments = {},
                .input_rows = std::size_t(rows_),
                .output_rows = std::size_t(rows_)};
    std::array<std::vector<int>, 3> columns;
    for (const auto& range : ranges) {
      for (int i = 0; i < 3; ++i) columns[i].push_back(range[i]);
      shape.reads.push_back(rows_from(range[0], range[1] - range[0]));
      shape.writes.push_back(rows_from(range[2], range[1] - range[0]));
    }
    shape.segments = Segments::ranges(store(columns[0]), store(columns[1]),
                                      moved ? std::optional(store(columns[2])) : std::nullopt);
    shape.storage = storage_;
    return shape;
  }

  // The middle axis of [2, time, 5], in a block with padding.
  Shape axis() {
    const std::size_t time = std::min<std::size_t>(rows_ / 14, longest_ * 2);
    const std::size_t outer = time == 0 ? 2 : rows_ / 7 / time;
    std::vector<Offsets> reads;
    for (std::size_t i = 0; i < outer * 5; ++i)
      reads.push_back(rows_from(std::int64_t(i / 5 * time * 7 + i % 5), std::int64_t(time), 7));
    return in_place("axis", Segments::axis({outer, time, 5}, 1, {time * 7, 7, 1}), rows_, reads);
  }

  // Ranges that might as well be offsets.
  Shape abutting() {
    const Offsets offsets = offsets_from(rows_, [&] { return random_() % 5 == 0 ? 0 : length(); });
    const std::span<const std::int64_t> all(offsets);
    const Column begin = store(all.first(all.size() - 1));
    return packed("abutting ranges", offsets, Segments::ranges(begin, store(all.subspan(1))));
  }

  Shape together() {
    const Offsets offsets = offsets_from(rows_, [&] { return length(); });
    std::vector<int> keys;
    for (std::size_t i = 1; i < offsets.size(); ++i)
      keys.resize(offsets[i], int(i * 7919 % 100'003));
    return packed("groups that lie together", offsets, Segments::groups(store(keys)));
  }

  Shape grouped(bool by_ids) {
    const std::size_t count = rows_ / longest_ + 2;
    std::vector<std::int64_t> keys(rows_);
    std::vector<std::int16_t> order(rows_);
    std::map<std::int64_t, std::size_t> numbers;
    std::vector<Offsets> reads(by_ids ? count : 0);
    for (std::int64_t row = 0; row < rows_; ++row) {
      keys[row] = by_ids ? 1 + random_() % (count - 1) : (random_() % count - 1) << 40;
      order[row] = static_cast<std::int16_t>(by_ids ? 0 : random_() % 9 - 4);
      const std::size_t number =
          by_ids ? keys[row] : numbers.emplace(keys[row], numbers.size()).first->second;
      reads.resize(std::max(reads.size(), number + 1));
      reads[number].push_back(row);
    }
    for (Offsets& group : reads)
      std::ranges::sort(group, {}, [&](std::int64_t row) { return std::pair(order[row], row); });
    return by_ids ? in_place("ids", Segments::ids(store(keys), count), rows_, reads)
                  : in_place("groups", Segments::groups(store(keys), store(order)), rows_, reads);
  }

 private:
  std::int64_t length() { return static_cast<std::int64_t>(1 + random_() % longest_); }
  Column store(Column values) { return storage_.emplace_back(values, device()); }

  Shape in_place(const std::string& name, Segments segments, std::size_t rows,
                 const std::vector<Offsets>& reads) {
    return {name, std::move(segments), storage_, rows, rows, reads, reads};
  }

  std::int64_t rows_;
  std::size_t longest_;
  Random& random_;
  std::vector<Array> storage_;
};

// So many lines whose rows interleave, each divided as `line` is.
Shape across(std::size_t lines, const Shape& line) {
  const std::size_t rows = lines * line.input_rows;
  Shape shape{std::to_string(lines) + " lines of " + line.name,
              line.segments.along({lines, line.input_rows}, 1, {1, lines}), line.storage, rows,
              rows};
  for (std::size_t i = 0; i < lines; ++i) {
    for (Offsets segment : line.reads) {
      for (std::int64_t& row : segment) row = static_cast<std::int64_t>(row * lines + i);
      shape.reads.push_back(segment);
    }
  }
  shape.writes = shape.reads;
  return shape;
}

}  // namespace

std::vector<Shape> shapes(std::size_t rows, std::size_t longest, Random& random) {
  Maker make(rows, longest, random);
  Maker wide(rows / 36, longest, random);
  Maker narrow(rows / 3, longest, random);
  return {make.whole(),
          make.offsets(),
          make.fixed(),
          make.marked(true),
          make.marked(false),
          make.ranges(false),
          make.ranges(true),
          make.axis(),
          make.grouped(false),
          make.grouped(true),
          make.abutting(),
          make.together(),
          across(36, wide.whole()),
          across(36, wide.offsets()),
          across(3, narrow.marked(false)),
          across(3, narrow.fixed()),
          across(36, wide.grouped(false))};
}

}  // namespace scanjit::test
