// Every function names its results before it overwrites anything that they were computed from.
#include "engine/codegen/in_place.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/facts/stores.hpp"
#include "analysis/ir/traverse.hpp"
#include "engine/codegen/branches.hpp"
#include "templates/common/types.hpp"

namespace scanjit::engine {
namespace {

using analysis::StateArray;
using ir::Expr;
using ir::Role;
using ir::Tuple;

class InPlaceWriter {
 public:
  InPlaceWriter(Writer& out, const Bound& bound, const Surroundings& around)
      : out_(out), bound_(bound), around_(around), op_(bound.plan.op), step_(bound.in_place) {
    for (const auto& member : around.records.state) places_.push_back("s." + member.name);
    for (const StateArray& array : step_.arrays) {
      for (std::size_t at = 0; const int variable : array.variables)
        places_[variable] = fmt::format("a.{}[{}]", name_of(array), at++);
    }
  }

  void write(bool converts) {
    write_records();
    write_assignment("reset", bound_.initial);
    if (op_.first) write_assignment("start", bound_.start);
    write_step();
    write_outputs("emit", /*per_segment=*/false);
    write_outputs("conclude", /*per_segment=*/true);
    if (!converts) return;
    write_copy("load(Scalars& s, Arrays& a, const State& state)", "{0} = state.{1};");
    write_copy("save(const Scalars& s, const Arrays& a, State& state)", "state.{1} = {0};");
  }

 private:
  // One function's values, each of which can be asked for once it has been computed.
  class Values {
   public:
    Values(const InPlaceWriter& writer, const Tuple& roots)
        : out_(writer.out_),
          roots_(writer.around_.functions.lower(roots, /*in_place=*/true)),
          printer_(roots_, ir::Dialect::Portable, writer.namer()) {
      for (std::size_t i = 0; i < roots.size(); ++i) lowered_[roots[i]] = roots_[i];
      writer.around_.functions.name_tables(printer_);
      for (const StateArray& array : writer.step_.arrays) {
        for (const Role role : {Role::State, Role::After})
          printer_.define(array.in_role(writer.op_, role), "a." + writer.name_of(array));
      }
      // Two branches often share a subscript, which would keep it out of both.
      for (const Expr node : post_order(roots_)) {
        if (node->op != ir::Op::Index || !writer.is_simple(node[1]) ||
            std::ranges::count(roots_, node[1]) > 0) {
          continue;
        }
        const ir::Printed index = ir::print(Tuple{node[1]}, ir::Dialect::Portable, writer.namer());
        if (index.statements.empty()) printer_.define(node[1], "(" + index.results[0] + ")");
      }
    }

    // Also names what other roots share with these, so that it stays out of their branches.
    void compute(Tuple some) {
      for (Expr& root : some) root = lowered_.at(root);
      const Tuple reached = post_order(some, [&](Expr node) { return is_final(node); });
      std::unordered_set<Expr> unnamed(reached.begin(), reached.end());
      const std::unordered_set<Expr> own = unnamed;
      Tuple wanted;
      post_order(roots_, [&](Expr node) {
        if (unnamed.erase(node) > 0) wanted.push_back(node);
        return own.contains(node) || is_final(node);
      });
      const std::vector<std::string> codes =
          write_with_branches(out_, printer_, wanted, Skipping::Any);
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (wanted[i]->op == ir::Op::Array) continue;
        const std::string name = printer_.new_name();
        out_.line(fmt::format("const {} {} = {};", ir::spelling(wanted[i]->type), name, codes[i]));
        printer_.define(wanted[i], name);
      }
    }

    std::string operator[](Expr root) {
      return printer_.print(Tuple{lowered_.at(root)}).results[0];
    }

   private:
    [[nodiscard]] bool is_final(Expr node) const {
      return node->is_constant() || (!node->operands.empty() && printer_.has_printed(node));
    }

    Writer& out_;
    Tuple roots_;
    ir::Printer printer_;
    std::unordered_map<Expr, Expr> lowered_;
  };

  [[nodiscard]] ir::Namer namer() const {
    return [this](ir::Variable each) {
      const bool is_state = each.role == Role::State || each.role == Role::After;
      return is_state ? places_[each.index] : around_.functions.name(each);
    };
  }

  // A few operations on values that stay as they are until the row's end.
  [[nodiscard]] bool is_simple(Expr value) const {
    constexpr std::size_t kMostNodes = 8;
    const Tuple nodes = post_order(Tuple{value});
    return !value->operands.empty() && nodes.size() <= kMostNodes &&
           std::ranges::none_of(nodes, [&](Expr node) {
             return node->op == ir::Op::Array || node->is(Role::After) ||
                    (node->is(Role::State) && !step_.scalars[node->variable.index]);
           });
  }

  [[nodiscard]] const std::string& name_of(const StateArray& array) const {
    return around_.records.state[array.variables[0]].name;
  }

  void function(std::string_view name, std::string_view state, const std::function<void()>& body) {
    out_.block(fmt::format("static void {}({}, const Row& row, const Uniforms& u)", name, state),
               body);
  }

  void write_records() {
    Members scalars;
    for (std::size_t i = 0; i < op_.state.size(); ++i) {
      if (step_.scalars[i]) scalars.push_back(around_.records.state[i]);
    }
    out_.record("Scalars", scalars);
    const auto members = [&] {
      for (const StateArray& array : step_.arrays) {
        out_.line(fmt::format("{} {}[{}];", ir::spelling(op_.state[array.variables[0]].type),
                              name_of(array), array.variables.size()));
      }
    };
    out_.block("struct Arrays", members, ";");
  }

  void write_fill(const StateArray& array, std::size_t begin, std::size_t end,
                  const std::string& value) {
    out_.line(end - begin == 1 ? fmt::format("{} = {};", places_[array.variables[begin]], value)
                               : fmt::format("for (int i = {}; i < {}; ++i) a.{}[i] = {};", begin,
                                             end, name_of(array), value));
  }

  void write_scalars(Values& values, const Tuple& state) {
    for (std::size_t i = 0; i < state.size(); ++i) {
      if (step_.scalars[i]) out_.line(fmt::format("{} = {};", places_[i], values[state[i]]));
    }
  }

  // Of a state that does not depend on the old one.
  void write_assignment(std::string_view name, const Tuple& state) {
    function(name, "Scalars& s, Arrays& a", [&] {
      Values values(*this, state);
      values.compute(state);
      write_scalars(values, state);
      for (const StateArray& array : step_.arrays) {
        const auto value = [&](std::size_t at) { return state[array.variables[at]]; };
        for (std::size_t begin = 0, end = 1; begin < array.variables.size(); begin = end++) {
          while (end < array.variables.size() && value(end) == value(begin)) ++end;
          write_fill(array, begin, end, values[value(begin)]);
        }
      }
    });
  }

  void write_stores(Values& values, const StateArray& array) {
    if (array.fills) {
      out_.block(fmt::format("if ({})", values[array.fills]),
                 [&] { write_fill(array, 0, array.variables.size(), values[array.filler]); });
    }
    for (const auto& [index, value] : array.stores)
      out_.line(
          fmt::format("op::at(a.{}, {}) = {};", name_of(array), values[index], values[value]));
  }

  void write_step() {
    function("step", "Scalars& s, Arrays& a", [&] {
      const Tuple roots = step_.roots();
      Values values(*this, roots);
      for (auto array = step_.arrays.begin(); array != step_.arrays.end(); ++array) {
        if (!array->is_read_again) continue;
        // Results that are computed together can share their branches.
        Tuple ready = roots;
        std::erase_if(ready, [&](Expr root) {
          return analysis::reads_new({root}, {array, step_.arrays.end()});
        });
        values.compute(ready);
        write_stores(values, *array);
      }
      values.compute(roots);
      for (const StateArray& array : step_.arrays) {
        if (!array.is_read_again) write_stores(values, array);
      }
      write_scalars(values, step_.scalars);
    });
  }

  void write_outputs(std::string_view name, bool per_segment) {
    std::vector<std::string> members;
    Tuple roots;
    for (std::size_t i = 0; const auto& member : around_.records.output) {
      const bool is_kept = i == bound_.outputs.size();
      if (per_segment == (!is_kept && bound_.outputs[i].slot.is_per_segment())) {
        members.push_back(member.name);
        roots.push_back(is_kept ? op_.keep : bound_.emit_in_place[i]);
      }
      ++i;
    }
    function(name, "Output& output, const Scalars& s, const Arrays& a", [&] {
      Values values(*this, roots);
      values.compute(roots);
      for (std::size_t i = 0; i < roots.size(); ++i)
        out_.line(fmt::format("output.{} = {};", members[i], values[roots[i]]));
    });
  }

  void write_copy(std::string_view signature, std::string_view pattern) {
    out_.block(fmt::format("static void {}", signature), [&] {
      for (std::size_t i = 0; const auto& member : around_.records.state)
        out_.line(fmt::format(fmt::runtime(pattern), places_[i++], member.name));
    });
  }

  Writer& out_;
  const Bound& bound_;
  const Surroundings& around_;
  const analysis::Operator& op_;
  const analysis::InPlaceStep& step_;
  std::vector<std::string> places_;  // Of each variable of the state.
};

}  // namespace

void write_in_place(Writer& out, const Bound& bound, const Surroundings& around, bool converts) {
  out.block("struct InPlace", [&] { InPlaceWriter(out, bound, around).write(converts); }, ";");
}

int array_bytes(const Bound& bound) {
  int words = 0;
  for (const StateArray& array : bound.in_place.arrays) {
    const int each = ir::size_of(bound.plan.op.state[array.variables[0]].type);
    words += kernel::divide_up(static_cast<int>(array.variables.size()) * each, 8);
  }
  return words == 0 ? 0 : 8 * (words | 1);
}

}  // namespace scanjit::engine
