// The keys of a config, and what each one sets.
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <limits>

#include "engine/config/origin.hpp"
#include "engine/config/value.hpp"
#include "engine/core/convert.hpp"
#include "scanjit/times.hpp"

namespace scanjit {
namespace config {
namespace {

namespace fs = std::filesystem;
using Entry = ConfigEntry;

constexpr std::size_t kLargestFile = 16 << 20;

/// Calls `refuse` with the reason if it cannot.
template <class Refuse>
std::string read_file(const fs::path& path, Refuse refuse) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string text;
  for (char block[1 << 12]; file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0;) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (text.size() > kLargestFile) refuse(fmt::format("{} is over 16 MiB", path.string()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    refuse(fmt::format("cannot read {}: {}", path.string(), cause));
  }
  return text;
}

void set_file(Entry& entry, const Value& value) {
  entry.options.file = value.path();
  entry.source = read_file(value.path(), [&](const std::string& why) { value.refuse(why); });
}

// Gives the value's shape.
std::vector<std::size_t> add_parameter(Entry& entry, const std::string& name, const Value& value) {
  if (value.node.kind != Node::Kind::List || value.node.children.empty()) {
    entry.parameters.push_back({name, value.number()});
    return {};
  }
  std::vector<std::size_t> shape;
  for (std::size_t i = 0; Node item : value.node.children) {
    item.key = value.node.key;
    const auto own =
        add_parameter(entry, fmt::format("{}_{}", name, i), {value.document, value.entry, item});
    if (i++ > 0 && own != shape)
      value.refuse(fmt::format("the lists in '{}' differ in length", item.key));
    shape = own;
  }
  shape.insert(shape.begin(), value.node.children.size());
  return shape;
}

void set_parameters(Entry& entry, const Value& value) {
  for (const Value& item : value.members()) {
    const auto shape = add_parameter(entry, item.node.key, item);
    if (!shape.empty()) entry.lists[item.node.key] = shape;
  }
}

void set_bindings(Entry& entry, const Value& value) {
  for (const Value& item : value.members()) entry.bindings[item.node.key] = item.text();
}

void set_types(Entry& entry, const Value& value) {
  for (const Value& item : value.members()) {
    const std::optional<Type> type = type_named(item.text());
    if (!type) item.expect("a type such as bool, int32, uint64, float32 or float64");
    entry.types[item.node.key] = *type;
  }
}

void set_start(Entry& entry, const Value& value) {
  entry.options.start = FirstRow{};
  if (value.is("first")) return;
  const bool named = value.node.kind == Node::Kind::Text && !value.text().empty() &&
                     value.text().find_first_of("+-.0123456789") != 0;
  if (named && !value.is("inf") && !value.is("nan")) {
    entry.options.start_column = value.text();
  } else {
    entry.options.start = value.number("\"first\", a number or a column");
  }
}

void set_nulls(Entry& entry, const Value& value) {
  const std::optional<Nulls> nulls = nulls_named(value.text());
  if (!nulls) value.expect("nan, skip or hold");
  entry.options.nulls = *nulls;
}

void set_window(Entry& entry, const Value& value) {
  constexpr std::string_view kExpected = "a number above 0, or a duration such as \"30min\"";
  if (value.node.kind != Node::Kind::Text) {
    const Scalar width = value.number(kExpected);
    if (width.type() == Type::Bool || !(width.as<double>() > 0)) value.expect(kExpected);
    entry.window = width;
    return;
  }
  try {
    ticks_in(value.text(), "s");
  } catch (const Error& error) {
    value.refuse(error.diagnostics().front().message);
  }
  entry.window = value.text();
}

void set_meanings(Entry& entry, const Value& value) {
  for (const Value& item : value.members()) {
    using enum Entry::Meaning;
    if (!item.is("number") && !item.is("time") && !item.is("duration"))
      item.expect("time, duration or number");
    entry.meanings[item.node.key] = item.is("time")       ? Time
                                    : item.is("duration") ? Duration
                                                          : Number;
  }
}

void set_strategy(Entry& entry, const Value& value) {
  for (const Strategy strategy :
       {Strategy::Auto, Strategy::Scan, Strategy::Speculative, Strategy::Serial}) {
    entry.options.strategy = strategy;
    if (value.is(to_string(strategy))) return;
  }
  value.expect("auto, scan, speculative or serial");
}

void set_device(Entry& entry, const Value& value) {
  if (value.is("auto")) return;
  const std::string& text = value.text();
  int ordinal = 0;
  std::from_chars(text.data() + (text.find(':') + 1), text.data() + text.size(), ordinal);
  entry.device = text == "cpu" ? Device::cpu() : Device::cuda(std::max(ordinal, 0));
  if (text != "cuda" && text != to_string(*entry.device)) value.expect("auto, cpu, cuda or cuda:N");
}

template <Mode kMode>
void set_mode(Entry& entry, const Value& value) {
  if (!value.flag()) return;
  if (entry.mode != Mode::Inclusive) value.refuse("'exclusive' and 'final' exclude each other");
  entry.mode = kMode;
}

void set_direction(Entry& entry, const Value& value) {
  entry.direction = value.flag() ? Direction::Reverse : Direction::Forward;
}

struct Key {
  std::string_view name;
  std::string_view choice;  ///< Keys with the same one exclude each other.
  void (*set)(Entry&, const Value&);
};

constexpr std::int64_t kLongest = std::numeric_limits<std::int64_t>::max();

// clang-format off
constexpr Key kKeys[] = {
    {"source",        "operator",      [](Entry& e, const Value& v) { e.source = v.text(); }},
    {"file",          "operator",      set_file},
    {"set",           "set",           set_parameters},
    {"bind",          "bind",          set_bindings},
    {"type",          "type",          set_types},
    {"start",         "start",         set_start},
    {"by",            "segments",      [](Entry& e, const Value& v) { e.segments.by = v.texts(); }},
    {"order-by",      "order",         [](Entry& e, const Value& v) { e.segments.set_order(v.texts()); }},
    {"runs",          "segments",      [](Entry& e, const Value& v) { e.segments.runs = v.text(); }},
    {"heads",         "segments",      [](Entry& e, const Value& v) { e.segments.heads = v.text(); }},
    {"offsets",       "segments",      [](Entry& e, const Value& v) { e.segments.offsets = v.path(); }},
    {"length",        "segments",      [](Entry& e, const Value& v) { e.segments.length = v.integer(1, kLongest); }},
    {"axis",          "axis",          [](Entry& e, const Value& v) { e.segments.axis = v.integer(-64, 63); }},
    {"exclusive",     "exclusive",     set_mode<Mode::Exclusive>},
    {"final",         "final",         set_mode<Mode::Final>},
    {"reverse",       "reverse",       set_direction},
    {"initial-state", "initial-state", [](Entry& e, const Value& v) { e.initial_state = v.path(); }},
    {"final-state",   "final-state",   [](Entry& e, const Value& v) { e.final_state = v.path(); }},
    {"device",        "device",        set_device},
    {"threads",       "threads",       [](Entry& e, const Value& v) { e.threads = v.integer(0, 4096); }},
    {"exact",         "exact",         [](Entry& e, const Value& v) { e.options.exact = v.flag(); }},
    {"relaxed",       "relaxed",       [](Entry& e, const Value& v) { e.options.relaxed = v.flag(); }},
    {"strategy",      "strategy",      set_strategy},
    {"stats",         "stats",         [](Entry& e, const Value& v) { e.stats = v.flag(); }},
    {"nulls",         "nulls",         set_nulls},
    {"window",        "window",        set_window},
    {"on",            "on",            [](Entry& e, const Value& v) { e.on = v.text(); }},
    {"min-rows",      "min-rows",      [](Entry& e, const Value& v) { e.min_rows = v.integer(1, kLongest); }},
    {"as",            "as",            set_meanings},
};
// clang-format on

const Key& key_of(const Value& value) {
  std::string name = value.node.key;
  std::ranges::replace(name, '_', '-');
  std::vector<std::string> known;
  for (const Key& key : kKeys) {
    if (key.name == name) return key;
    known.emplace_back(key.name);
  }
  value.refuse(fmt::format("an entry has no key '{}'; {}", value.node.key,
                           alternatives(value.node.key, known)));
}

bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z'); };
  const auto is_part = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); };
  return !name.empty() && is_letter(name.front()) && std::ranges::all_of(name, is_part);
}

Entry read_entry(const std::shared_ptr<const Document>& document, const Node& table) {
  const Value whole{*document, table.key, table};
  if (!is_identifier(table.key)) {
    whole.refuse("a name is made of letters, digits and '_', and does not start with a digit");
  }
  Entry entry{.name = table.key,
              .options = {.file = document->file},
              .origin = std::make_shared<Entry::Origin>(Entry::Origin{document, table})};
  std::map<std::string_view, std::string> chosen;
  for (const Value& value : whole.members()) {
    const Key& key = key_of(value);
    if (const auto [earlier, fresh] = chosen.emplace(key.choice, value.node.key); !fresh) {
      value.refuse(fmt::format("give '{}' or '{}', not both", earlier->second, value.node.key));
    }
    key.set(entry, value);
  }
  if (!chosen.contains("operator")) whole.refuse("give the operator, as 'source' or as 'file'");
  if (chosen.contains("order") && chosen.contains("segments") && entry.segments.by.empty()) {
    whole.refuse(
        fmt::format("'order-by' goes with 'by' or alone, not with '{}'", chosen["segments"]));
  }
  for (const std::string_view key : {"on", "min-rows"}) {
    if (chosen.contains(key) && !entry.window)
      whole.refuse(fmt::format("'{}' needs 'window'", key));
  }
  if (entry.window && std::holds_alternative<std::string>(*entry.window) && !entry.on) {
    whole.refuse("a 'window' that is a duration needs 'on', the column of times");
  }
  return entry;
}

std::vector<Entry> read_entries(const std::shared_ptr<const Document>& document) {
  std::string extension = fs::path(document->file).extension();
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c;
  if (extension != ".toml" && extension != ".json") {
    engine::refuse("config", "{}: a config's name ends in .toml or .json", document->file);
  }
  if (const std::size_t zero = document->text.find('\0'); zero != std::string::npos) {
    document->refuse(zero, "this file is binary or UTF-16; save it as UTF-8");
  }
  const Node root = extension == ".toml" ? parse_toml(*document) : parse_json(*document);
  std::vector<Entry> entries;
  for (const Node& section : root.children) {
    if (root.kind != Node::Kind::Table) break;
    if (section.key != "operators") {
      document->refuse(section.begin,
                       fmt::format("a config has no key '{}'; it has 'operators'", section.key));
    }
    if (section.kind != Node::Kind::Table) break;
    for (const Node& table : section.children) entries.push_back(read_entry(document, table));
  }
  if (entries.empty()) {
    document->refuse(0, "there are no entries; each is a table named operators.NAME");
  }
  return entries;
}

}  // namespace
}  // namespace config

std::vector<ConfigEntry> parse_config(std::string_view text, const std::filesystem::path& file) {
  return engine::guarded([&] {
    return config::read_entries(
        std::make_shared<config::Document>(config::Document{file, std::string(text)}));
  });
}

std::vector<ConfigEntry> load_config(const std::filesystem::path& file) {
  const auto refuse = [](const std::string& why) { engine::refuse("config", "{}", why); };
  return engine::guarded([&] { return parse_config(config::read_file(file, refuse), file); });
}

}  // namespace scanjit
