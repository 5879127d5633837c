// Writes the functions of `struct Operator`, and knows what each variable is called in them.
#pragma once

#include "analysis/ir/print.hpp"
#include "engine/codegen/layout.hpp"
#include "engine/codegen/uniforms.hpp"
#include "engine/codegen/writer.hpp"

namespace scanjit::engine {

class Functions {
 public:
  Functions(Writer& out, const Bound& bound, const Variant& variant);

  /// The members of the generated records, in the order of their variables.
  Members state;
  Members row;  ///< The inputs, and then the derived columns.
  Members output;
  Members map;  ///< Of the level being written.
  Members magnitudes;
  Members adjoint;  ///< Of the function being written.

  [[nodiscard]] std::string name(ir::Variable variable) const;
  /// `values` as the device should compute them, with what is uniform left to the host.
  ir::Tuple lower(const ir::Tuple& values, bool in_place = false);
  /// For a printer of what has been lowered.
  void name_tables(ir::Printer& printer) const;

  /// These take the uniforms after their `parameters`. They give a record, give a scalar, or
  /// assign to some `targets`.
  void record(std::string_view type, std::string_view name, std::string_view parameters,
              const Members& members, const ir::Tuple& values);
  /// For one that a GPU's kernel calls in many places, and on few of its rows.
  void shared_record(std::string_view type, std::string_view name, std::string_view parameters,
                     const Members& members, const ir::Tuple& values);
  void scalar(std::string_view type, std::string_view name, std::string_view parameters,
              ir::Expr value);
  void procedure(std::string_view name, std::string_view parameters,
                 const std::vector<std::string>& targets, const ir::Tuple& values);

  void define(std::string_view signature, const std::function<void()>& body);
  /// A function whose body is `pattern` once for each member, between `before` and `after`.
  void memberwise(std::string_view signature, const Members& members, std::string_view pattern,
                  std::string_view before = "", std::string_view after = "");

  /// Comes last, once every function has been hoisted from. Gives the uniforms' values.
  ir::Tuple write_uniforms();

 private:
  [[nodiscard]] std::string uniform_name(std::size_t index) const;
  void assign(const std::vector<std::string>& targets, const ir::Tuple& values);

  Writer& out_;
  const analysis::Operator& op_;
  bool on_gpu_;
  bool compiled_once_;
  Uniforms uniforms_;
};

}  // namespace scanjit::engine
