// Configs in both syntaxes, and the places that their errors name.
#include "scanjit/config.hpp"

#include "tests/support/catch.hpp"

namespace scanjit {
namespace {

/// What is wrong with the config, or else with one of its operators.
std::string error_of(const std::string& text, const char* file = "c.toml") {
  try {
    for (const ConfigEntry& entry : parse_config(text, file)) {
      static_cast<void>(entry.compile(Engine()));
    }
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

constexpr const char* kToml = R"toml(
[operators.smooth]
source = "acc + k * (price - acc)"
start = "first"
set = { k = 0.25 }
bind = { price = "Close" }
type = { price = "float32" }
by = ["Ticker", "Venue"]
order-by = "Date"
final = true
final_state = "state.csv"
device = "cuda:1"

[operators.band]
source = "struct S { int low, high; }; S step(S s, int x) { return {s.low - x, s.high + x}; }"
start = -inf
axis = -1
reverse = true
strategy = "serial"
)toml";

constexpr const char* kJson = R"json({"operators": {
  "smooth": {"source": "acc + k * (price - acc)", "start": "first", "set": {"k": 0.25},
    "bind": {"price": "Close"}, "type": {"price": "float32"}, "by": ["Ticker", "Venue"],
    "order-by": "Date", "final": true, "final-state": "state.csv", "device": "cuda:1"},
  "band": {"source": "", "start": "-inf", "axis": -1, "reverse": true, "strategy": "serial"}}}
)json";

TEST_CASE("TOML and JSON give the same entries, in the file's order") {
  for (const auto& entries :
       {parse_config(kToml, "etc/c.toml"), parse_config(kJson, "etc/c.json")}) {
    REQUIRE(entries.size() == 2);
    const ConfigEntry& smooth = entries[0];
    CHECK(smooth.segments == Segmentation{.by = {"Ticker", "Venue"}, .order_by = "Date"});
    CHECK(smooth.mode == Mode::Final);
    CHECK(smooth.final_state == "etc/state.csv");
    CHECK(smooth.device == Device::cuda(1));
    CHECK(smooth.column_for("price") == "Close");
    CHECK(smooth.column_for("other") == "other");
    CHECK(std::get<Scalar>(smooth.parameters.at(0).value).as<double>() == 0.25);
    const Analysis analysis = smooth.compile(Engine()).analysis();
    CHECK(analysis.inputs.at(0).type == Type::Float32);
    CHECK(smooth.names_for(analysis.outputs) == std::vector<std::string>{"smooth"});

    const ConfigEntry& band = entries[1];
    CHECK(to_string(std::get<Scalar>(band.options.start)) == "-inf");
    CHECK(band.segments.axis == -1);
    CHECK(band.direction == Direction::Reverse);
    CHECK(band.options.strategy == Strategy::Serial);
    CHECK(band.names_for({{"low"}, {"high"}}) == std::vector<std::string>{"band_low", "band_high"});
  }
}

TEST_CASE("a bad key or value names its line and its entry") {
  const std::pair<std::string, std::string> cases[] = {
      {"strt = 1", "an entry has no key 'strt'; did you mean 'start'?"},
      {"file = 'a.cpp'", "give 'source' or 'file', not both"},
      {"start = '1,5'", "'start' takes \"first\", a number or a column, not the string \"1,5\""},
      {"nulls = 'drop'", "'nulls' takes nan, skip or hold, not the string \"drop\""},
      {"window = 0", "'window' takes a number above 0, or a duration such as \"30min\", not 0"},
      {"as.out = 'date'", "'out' takes time, duration or number, not the string \"date\""},
      {"as.sum = 'time'", "the operator has no output 'sum'; it has 'out'"},
      {"by = [1]", "'by' takes one or more strings, not a list"},
      {"length = 0", "'length' takes an integer from 1 to 9223372036854775807, not 0"},
      {"final = 1", "'final' takes true or false, not 1"},
      {"device = 'cuda:x'", "'device' takes auto, cpu, cuda or cuda:N, not the string \"cuda:x\""},
      {"set.gian = 2", "the operator has no parameter 'gian'; it has 'gain'"},
      {"set.gain = 2.5", "parameter 'gain': 2.5 does not fit in int32"},
      {"bind.y = 'a'", "the operator has no input 'y'; it has 'x'"},
      {"type.x = 'int8'",
       "the source declares 'x' as int32; only an expression can be given types"},
  };
  const std::string entry =
      "[operators.a]\nsource = 'int gain = 1; int step(int s, int x) { return s + gain * x; }'\n";
  CHECK(error_of(entry).empty());
  for (const auto& [line, message] : cases) {
    CHECK(error_of(entry + line) == "c.toml:3: error: entry 'a': " + message);
  }
}

TEST_CASE("an entry has its nulls, orders, start column and window") {
  const std::string head = "[operators.a]\nsource = 'acc + gap * (x - acc)'\n";
  const ConfigEntry entry =
      parse_config(head +
                       "nulls = 'hold'\nstart = 'x'\norder-by = ['day', 'id']\n"
                       "window = '30min'\non = 'time'\nmin_rows = 3",
                   "c.toml")
          .at(0);
  CHECK(entry.options.nulls == Nulls::Hold);
  CHECK(std::holds_alternative<FirstRow>(entry.options.start));
  CHECK(entry.options.start_column == "x");
  CHECK(entry.segments == Segmentation{.order_by = "day", .then_by = {"id"}});
  const std::vector<std::int64_t> times{0, 1};
  const Window window = entry.window_over(Column(times), "s").value();
  CHECK(window.width.as<int>() == 1800);
  CHECK(window.min_rows == 3);
  CHECK_THROWS_WITH(entry.window_over(Column(times)), test::contains("'time' holds numbers"));

  CHECK_FALSE(parse_config(head, "c.toml").at(0).window_over());
  CHECK_THAT(error_of(head + "window = '30min'"), test::contains("needs 'on'"));
  CHECK_THAT(error_of(head + "window = '1mo'\non = 't'"), test::contains("is not a duration"));
  CHECK_THAT(error_of(head + "min-rows = 2"), test::contains("'min-rows' needs 'window'"));
  CHECK_THAT(error_of(head + "runs = 'k'\norder-by = 't'"), test::contains("not with 'runs'"));
}

TEST_CASE("nested lists set an array") {
  const std::string entry =
      "[operators.a]\nsource = 'int k = 0, m[2][2] = {}; "
      "int step(int s, int x) { return m[s & 1][x & 1] + k; }'\n";
  const auto entries = parse_config(entry + "set.m = [[1, 2], [3, 4]]", "c.toml");
  const std::vector<int> x{1, 0, 1};
  std::vector<int> out(3);
  entries.at(0)
      .compile(Engine())
      .run({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .parameters = entries[0].parameters})
      .wait();
  CHECK(out == std::vector{2, 1, 4});
  CHECK_THAT(error_of(entry + "set.m = [1, 2]"), test::contains("(2, 2), but its list has (2,)"));
  CHECK_THAT(error_of(entry + "set.m = [[1, 2], [3]]"), test::contains("differ in length"));
  CHECK_THAT(error_of(entry + "set.k = [1, 2]"), test::contains("takes a number, not a list"));
}

TEST_CASE("an operator's error points into the config") {
  const std::string message = ": error: entry 'a': use of undeclared identifier 'y'";
  CHECK(first_line(error_of("[operators.a]\nsource = 'int step(int s) { return y; }'")) ==
        "c.toml:2:36" + message);
  CHECK(first_line(error_of("[operators.a]\r\nsource = '''\r\nint step(int s) {\r\n\r\n"
                            "  return y;\r\n}'''")) == "c.toml:5:10" + message);
  CHECK(first_line(error_of("{\"operators\": {\"a\":\n{\"source\": \"int step(int s) {\\n"
                            "return y; }\"}}}",
                            "c.json")) == "c.json:2:39" + message);
}

TEST_CASE("letters outside ASCII survive in every kind of TOML string") {
  const auto source_of = [](const std::string& value) {
    return parse_config("\uFEFF# \u00E9 \"\n[operators.'a']\nsource = " + value + " # \u00E9",
                        "c.toml")
        .at(0)
        .source;
  };
  CHECK(source_of("\"\u00E9\\\"#\u00E9\\\\\"") == "\u00E9\"#\u00E9\\");
  CHECK(source_of("'\u00E9\\'") == "\u00E9\\");
  CHECK(source_of("'''\u00E9\\\n\u00E9'''''") == "\u00E9\\\n\u00E9''");
  CHECK(source_of("\"\"\"a\\ \n  \u00E9\\\n\u3042\"\"\"\"") == "a\u00E9\u3042\"");
  CHECK(error_of("a = \"\"\"\\\u00E9\"\"\"").starts_with("c.toml:1: error: this is not TOML"));
}

TEST_CASE("a malformed config is refused with its line") {
  const auto starts = [](const std::string& text, const char* file, const std::string& expected) {
    CHECK(error_of(text, file).substr(0, expected.size()) == expected);
  };
  starts("", "c.toml", "c.toml:1: error: there are no entries");
  starts("\n[operators.a\n", "c.toml", "c.toml:2: error: this is not TOML");
  starts("\u00E9 = 1", "c.toml", "c.toml:1: error: this is not TOML");
  starts("\uFEEF", "c.TOML", "c.TOML:1: error: this is not TOML");
  starts("[[\n", "c.toml", "c.toml:1: error: this is not TOML");
  starts("a = [}", "c.toml", "c.toml:1: error: this is not TOML");
  starts("[operator.a]", "c.toml", "c.toml:1: error: a config has no key 'operator'");
  starts("[operators.a]", "c.toml", "c.toml:1: error: entry 'a': give the operator");
  starts("[operators.'../a']", "c.toml", "c.toml:1: error: entry '../a': a name is made of");
  starts("[operators.a]\nfile = 'no.cpp'", "c.toml", "c.toml:2: error: entry 'a': cannot read");
  starts("{\n\"operators\": {,}}", "c.json", "c.json:2: error: this is not JSON");
  starts("{\"a\": 1,\n\"a\": 2}", "c.json", "c.json:2: error: 'a' is given twice");
  starts(std::string(100'000, '['), "c.json", "c.json:1: error: values are nested too deeply");
  starts("", "c.yaml", "error: c.yaml: a config's name ends in .toml or .json");

  std::string dotted;
  for (int i = 0; i < 200'000; ++i) dotted += "a.";
  starts(dotted + "a = 1", "c.toml", "c.toml:1: error: this line is too long");
}

}  // namespace
}  // namespace scanjit
