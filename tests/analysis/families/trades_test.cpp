// Operators from many trades, as untidy as people write them: each gets the plan that it should,
// and that plan gives the loop's states.
#include <array>

#include "tests/analysis/support/trade.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

constexpr auto kTrades = std::to_array<Trade>({
    {"CSV quoting", "finite affine", 33, 45, R"(
      struct S { int mode; int fields; };
      void step(S& s, char c) {
        if (s.mode == 0) { if (c == '"') s.mode = 2; else if (c == ',') s.fields++; else s.mode = 1; }
        else if (s.mode == 1) { if (c == ',') { s.fields++; s.mode = 0; } }
        else if (s.mode == 2) { if (c == '"') s.mode = 3; }
        else { if (c == '"') s.mode = 2; else if (c == ',') { s.mode = 0; ++s.fields; } else s.mode = 1; }
      })"},
    {"strings with escapes, in int flags", "finite", 0, 4, R"(
      struct S { int quoted, escaped; };
      S step(S s, int token) {
        if (s.escaped) s.escaped = 0;
        else if (token == 1 && s.quoted) s.escaped = 1;
        else if (token == 2) s.quoted = !s.quoted;
        return s;
      })"},
    {"C comments, by tables", "finite", 40, 49, R"(
      constexpr unsigned char kNext[4][3] = {{0, 1, 0}, {0, 1, 2}, {2, 2, 3}, {2, 0, 3}};
      int kind(int c) { return c == '/' ? 1 : c == '*' ? 2 : 0; }
      int step(int s, int c) { return kNext[s][kind(c)]; })"},
    {"a table indexed by a raw column", "finite", -1, 5, R"(
      constexpr int kNext[3][4] = {{0, 1, 2, 0}, {2, 2, 0, 1}, {1, 0, 0, 2}};
      int step(int s, int symbol) { return kNext[s][symbol]; })"},
    {"a connection", "finite", 0, 2, R"(
      enum Tcp { CLOSED = 10, LISTEN = 20, SYN_RECEIVED = 30, ESTABLISHED = 40, CLOSING = -1 };
      Tcp init() { return CLOSED; }
      Tcp step(Tcp t, bool syn, bool ack, int flags) {
        switch (t) {
          case CLOSED: return LISTEN;
          case LISTEN: if (syn && !ack) t = SYN_RECEIVED; break;
          case SYN_RECEIVED: if (ack) t = ESTABLISHED; else if (flags & 4) t = LISTEN; break;
          case ESTABLISHED: if (flags & 1) t = CLOSING; break;
          default: if (ack) t = CLOSED;
        }
        return t;
      })"},
    {"a debouncer", "finite", 0, 3, R"(
      float threshold = 1.2f;
      struct S { bool level; int count; };
      S step(S s, float volts) {
        const bool raw = volts > threshold;
        if (raw != s.level) { if (++s.count >= 4) { s.level = raw; s.count = 0; } }
        else s.count = 0;
        return s;
      })"},
    {"a position held as a double", "finite", -3, 3, R"(
      double step(double position, double z) {
        if (position == 0) { if (z > 2) position = -1; else if (z < -2) position = 1; }
        else if (position > 0 ? z > 0 : z < 0) position = 0;
        return position;
      })"},
    {"a machine that starts from its first row", "finite", 0, 9, R"(
      int first(int x) { return x > 4 ? 2 : 0; }
      int step(int s, int x) { return s == 2 ? (x & 1) : s == 1 && x > 6 ? 2 : s; })"},
    {"a signed remainder", "finite", -9, 9, "int step(int s, int x) { return (s + x) % 5; }"},
    {"a JK flip-flop", "finite", 0, 2, R"(
      struct S { bool q, busy; };
      S step(S s, bool j, bool k) { return {s.q ? !k || s.busy : j, s.q && !s.busy}; })"},
    {"a word counter", "delay affine", 31, 35, R"(
      struct S { bool inside; long words; };
      void step(S& s, char c) {
        if (c != ' ' && !s.inside) { s.words++; s.inside = true; }
        else if (c == ' ') s.inside = false;
      })"},
    {"a long debouncer", "finite", 0, 2, R"(
      struct S { bool level; int count; };
      S step(S s, bool raw) {
        s.count = raw == s.level ? 0 : s.count + 1;
        if (s.count == 20) s = {raw, 0};
        return s;
      })"},
    {"an automaton in booleans", "affine", 0, 3, R"(
      struct S { bool at[6] = {true}; };
      S step(S s, int c) {
        S t{{false}};
        for (int i = 0; i < 6; ++i) {
          if (s.at[i] && c != 1) t.at[(i + 1) % 6] = true;
          if (c != 2) t.at[i] |= s.at[i];
        }
        return t;
      })"},

    {"CRC-16, high bit first", "affine", 0, 256, R"(
      unsigned short init() { return 0xffff; }
      unsigned short step(unsigned short crc, unsigned char b, int kind) {
        if (kind == 7) return 0xffff;
        if (kind < 30) return crc;
        crc ^= b << 8;
        for (int i = 0; i < 8; i++) { if (crc & 0x8000) crc = (crc << 1) ^ 0x1021; else crc <<= 1; }
        return crc;
      })"},
    {"CRC-32C, by a table", "affine", 0, 256, R"(
      struct Table { uint32_t of[256]; };
      constexpr Table make() {
        Table t{};
        for (uint32_t i = 0; i < 256; ++i) {
          uint32_t c = i;
          for (int k = 0; k < 8; ++k) c = c >> 1 ^ (c % 2 ? 0x82f63b78 : 0);
          t.of[i] = c;
        }
        return t;
      }
      constexpr Table kTable = make();
      uint32_t step(uint32_t crc, char b) { return kTable.of[(crc ^ b) & 0xff] ^ (crc >> 8); })"},
    {"CRC-64, without branches", "affine", 0, 256, R"(
      uint64_t step(uint64_t crc, uint8_t b) {
        crc ^= b;
        for (int k = 0; k < 8; k++) crc = (crc >> 1) ^ (0xc96c5795d7870f42 & -(crc & 1));
        return crc;
      })"},
    {"CRC-8, in an int", "affine", 0, 256, R"(
      int step(int crc, uint8_t b) {
        for (int i = 7; i >= 0; --i) {
          const int top = ((crc >> 7) & 1) != ((b >> i) & 1);
          crc = ((crc * 2) & 255) ^ (top * 7);
        }
        return crc;
      })"},
    {"a scrambler", "affine", 0, 2, R"(
      uint16_t init() { return 0xace1; }
      uint16_t step(uint16_t r, bool bit) {
        const int feedback = (std::popcount(uint16_t(r & 0x2d)) & 1) ^ bit;
        return r / 2 + (feedback << 15);
      })"},
    {"a xorshift in two words", "affine", 0, 1, R"(
      struct S { uint32_t x = 1, y = 2; };
      S step(S s, int) {
        const uint32_t t = s.x ^ (s.x << 10);
        return {s.y, (s.y ^ (s.y >> 10)) ^ (t ^ (t >> 13))};
      })"},
    {"a rotating hash", "affine", -1e9, 1e9,
     "uint32_t step(uint32_t h, int x) { return std::rotl(h, 5) ^ (x * 2654435761u); }"},
    {"shift-and search", "delay", 0, 4, R"(
      constexpr unsigned kMask[4] = {0xf7f5, 0xbffa, 0xfeff, 0x7fef};
      unsigned step(unsigned d, uint8_t base) { return ((d << 1) | 1) & kMask[base & 3]; })"},
    {"a polynomial that may change", "declare that `constexpr`", 0, 1, R"(
      uint32_t taps = 0xa3000000;
      uint32_t step(uint32_t s, bool b) { return (s ^ b) & 1 ? s >> 1 ^ taps : s >> 1; })"},
    {"a table that is not linear", "shifts the old value right", 0, 1, R"(
      constexpr uint32_t kTable[4] = {0, 0x80000001, 0x40000007, 0xc0000005};
      uint32_t step(uint32_t s, uint8_t b) { return (s >> 2) ^ kTable[(s ^ b) & 3]; })"},

    {"Fletcher's checksum, by subtraction", "affine", 0, 255, R"(
      struct S { int a, b; };
      void step(S& s, unsigned char x) {
        s.a += x; if (s.a >= 255) s.a -= 255;
        s.b += s.a; if (s.b > 254) s.b -= 255;
      })"},
    {"Rabin and Karp's hash", "affine", 97, 123, R"(
      long base = 31, modulus = 1000000007;
      long step(long h, char c) { return (h * base % modulus + (c - 'a' + 1)) % modulus; })"},
    {"a hash modulo a large prime", "affine", 0, 256,
     "uint64_t step(uint64_t h, uint8_t c) { return ((h << 8) + c) % 36028797018963913; }"},
    {"an IBAN check", "affine", 0, 36, R"(
      int step(int r, int v, bool unused) {
        if (v == 35) return 0;
        return v < 10 ? (r * 10 + v) % 97 : (r * 100 + v) % 97;
      })"},
    {"a masked generator", "affine", 0, 1, R"(
      uint64_t step(uint64_t s, int) { return (s * 0x5deece66d + 11) & ((1ull << 48) - 1); })"},
    {"a dial", "affine", 0, 2, R"(
      int notches = 24;
      int step(int at, bool up, bool down) {
        if (up) { if (++at == notches) at = 0; }
        else if (down) at = at == 0 ? notches - 1 : at - 1;
        return at;
      })"},
    {"Fibonacci numbers modulo a prime", "affine", 0, 9, R"(
      struct S { unsigned a = 0, b = 1; };
      S step(S s, unsigned x) { return {s.b, (s.a + s.b + x) % 998244353}; })"},
    {"the Internet checksum", "affine", 1, 65536, R"(
      uint32_t step(uint32_t sum, uint16_t word) {
        sum += word;
        return (sum & 0xffff) + (sum >> 16);
      })"},
    {"a day of the year", "affine", 0, 1, "int step(int day, int) { return day % 365 + 1; }"},
    {"a heading", "affine", -150, 150, R"(
      int step(int degrees, int turn) {
        degrees += turn;
        if (degrees > 180) degrees -= 360;
        if (degrees <= -180) degrees += 360;
        return degrees;
      })"},
    {"a heading, by remainder", "affine", 0, 150,
     "int step(int degrees, int turn) { return (degrees + turn + 180) % 360 - 180; }"},
    {"a hash that overflows", "overflows before the `%`", 0, 1,
     "uint32_t step(uint32_t h, uint8_t c) { return (h * 131 + c) % 1000000007; }"},
    {"events with a least gap", "branches on the old value", 0, 1,
     "long step(long last, long time) { return time - last >= 20 ? time : last; }"},
    {"a bucket that empties", "branches on the old value", 0, 1,
     "int step(int s, uint8_t x) { s += x; return s >= 1000 ? 0 : s; }"},

    {"a moving sum in a ring", "affine overwrite affine", -99, 99, R"(
      constexpr int N = 20;
      struct S { int buf[N]; int i; long sum; };
      void step(S& s, int x) { s.sum += x - s.buf[s.i]; s.buf[s.i] = x; s.i = (s.i + 1) % N; })"},
    {"a moving average of the valid rows", "finite overwrite affine", -1, 9, R"(
      struct S { float window[5]; unsigned head; float total; };
      void step(S& s, float x) {
        if (x < 0) return;
        s.total -= s.window[s.head];
        s.window[s.head] = x;
        s.total += s.window[s.head];
        if (++s.head >= 5) s.head = 0;
      })"},
    {"a ring with a free-running index", "affine overwrite affine", -99, 99, R"(
      struct S { short seen[8]; unsigned n; int sum; };
      void step(S& s, short x) { short& slot = s.seen[s.n++ & 7]; s.sum += x - slot; slot = x; })"},
    {"an echo", "finite affine", -1, 1, R"(
      struct S { float line[12]; int at; };
      void step(S& s, float x) { s.line[s.at] = x + 0.5f * s.line[s.at]; s.at = (s.at + 1) % 12; })"},
    {"a level with seasons", "affine", 0, 9, R"(
      struct S { double level, season[4]; uint8_t phase; };
      void step(S& s, double y) {
        s.level += 0.2 * (y - s.season[s.phase] - s.level);
        s.season[s.phase] += 0.1 * (y - s.level - s.season[s.phase]);
        s.phase = (s.phase + 1) & 3;
      })"},

    {"a histogram with maxima", "affine extremum", -2, 14, R"(
      struct S { int count[12]; int top[12]; };
      void step(S& s, int bin, int x) {
        s.count[bin]++;
        s.count[bin] += x > 3;
        if (x > s.top[bin]) s.top[bin] = x;
      })"},
    {"a side of the book, by reference", "extremum", 0, 2, R"(
      struct S { float bid, ask; };
      void step(S& s, bool buy, float price) {
        float& best = buy ? s.bid : s.ask;
        best = std::max(best, price);
      })"},
    {"a price that is only written when it changes", "overwrite affine", -1, 2, R"(
      struct S { double price; int changes; };
      void step(S& s, int cents, int lot) {
        if (lot < 0) return;
        const double price = lot == 0 ? cents * -0.0 : cents / 100.0;
        if (price != s.price) { s.price = price; ++s.changes; }
      })"},
    {"a key that is only written when it changes", "delay affine", 0, 3, R"(
      struct S { int key, run; };
      void step(S& s, int key) { if (key != s.key) { s.key = key; s.run = 0; } ++s.run; })"},
    {"a value that is added and taken away", "affine extremum", -99, 99, R"(
      struct S { int cash, best; };
      void step(S& s, int x) {
        const int wealth = s.cash + s.best + x;
        s.cash = wealth - s.best;
        s.best = std::max(s.best, s.cash);
      })"},
    {"a total that both branches add to", "affine extremum", -99, 99, R"(
      struct S { int total, peak; };
      void step(S& s, int x) {
        if (s.total > s.peak) { s.peak = s.total; s.total += x; ++s.total; }
        else s.total += 1 + x;
      })"},

    {"a window's minimum, searched for when its age runs out", "finite overwrite affine extremum",
     0, 9,
     R"(
      struct S { int ring[5], at, low, born, now; };
      void step(S& s, int x) {
        s.ring[s.at] = x;
        if (s.now == 0 || x <= s.low) {
          s.low = x, s.born = s.now;
        } else if (s.now - s.born > 4) {
          s.low = x, s.born = s.now;
          for (int age = 1; age < 5; ++age) {
            const int old = s.ring[(s.at + 5 - age) % 5];
            if (old < s.low) s.low = old, s.born = s.now - age;
          }
        }
        s.at = (s.at + 1) % 5, ++s.now;
      })"},
    {"a peak that is dropped when it is old, with no search", "branches on the old value", 0, 9, R"(
      struct S { int peak, born, now; };
      void step(S& s, int x) {
        if (x >= s.peak || s.now - s.born > 4) s.peak = x, s.born = s.now;
        ++s.now;
      })"},

    {"a continued fraction", "moebius", 1, 9,
     "double step(double tail, int term) { return 1 / (term + tail); }"},
    {"a resistor ladder", "moebius", 1, 1000, R"(
      float init() { return 50; }
      float step(float z, float series, float shunt) { return series + 1 / (1 / z + 1 / shunt); })"},
    {"a Kalman filter with gaps and restarts", "moebius affine", 0, 2, R"(
      double f = 0.98, h = 1.5, q = 1e-7;
      struct S { double x = 0, p = 1; };
      S step(S s, double z, float r, float luck) {
        if (luck < 0.002) return {z, 1};
        s.x *= f;
        s.p = f * s.p * f + q;
        if (luck < 0.5) return s;
        const double k = s.p * h / (h * h * s.p + r);
        return {s.x + k * (z - h * s.x), (1 - k * h) * s.p};
      })"},
    {"a variance in Joseph's form", "moebius", 0.5, 2, R"(
      float step(float p, float r) {
        p += 0.01;
        const double k = p / (p + r);
        return (1 - k) * p * (1 - k) + k * r * k;
      })"},
    {"recursive least squares", "moebius", -2, 2, R"(
      double lambda = 0.99;
      double init() { return 100; }
      double step(double p, double x) { return (p - p * x * x * p / (lambda + x * p * x)) / lambda; })"},
    {"Bayes's rule", "moebius", 0.49, 0.51, R"(
      double init() { return 0.5; }
      double step(double p, double a, double b) { return p * a / (p * a + (1 - p) * b); })"},
    {"Newton's square root", "divides by the old value", 0, 1,
     "double step(double s, double x) { return (s + x / s) / 2; }"},
});

TEST_CASE("an untidy operator gets its monoids, and they follow the loop") {
  check_trade(GENERATE(from_range(kTrades)));
}

TEST_CASE("a map over GF(2) may stand for more rows than its table of powers") {
  const Plan plan = plan_of("uint8_t step(uint8_t s, int) { return s >> 1 ^ (s & 1) * 0xb8; }");
  const Interpreter decode(std::get<Monoid>(plan.stages.front().method).decode);
  const Values state = {Value::of(std::uint8_t{77})};
  const auto after = [&](std::uint32_t rows) {
    const Values map = {Value::of(rows), Value::of(std::uint8_t{0})};
    return decode({{Role::Map, map}, {Role::State, state}});
  };
  // The register has the longest period that eight bits allow.
  CHECK(after(255 * 4001) == state);
  CHECK(after(255 * 4001 + 1) != state);
}

TEST_CASE("a state outside a machine's table fails the seam check") {
  Plan plan = plan_of("int step(int s, bool x) { return s == 2 ? 0 : s + x; }");
  REQUIRE(families_of(plan) == "finite");
  plan.op.init = {plan.op.graph->constant(Value::of(3))};
  CHECK(run_scan(plan, make_rows(plan.op, 40, [](auto...) { return 1; }), 4).alarms > 0);
}

}  // namespace
}  // namespace scanjit::test
