// The bytes are a digest of the fingerprint and all that follows, a header, and the columns.
#include "engine/partition/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "analysis/ir/print.hpp"
#include "engine/core/convert.hpp"
#include "runtime/cache/digest.hpp"

namespace scanjit::engine {
namespace {

using runtime::cache::kDigestLength;

struct Header {
  std::uint64_t round;
  std::uint64_t segments;
};

std::string text_of(const analysis::Operator& op) {
  std::string text;
  for (const auto* fields : {&op.state, &op.columns, &op.outputs}) {
    for (const auto& [name, type] : *fields) text += fmt::format("{} {},", spelling(type), name);
    text += '\n';
  }
  for (const analysis::Parameter& parameter : op.parameters)
    text += fmt::format("{} {},", spelling(parameter.type), parameter.name);
  for (const ir::Tuple& function : {op.init, analysis::state_at_head(op), op.step, op.emit}) {
    const auto [statements, results] = ir::print(function, ir::Dialect::Portable, [](auto each) {
      return fmt::format("v{}_{}", static_cast<int>(each.role), each.index);
    });
    text += fmt::format("\n{}{}", fmt::join(statements, ""), fmt::join(results, ";"));
  }
  return text;
}

std::string seal_of(std::span<const std::byte> bytes, const std::string& fingerprint) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return runtime::cache::digest({fingerprint, text.substr(kDigestLength)});
}

std::vector<Array> arrays_of(const Table& table) {
  std::vector<Array> arrays = table.columns;
  arrays.push_back(table.counts);
  return arrays;
}

std::size_t bytes_of(const Array& array) { return array.size() * size_of(array.type()); }

}  // namespace

Table::Table(const std::vector<analysis::Round>& rounds, int round, std::size_t segments,
             Device device)
    : round(round), counts(Type::UInt32, segments, device) {
  for (const analysis::Field& column : rounds[round].apply.op.columns)
    columns.emplace_back(to_public(column.type), segments * rounds[round].width, device);
}

std::string fingerprint_of(const analysis::Plan& plan, const std::vector<analysis::Round>& rounds) {
  std::string text = text_of(plan.op);
  for (const analysis::Round& round : rounds)
    text += text_of(round.summarise.op) + text_of(round.apply.op);
  return runtime::cache::digest({version(), text});
}

Summary pack(const Table& table, const std::string& fingerprint) {
  Summary bytes(kDigestLength);
  const auto append = [&](const void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), first, first + size);
  };
  const Header header{static_cast<std::uint64_t>(table.round), table.counts.size()};
  append(&header, sizeof header);
  for (const Array& array : arrays_of(table)) {
    const Array host = array.device().is_cuda() ? Array(array, Device::cpu()) : array;
    append(host.data(), bytes_of(host));
  }
  std::memcpy(bytes.data(), seal_of(bytes, fingerprint).data(), kDigestLength);
  return bytes;
}

Table unpack(std::span<const std::byte> bytes, const std::string& fingerprint,
             const std::vector<analysis::Round>& rounds) {
  const auto require = [](bool holds) {
    if (holds) return;
    refuse("summary",
           "the summary is damaged, or comes from another operator or another release of scanjit");
  };
  require(bytes.size() >= kDigestLength &&
          std::memcmp(bytes.data(), seal_of(bytes, fingerprint).data(), kDigestLength) == 0);
  bytes = bytes.subspan(kDigestLength);

  // A digest is no signature, so every size is still checked.
  const auto take = [&](void* data, std::size_t size) {
    require(size <= bytes.size());
    std::memcpy(data, bytes.data(), size);
    bytes = bytes.subspan(size);
  };
  Header header{};
  take(&header, sizeof header);
  require(header.round < rounds.size() && header.segments <= bytes.size());
  Table table(rounds, static_cast<int>(header.round), header.segments, Device::cpu());
  for (const Array& array : arrays_of(table)) take(array.data(), bytes_of(array));
  require(bytes.empty());
  for (const std::uint32_t count : table.counts.to_vector<std::uint32_t>())
    require(std::cmp_less_equal(count, rounds[table.round].width));
  return table;
}

}  // namespace scanjit::engine
