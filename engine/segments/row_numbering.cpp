// A key's number never changes, so threads may read the tables while none adds to them.
#include "engine/segments/row_numbering.hpp"

#include <algorithm>
#include <atomic>

#include "templates/common/types.hpp"

namespace scanjit::engine {
namespace {

constexpr std::uint32_t kUnseen = ~0U;
constexpr std::int64_t kShareRows = 1 << 13;

}  // namespace

RowNumbering::RowNumbering(const Column& keys, runtime::host::Workers& workers,
                           Cancellation* cancellation)
    : keys_(keys),
      workers_(workers),
      numbers_(cancellation),
      small_(std::min<std::size_t>(keys.size() / 4, 1 << 20), kUnseen) {}

template <bool kAdds, class Bits>
[[gnu::flatten]] bool RowNumbering::look_up(std::int64_t first, std::span<std::uint32_t> ids) {
  // Copies, which the stores cannot alias.
  const Keys keys = keys_;
  const std::span small(small_);
  bool found_all = true;
  for (std::int64_t row = first; std::uint32_t& id : ids) {
    const Bits key = keys.load<Bits>(row++);
    id = key < small.size() ? small[key] : kUnseen;
    if (id != kUnseen) [[likely]]
      continue;
    if constexpr (kAdds) {
      id = static_cast<std::uint32_t>(numbers_(keys.key_of(key)));
      if (key < small.size()) small[key] = id;
    } else {
      id = static_cast<std::uint32_t>(numbers_.find(keys.key_of(key)));
      found_all &= id != kUnseen;
    }
  }
  return found_all;
}

template <bool kAdds>
bool RowNumbering::look_up(std::int64_t first, std::span<std::uint32_t> ids) {
  switch (keys_.bits()) {
    case 8: return look_up<kAdds, std::uint8_t>(first, ids);
    case 16: return look_up<kAdds, std::uint16_t>(first, ids);
    case 32: return look_up<kAdds, std::uint32_t>(first, ids);
    default: return look_up<kAdds, std::uint64_t>(first, ids);
  }
}

void RowNumbering::number(std::int64_t first, std::span<std::uint32_t> ids) {
  const auto shares = kernel::divide_up<std::int64_t>(std::ssize(ids), kShareRows);
  const auto share = [&](std::int64_t i) {
    return ids.subspan(i * kShareRows, std::min(kShareRows, std::ssize(ids) - i * kShareRows));
  };
  std::vector<char> are_done(shares, 0);
  const auto threads = static_cast<int>(std::min<std::int64_t>(workers_.threads(), shares / 4));
  if (threads > 1 && size() > 0) {
    std::atomic<std::int64_t> next = 0;
    workers_.run(threads, [&] {
      for (std::int64_t i = next++; i < shares; i = next++)
        are_done[i] = static_cast<char>(look_up<false>(first + i * kShareRows, share(i)));
    });
  }
  for (std::int64_t i = 0; i < shares; ++i) {
    if (are_done[i] == 0) look_up<true>(first + i * kShareRows, share(i));
  }
}

}  // namespace scanjit::engine
