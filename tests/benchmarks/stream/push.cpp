// Times a push of 256 rows against a hand-written loop over a hash map, and checks that they agree.
#include <scanjit/scanjit.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

constexpr std::size_t kRows = 256;
constexpr std::size_t kBatches = 1000;
constexpr int kRounds = 15;
constexpr double kWeight = 0.1;

double thread_us() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e6 * static_cast<double>(now.tv_sec) + 1e-3 * static_cast<double>(now.tv_nsec);
}

template <class Key>
class Loop {
 public:
  [[gnu::noinline]] void push(std::span<const Key> keys, std::span<const double> prices,
                              std::span<double> out) {
    for (std::size_t row = 0; row < keys.size(); ++row) {
      const auto [entry, is_new] = levels_.try_emplace(keys[row], prices[row]);
      if (!is_new) entry->second += kWeight * (prices[row] - entry->second);
      out[row] = entry->second;
    }
  }

 private:
  std::unordered_map<Key, double> levels_;
};

/// Each round draws new keys, so that no more of the tables is cached than a service would find.
bool measure(const scanjit::Scan& scan, const char* kind, std::size_t known, auto key_of) {
  using Key = decltype(key_of(known));
  Loop<Key> loop;
  scanjit::Stream stream(scan, {.parameters = {{"k", kWeight}}});
  const auto by_loop = [&](auto keys, auto prices, auto out) { loop.push(keys, prices, out); };
  const auto by_stream = [&](auto keys, auto prices, auto out) {
    stream.push({.keys = keys, .inputs = {{"price", prices}}, .outputs = {{"out", out}}});
  };

  std::mt19937_64 random(known);
  std::vector<Key> keys(known);
  std::vector<double> prices(std::max(known, kRows * kBatches));
  std::ranges::generate(prices, [&] { return 100 + static_cast<double>(random() % 1000) / 100; });
  std::vector<double> expected(prices.size());
  std::vector<double> found(prices.size());
  const auto time = [&](auto push, std::vector<double>& out) {
    const double start = thread_us();
    for (std::size_t first = 0; first < keys.size(); first += kRows) {
      const std::size_t rows = std::min(kRows, keys.size() - first);
      push(std::span(keys).subspan(first, rows), std::span(prices).subspan(first, rows),
           std::span(out).subspan(first, rows));
    }
    return (thread_us() - start) / kBatches;
  };
  for (std::size_t i = 0; i < known; ++i) keys[i] = key_of(i);
  time(by_loop, expected);
  time(by_stream, found);

  keys.resize(kRows * kBatches);
  double loop_us = INFINITY;
  double stream_us = INFINITY;
  for (int round = 0; round < kRounds; ++round) {
    std::ranges::generate(keys, [&] { return key_of(random() % known); });
    loop_us = std::min(loop_us, time(by_loop, expected));
    stream_us = std::min(stream_us, time(by_stream, found));
  }
  const double target = 3 * loop_us + 5;
  std::printf("| %s | %zu | %.1f | %.1f | %.2f | %.1f%s |\n", kind, known, loop_us, stream_us,
              stream_us / loop_us, target, stream_us > target ? ", missed" : "");
  return std::ranges::equal(expected, found,
                            [](double a, double b) { return std::abs(a - b) < 1e-9; });
}

}  // namespace

int main() {
  const scanjit::Scan scan = scanjit::Engine().compile(
      "acc + k * (price - acc)", {.start = scanjit::FirstRow{}, .parameters = {"k"}});
  std::puts(
      "| Keys | Known | Loop, us | Stream, us | Ratio | 3 x loop + 5 us "
      "|\n|---|---|---|---|---|---|");
  bool right = true;
  for (const std::size_t known : {1'000, 30'000, 1'000'000}) {
    right &= measure(scan, "Integers", known,
                     [](std::size_t i) { return static_cast<std::int64_t>(i); });
    right &=
        measure(scan, "Short text", known, [](std::size_t i) { return "T" + std::to_string(i); });
    right &= measure(scan, "Long text", known,
                     [](std::size_t i) { return "plant-7/line-12/sensor-" + std::to_string(i); });
  }
  if (!right) std::puts("The stream's results differ from the loop's.");
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
