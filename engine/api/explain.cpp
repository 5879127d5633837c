// An analysis as the text that `explain` prints.
#include "scanjit/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/frontend/frontend.hpp"
#include "engine/core/convert.hpp"

namespace scanjit {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kLabelWidth = 12;
constexpr std::size_t kRoom = 100 - kLabelWidth;
/// Without `maps`, these keep the summary and the maps to about a screen each.
constexpr std::size_t kMostNames = 20;
constexpr std::size_t kMostGroups = 10;
constexpr std::ptrdiff_t kMostMapLines = 40;

/// The space at which `text` breaks: after a comma if one is near, so a name stays with its type.
std::size_t line_end(std::string_view text) {
  if (text.size() <= kRoom) return text.size();
  const std::size_t comma = text.rfind(", ", kRoom - 1);
  if (comma >= kRoom / 2 && comma < kRoom) return comma + 1;
  return std::min({text.rfind(' ', kRoom), text.find(' ', kRoom), text.size()});
}

/// `text` beside its label, on as many lines as it needs. Nothing if there is no text.
std::string fact(std::string_view label, std::string_view text) {
  std::string lines;
  for (; !text.empty(); label = "") {
    const std::size_t end = line_end(text);
    lines += fmt::format("{:<{}} {}\n", label, kLabelWidth - 1, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

/// Whether `next` is the element of an array after `name`: x_3 after x_2, or P_1_0 after P_0_3.
bool follows(std::string name, std::string_view next) {
  for (std::string zeros;; zeros += "_0") {
    const std::size_t mark = name.find_last_not_of("0123456789");
    const std::string index = name.substr(mark + 1);
    if (index.empty() || index.size() > 9 || (mark < name.size() && name[mark] != '_'))
      return false;
    name.resize(mark + 1);
    if (next == fmt::format("{}{}{}", name, std::stoi(index) + 1, zeros)) return true;
    if (name.empty()) return false;
    name.pop_back();
  }
}

/// With each longer stretch of an array's elements, or of numbers, as `x_0 to x_7`.
std::string listed(const Words& items, bool whole) {
  Words parts;
  for (std::size_t first = 0, last = 0; first < items.size(); first = ++last) {
    if (parts.size() == kMostNames && !whole) {
      return fmt::format("{} and {} more", fmt::join(parts, ", "), items.size() - first);
    }
    while (last + 1 < items.size() && follows(items[last], items[last + 1])) ++last;
    if (last < first + 2) last = first;
    const std::string name = items[last].substr(items[last].find(' ') + 1);  // Without its type.
    parts.push_back(last == first ? items[first] : items[first] + " to " + name);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

template <class Fields>
std::string declarations(std::string_view label, const Fields& fields, bool whole) {
  Words items;
  for (const auto& field : fields) {
    items.push_back(fmt::format("{} {}", to_string(field.type), field.name));
    if constexpr (requires { field.default_value; }) {
      if (field.default_value) items.back() += " = " + to_string(*field.default_value);
    }
  }
  return fact(label, listed(items, whole));
}

std::string monoid(const Analysis& analysis) {
  if (analysis.parallel) return "found, so it can be a scan";
  const bool told_below = std::ranges::count(analysis.stages, analysis.reason, &Stage::summary) > 0;
  return told_below ? "none, since a stage has none" : "none: " + analysis.reason;
}

std::string strategy(const Analysis& analysis, const AnalysisFormat& format) {
  if (format.strategy != Strategy::Auto)
    return fmt::format("{}, as asked", to_string(format.strategy));
  if (analysis.large) return "auto: serial, since the state is large";
  const bool inexact = analysis.parallel && format.exact && analysis.rounds;
  return fmt::format("auto: {}speculative or serial, by each run's estimated cost{}",
                     analysis.parallel && !inexact ? "scan, " : "",
                     inexact ? "; a scan would not be exact" : "");
}

/// Stages of one family, level and summary. Delays are alike whatever their lengths.
struct LikeStages {
  const Stage* last = nullptr;
  Words numbers{};
  Words state{};
  bool summaries_differ = false;
};

std::vector<LikeStages> group_stages(const Analysis& analysis) {
  std::vector<LikeStages> groups;
  for (int number = 0; const Stage& stage : analysis.stages) {
    const auto found = std::ranges::find_if(groups, [&](const LikeStages& group) {
      return group.last->family == stage.family && group.last->level == stage.level &&
             (group.last->summary == stage.summary || stage.family == "delay");
    });
    LikeStages& group = found == groups.end() ? groups.emplace_back(LikeStages{&stage}) : *found;
    group.summaries_differ |= group.last->summary != stage.summary;
    group.last = &stage;
    group.numbers.push_back(std::to_string(++number));
    group.state.insert(group.state.end(), stage.state.begin(), stage.state.end());
  }
  return groups;
}

std::string stages(const Analysis& analysis, const AnalysisFormat& format) {
  std::string text;
  std::size_t shown = 0;
  std::size_t hidden = 0;
  for (const auto& [stage, numbers, state, summaries_differ] : group_stages(analysis)) {
    // The stages without a monoid are what a reader most often looks for.
    if (++shown > kMostGroups && !format.maps && stage->summary != analysis.reason) {
      hidden += numbers.size();
      continue;
    }
    const bool has_level = stage->level && analysis.stages.size() > 1;
    text += fact(fmt::format("Stage{} {}{}:", numbers.size() > 1 ? "s" : "", listed(numbers, false),
                             has_level ? fmt::format(", at level {}", *stage->level) : ""),
                 listed(state, format.maps));
    text += fact("  Family",
                 fmt::format("{}{}{}{}", stage->family, stage->summary.empty() ? "" : ": ",
                             summaries_differ ? fmt::format("stage {} ", numbers.back()) : "",
                             stage->summary));
  }
  if (hidden > 0) text += fmt::format("And {} more, which {} shows.\n", hidden, format.maps_option);
  return text;
}

/// An indented definition, under a comment on its part in the scan.
std::string definition(std::string_view purpose, std::string_view code) {
  std::string text = fmt::format("\n  // {}\n", purpose);
  while (!code.empty()) {
    const std::string_view line = code.substr(0, code.find('\n'));
    text += fmt::format("{}{}\n", line.empty() ? "" : "  ", line);
    code.remove_prefix(std::min(line.size() + 1, code.size()));
  }
  return text;
}

std::string maps(const Analysis& analysis, const AnalysisFormat& format) {
  std::string text;
  for (int number = 1; const Stage& stage : analysis.stages) {
    const std::string title = fmt::format("Map of stage {}:", number++);
    if (stage.map.empty()) continue;
    if (analysis.stages.size() > 1) text += '\n' + fact(title, listed(stage.state, format.maps));
    text +=
        definition("What any run of rows does to the state.", stage.map) +
        definition("One row, as a map.", stage.encode) +
        definition("Two neighbouring runs as one. It is associative, so runs can be done apart.",
                   stage.compose) +
        definition("The state after a run, from the state before it.", stage.decode);
  }
  const auto lines = std::ranges::count(text, '\n');
  if (format.maps || lines <= kMostMapLines) return text;
  return fmt::format("\nThe maps take {} lines; {} shows them.\n", lines, format.maps_option);
}

}  // namespace

std::optional<std::vector<std::string>> expression_names(std::string_view source) {
  return engine::guarded([&] { return analysis::expression_names(source); });
}

std::string to_string(const Analysis& analysis, const AnalysisFormat& format) {
  std::string text = declarations("Inputs", analysis.inputs, format.maps) +
                     declarations("Parameters", analysis.parameters, format.maps) +
                     declarations("State", analysis.state, format.maps) +
                     declarations("Outputs", analysis.outputs, format.maps) +
                     fact("Start", analysis.start) + fact("Monoid", monoid(analysis)) +
                     fact("Strategy", strategy(analysis, format)) +
                     fact("Rows", analysis.compacts ? "only those for which `keep` holds" : "");
  if (!analysis.stages.empty()) text += '\n' + stages(analysis, format) + maps(analysis, format);
  for (const auto* list : {&analysis.diagnostics, &analysis.advice}) {
    for (const Diagnostic& diagnostic : *list) text += fmt::format("\n{}\n", to_string(diagnostic));
  }
  return text;
}

}  // namespace scanjit
