// Stages that read each other have to be one family's, unless one is just the row before.
#include "analysis/transforms/window_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "analysis/algebra/doubt.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/families/families.hpp"
#include "analysis/families/moments.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/levels.hpp"
#include "analysis/plan/order.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMostMerged = 8;

// A variable that the step sets from the row alone, if no delay is longer than that.
bool is_last_row(const Plan& plan, const Stage& stage) {
  return plan.history == 1 && std::holds_alternative<Delay>(stage.method) &&
         plan.op.step[stage.variables.front()]->reads.none();
}

// The stages that are carried, in sets that do not read each other.
std::vector<std::vector<const Stage*>> separate(const Plan& plan) {
  const StageReads reads = stages_read(plan);
  const auto is_carried = [&](std::size_t stage) {
    return !std::holds_alternative<Unread>(plan.stages[stage].method) &&
           !is_last_row(plan, plan.stages[stage]);
  };
  std::vector<std::size_t> set_of(reads.size());
  std::iota(set_of.begin(), set_of.end(), 0);
  for (std::size_t stage = 0; stage < reads.size(); ++stage) {
    for (const std::size_t read : reads[stage]) {
      if (is_carried(stage) && is_carried(read))
        std::ranges::replace(set_of, std::size_t{set_of[read]}, std::size_t{set_of[stage]});
    }
  }
  std::map<std::size_t, std::vector<const Stage*>> sets;
  for (std::size_t stage = 0; stage < reads.size(); ++stage) {
    if (is_carried(stage)) sets[set_of[stage]].push_back(&plan.stages[stage]);
  }
  std::vector<std::vector<const Stage*>> listed;
  listed.reserve(sets.size());
  for (auto& [root, stages] : sets) listed.push_back(std::move(stages));
  return listed;
}

Match match_together(const Component& component, const std::vector<const Stage*>& stages,
                     bool shallow) {
  if (stages.size() == 1)
    return stages[0]->monoid() != nullptr ? *stages[0]->monoid() : match_family(component);
  Match match = component.size() <= kMostMerged ? match_union(component) : Decline{};
  if (std::holds_alternative<Decline>(match)) match = match_moments(component, shallow);
  if (std::holds_alternative<Monoid>(match)) return match;
  return Decline{fmt::format("the stages of {} read each other, and no one map was found for them",
                             component.names())};
}

// A row's map then needs the row before it. So a map keeps its first row as it is, until another
// map comes before it, and also what its last row leaves to the next.
class Recaller {
 public:
  Recaller(const Plan& plan, WindowMap inner)
      : op_(plan.op), inner_(std::move(inner)), monoid_(inner_.monoid) {
    for (std::size_t i = 0; i < monoid_.fields.size(); ++i) {
      own_.inner.push_back(field(Role::Map, i));
      later_.inner.push_back(field(Role::Then, i));
      monoid_.encode[i] = constant_like(monoid_.encode[i], 0);
    }
    for (const Stage& stage : plan.stages) {
      for (const int variable : stage.variables) {
        if (!std::holds_alternative<Unread>(stage.method)) carried_.push_back(variable);
        if (is_last_row(plan, stage)) delays_.push_back(variable);
      }
    }
  }

  WindowMap lift() && {
    for (Fields* side : {&own_, &later_})
      *side = {side->inner, Tuple(op_.columns.size()), Tuple(op_.state.size())};
    Tuple kept;
    for (const int column : variables_read(op_.step, Role::Column)) {
      const auto& [name, type] = op_.columns[column];
      std::tie(own_.row[column], later_.row[column]) =
          add(name, op_.graph->variable(Role::Column, column, type));
      kept.push_back(own_.row[column]);
    }
    for (const int variable : delays_) {
      std::tie(own_.last[variable], later_.last[variable]) =
          add(op_.state[variable].name, op_.step[variable]);
      kept.push_back(later_.last[variable]);
    }
    const Expr no = op_.graph->constant(Value::of(false));
    const auto [more, later_more] = add("more", no);

    const Tuple between = substitute(substitute(inner_.monoid.encode, Role::Column, later_.row),
                                     Role::State, own_.last);
    const Tuple left = select_each(more, compose(own_.inner, between), between);
    monoid_.compose = select_each(later_more, compose(left, later_.inner), left);
    monoid_.compose.insert(monoid_.compose.end(), kept.begin(), kept.end());
    monoid_.compose.push_back(~no);

    const Tuple stepped = substitute(op_.step, Role::Column, own_.row);
    const Tuple rest = substitute(inner_.monoid.decode, Role::State, stepped);
    for (const int variable : carried_) {
      const Expr last = own_.last[variable];
      monoid_.decode[variable] = last ? last : select(more, rest[variable], stepped[variable]);
    }
    return {std::move(monoid_),
            more & substitute(Tuple{inner_.doubt}, Role::State, stepped).front()};
  }

 private:
  struct Fields {
    Tuple inner{};
    Tuple row{};   // By column.
    Tuple last{};  // By variable.
  };

  [[nodiscard]] Expr field(Role role, std::size_t index) const {
    return op_.graph->variable(role, static_cast<int>(index), monoid_.fields[index].type);
  }

  std::pair<Expr, Expr> add(const std::string& name, Expr of_row) {
    const int index = add_field(monoid_, name, of_row->type);
    monoid_.encode.push_back(of_row);
    return {field(Role::Map, index), field(Role::Then, index)};
  }

  [[nodiscard]] Tuple compose(const Tuple& first, const Tuple& then) const {
    return substitute(inner_.monoid.compose, [&](Expr node) {
      return node->is(Role::Map)    ? first[node->variable.index]
             : node->is(Role::Then) ? then[node->variable.index]
                                    : Expr();
    });
  }

  const Operator& op_;
  WindowMap inner_;
  Monoid monoid_;
  Fields own_;
  Fields later_;
  std::vector<int> carried_;
  std::vector<int> delays_;
};

}  // namespace

std::variant<WindowMap, Decline> window_map(const Plan& plan, bool shallow) {
  if (const Decline* obstacle = plan.obstacle()) return *obstacle;
  const Operator& op = plan.op;
  std::vector<Stage> stages;
  for (const std::vector<const Stage*>& set : separate(plan)) {
    Stage& stage = stages.emplace_back();
    for (const Stage* part : set)
      std::ranges::copy(part->variables, std::back_inserter(stage.variables));
    std::ranges::sort(stage.variables);
    const Component component(op, stage.variables);
    Match match = match_together(component, set, shallow);
    if (auto* monoid = std::get_if<Monoid>(&match))
      match = with_doubt(component, std::move(*monoid), shallow);
    if (auto* decline = std::get_if<Decline>(&match)) return std::move(*decline);
    stage.method = std::get<Monoid>(std::move(match));
  }

  Level level;
  for (const Stage& stage : stages) level.stages.push_back(&stage);
  WindowMap map{level.product(), op.graph->constant(Value::of(false))};
  Tuple whole;
  for (const Field& field : op.state)
    whole.push_back(op.graph->variable(Role::State, static_cast<int>(whole.size()), field.type));
  auto decoded = map.monoid.decode.begin();
  for (const Stage& stage : stages) {
    for (const int variable : stage.variables) whole[variable] = *decoded++;
    map.doubt = map.doubt | *decoded++;
    if (stage.rounds()) map.monoid.fidelity = Monoid::Fidelity::Rounded;
  }
  map.monoid.decode = std::move(whole);
  const auto recalls = [&](const Stage& stage) { return is_last_row(plan, stage); };
  return std::ranges::any_of(plan.stages, recalls) ? Recaller(plan, std::move(map)).lift() : map;
}

}  // namespace scanjit::analysis
