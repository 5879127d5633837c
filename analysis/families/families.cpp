// The list of families. A new family is a file of its own and a line here.
#include "analysis/families/families.hpp"

#include <algorithm>
#include <array>

#include "analysis/algebra/blame.hpp"
#include "analysis/facts/arrays.hpp"
#include "analysis/facts/normal_form.hpp"
#include "analysis/families/best_record.hpp"
#include "analysis/families/bitwise.hpp"
#include "analysis/families/cached.hpp"
#include "analysis/families/change.hpp"
#include "analysis/families/clamp.hpp"
#include "analysis/families/extremum.hpp"
#include "analysis/families/finite.hpp"
#include "analysis/families/gcd.hpp"
#include "analysis/families/gf2.hpp"
#include "analysis/families/log_sum.hpp"
#include "analysis/families/modular.hpp"
#include "analysis/families/moebius.hpp"
#include "analysis/families/overwrite.hpp"
#include "analysis/families/projective.hpp"
#include "analysis/families/ranking.hpp"
#include "analysis/families/real_affine.hpp"
#include "analysis/families/riccati.hpp"
#include "analysis/families/tropical.hpp"
#include "analysis/families/wrapping_affine.hpp"

namespace scanjit::analysis {
namespace {

// Where two families fit a step, the one with the cheaper map comes first.
constexpr std::array kFamilies = {
    match_overwrite,        //
    match_extremum,         //
    match_best_record,      //
    match_tropical,         //
    match_clamp,            //
    match_real_affine,      //
    match_wrapping_affine,  //
    match_bitwise,          //
    match_gcd,              //
    match_log_sum,          //
    match_ranking,          //
    match_change,           //
    match_gf2,              //
    match_finite,           //
    match_modular,          //
    match_moebius,          //
    match_projective,       //
    match_riccati,          //
    match_large_machine,    //
};

constexpr std::array kFamiliesOfUnions = {match_tropical, match_real_affine, match_wrapping_affine,
                                          match_bitwise,  match_finite,      match_modular};

// No family is for variables of unlike types, and something in the step has to convert them.
Decline blame_conversion(const Component& component) {
  const ir::Tuple& nodes = component.dependents();
  const auto conversion = std::ranges::find_if(nodes, [&](ir::Expr node) {
    return std::ranges::any_of(node->operands, [&](ir::Expr operand) {
      return component.is_dependent(operand) && operand->type != node->type;
    });
  });
  if (nodes.empty()) return {};
  return blame(component, conversion == nodes.end() ? nodes.back() : *conversion);
}

Match match_among(const auto& families, const Component& component) {
  const Component normal = normal_form(without_arrays(component));
  Decline first;
  for (const auto family : families) {
    Match match = family(normal);
    if (std::holds_alternative<Monoid>(match)) return match;
    const auto& decline = std::get<Decline>(match);
    if (first.reason.empty() || (decline.recognised && !first.recognised)) first = decline;
  }
  return first.reason.empty() ? blame_conversion(component) : first;
}

}  // namespace

Match match_union(const Component& component) { return match_among(kFamiliesOfUnions, component); }

Match match_family(const Component& component) {
  Match match = match_among(kFamilies, component);
  if (std::holds_alternative<Monoid>(match)) return match;
  for (const Component& uncached : without_cache(component)) {
    Match other = match_among(kFamilies, uncached);
    if (auto* monoid = std::get_if<Monoid>(&other); monoid != nullptr && !monoid->rounds()) {
      monoid->fidelity = Monoid::Fidelity::Checked;
      monoid->shortcut.clear();
      monoid->memory = 0;
      monoid->domain = Monoid::Domain::Unknown;
      return other;
    }
  }
  return match;
}

}  // namespace scanjit::analysis
