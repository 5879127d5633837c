// Durations in words, as ticks.
#include "scanjit/times.hpp"

#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

TEST_CASE("a duration is counted in a column's ticks, of which a part counts as one") {
  CHECK(ticks_in("30min", "s") == 1800);
  CHECK(ticks_in(" 1h 30m", "ms") == 5'400'000);
  CHECK(ticks_in("1.5 days", "h") == 36);
  CHECK(ticks_in("36h", "D") == 2);
  CHECK(ticks_in("0.1us", "ns") == 100);
}

TEST_CASE("what is no duration is refused") {
  for (const char* text : {"", "30", "min", "1mo", "-1s", "1s,", "99999999999999999999s"})
    CHECK_THROWS_WITH(ticks_in(text, "s"), contains("not a duration"));
  CHECK_THROWS_WITH(ticks_in("300000 days", "ns"), contains("too long"));
  CHECK_THROWS_WITH(ticks_in("1d", "M"), contains("cannot be counted"));
}

}  // namespace
}  // namespace scanjit::test
