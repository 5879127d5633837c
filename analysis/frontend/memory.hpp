// The operator's objects during symbolic execution, each a flat list of cells that hold IR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/frontend/workspace.hpp"

namespace scanjit::analysis::frontend {

/// Where a value is: a constant that names one cell, or a `Select` or `Index` among addresses. As
/// IR it can be stored in a cell and merged like any value, which is all that references need. A
/// load turns the choice of address into a choice of value, so no address reaches the operator.
using Address = ir::Expr;
constexpr ir::Type kAddressType = ir::Type::U64;

class Memory {
 public:
  /// Never reused, so a dangling reference finds nothing.
  using ObjectId = std::uint32_t;

  struct Object {
    ObjectId id = 0;
    std::shared_ptr<ir::Tuple> cells{};  ///< Copied on write, which keeps snapshots cheap.
  };
  /// The objects alive on one path, by increasing id.
  using Locals = std::vector<Object>;

  explicit Memory(Workspace& workspace) : workspace_(&workspace) {}

  Address allocate(ir::Tuple cells);
  /// An object that is read-only and that every path sees.
  Address allocate_global(ir::Tuple cells);
  /// `release(mark())` ends the life of the locals allocated between the two calls.
  [[nodiscard]] ObjectId mark() const { return next_id_; }
  void release(ObjectId mark);

  Address shift(Address address, std::size_t cells);
  /// Element `index`, clamped, of an array of `length` elements of `stride` cells each.
  Address element(Address array, ir::Expr index, std::size_t length, std::size_t stride);
  /// Whether two addresses into one array are equal.
  ir::Expr same(Address a, Address b);

  ir::Expr load(Address address, std::size_t offset = 0);
  ir::Tuple load_all(Address address, std::size_t count);
  void store(Address address, ir::Expr value, std::size_t offset = 0);
  void store_all(Address address, std::span<const ir::Expr> values);

  Locals snapshot();
  void restore(Locals locals) { locals_ = std::move(locals); }
  /// Each cell as `select(condition, if_true, if_false)`.
  Locals merge(ir::Expr condition, const Locals& if_true, Locals if_false);

 private:
  Address address_of(ObjectId id);
  /// `address` with each cell that it may name replaced by `leaf` of that cell's constant.
  ir::Expr transform(Address address, const std::function<ir::Expr(std::uint64_t)>& leaf);
  Object& local(ObjectId id);

  Workspace* workspace_;
  Locals locals_;
  std::unordered_map<ObjectId, ir::Tuple> globals_;
  ObjectId next_id_ = 1;
};

}  // namespace scanjit::analysis::frontend
