// No choice here changes a result.
#include "engine/codegen/lanes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "analysis/algebra/cost.hpp"
#include "analysis/facts/work.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::engine {
namespace {

using ir::Expr;
using ir::Op;
using ir::Tuple;

// Whether vector units lack the operation, so that it runs lane by lane or as a call.
bool is_scalar(Expr node, const std::unordered_set<Expr>& uniform) {
  switch (node->op) {
    case Op::Div:
    case Op::Rem: return ir::is_integer(node->type) && !uniform.contains(node[1]);
    case Op::Gcd:
    case Op::MulMod:
    case Op::Gf2Power:
    case Op::Fmod:
    case Op::Remainder:
    case Op::Ldexp: return true;
    default: return ir::is_transcendental(node->op);
  }
}

// How well what a pass does on each row suits vector lanes.
class LaneFit {
 public:
  explicit LaneFit(const Tuple& roots) : results_(roots.size()), operations_(operations_in(roots)) {
    const auto uniform = analysis::uniform_nodes(roots);
    for (const Expr node : ir::post_order(roots)) {
      if (node->is_constant() || node->op == Op::Array) continue;
      widest_ = std::max(widest_, ir::size_of(node->type));
      scalar_ |= is_scalar(node, uniform) && !uniform.contains(node);
    }
  }

  [[nodiscard]] bool vectorises() const { return !scalar_ && vectors() > 0; }
  [[nodiscard]] bool is_huge() const { return operations_ > 1000 || results_ > 64; }
  [[nodiscard]] std::string lanes() const {
    return fmt::format("lanes_in({}, {})", vectors(), widest_);
  }

 private:
  // A short step needs many vectors in flight to hide its latency. A long one would spill them,
  // and each is another copy of it to compile.
  [[nodiscard]] int vectors() const {
    if (is_huge()) return 0;
    if (scalar_ || operations_ > 64) return 1;
    return operations_ > 16 ? 2 : operations_ > 8 ? 4 : 8;
  }

  std::size_t results_;
  int operations_;
  int widest_ = 1;
  bool scalar_ = false;
};

template <class Indices>
void write_fields(Writer& out, std::string_view record, const Members& members,
                  const Indices& chosen) {
  std::vector<std::string> pointers;
  for (const int index : chosen)
    pointers.push_back(fmt::format("&{}::{}", record, members[index].name));
  out.line(fmt::format("using {}Fields = Fields<{}>;", record, fmt::join(pointers, ", ")));
}

// With one lane a record may as well stay whole, which is far less to compile.
void write_whole(Writer& out, std::string_view record) {
  out.line(fmt::format("using {0}Fields = Fields<static_cast<{0}*>(nullptr)>;", record));
}

}  // namespace

// In order of falling size, which keeps a table's arrays aligned.
void write_fields(Writer& out, std::string_view record, const Members& members) {
  std::vector<int> all(members.size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(all, {}, [&](int at) { return std::pair(-ir::size_of(members[at].type), at); });
  write_fields(out, record, members, all);
}

int operations_in(const Tuple& roots) {
  return static_cast<int>(std::ranges::count_if(ir::post_order(roots), [](Expr node) {
    return !node->operands.empty() && node->op != Op::Array;
  }));
}

bool is_huge(const Bound& bound) { return LaneFit(bound.row()).is_huge(); }

bool vectorises(const Tuple& roots) { return LaneFit(roots).vectorises(); }

void write_lanes(Writer& out, const Bound& bound, const Records& records) {
  const LaneFit fit(bound.row());
  if (fit.is_huge()) {
    write_whole(out, "State");
  } else {
    write_fields(out, "State", records.state);
  }
  write_fields(out, "Row", records.row);
  write_fields(out, "Output", records.output);
  out.line(fmt::format("static constexpr int kLanes = {};", fit.lanes()));
  out.line(fmt::format("static constexpr bool kVectorises = {};", fit.vectorises()));
}

void write_level_lanes(Writer& out, const Bound& bound, const Members& state,
                       const analysis::Monoid& monoid) {
  if (is_huge(bound)) {
    write_whole(out, "Map");
    write_whole(out, "State");
    return out.line("static constexpr int kLanes = 1;");
  }
  const auto [fields, variables, roots] = analysis::extension_of(monoid, bound.plan.op.step);
  write_fields(out, "Map", members_of("m", monoid.fields), fields);
  write_fields(out, "State", state, variables);
  out.line(fmt::format("static constexpr int kLanes = {};", LaneFit(roots).lanes()));
}

}  // namespace scanjit::engine
