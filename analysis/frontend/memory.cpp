// Loads and stores through addresses that may depend on the data.
#include "analysis/frontend/memory.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/frontend/bounds.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/interpreter.hpp"

namespace scanjit::analysis::frontend {
namespace {

// A constant address is an object's id in its upper half and a cell's offset in its lower.
constexpr int kOffsetBits = 32;
Memory::ObjectId object_of(std::uint64_t address) { return address >> kOffsetBits; }
std::uint32_t offset_of(std::uint64_t address) { return static_cast<std::uint32_t>(address); }

// Whether `index`, once clamped to an array of `length` elements, is `position`.
ir::Expr picks(ir::Expr index, std::size_t position, std::size_t length) {
  if (ir::size_of(index->type) < 4) index = cast(ir::Type::I32, index);
  const ir::Expr here = constant_like(index, position);
  if (position + 1 == length) return le(here, index);
  return position == 0 && is_signed_integer(index->type) ? le(index, here) : eq(index, here);
}

// `index` clamped to an array of `length` elements, with no test that its range decides.
ir::Expr clamped(ir::Expr index, std::size_t length) {
  if (ir::size_of(index->type) < 4) index = cast(ir::Type::I32, index);
  const ir::Expr first = constant_like(index, 0);
  const ir::Expr last = constant_like(index, length - 1);
  Bounds bounds;
  index = select(bounds.decide(lt(index, first)), first, index);
  return cast(ir::Type::U32, select(bounds.decide(lt(last, index)), last, index));
}

// The cells that several subscripts choose among, in the order of one subscript that does the same.
struct Grid {
  ir::Tuple cells;
  std::vector<Address> axes{};  // The first subscript of each rank, outermost first.

  [[nodiscard]] ir::Expr index() const {
    ir::Expr index = cells.front()->graph->constant(ir::Type::U32, 0);
    for (const Address axis : axes) {
      const std::size_t length = axis[0]->operands.size();
      index = index * constant_like(index, length) + clamped(axis[1], length);
    }
    return index;
  }
};

Grid grid_of(Address address) {
  Grid grid{{address}};
  const auto is_like_first = [&](Address each) {
    const Address first = grid.cells.front();
    return each->op == ir::Op::Index && each[1] == first[1] &&
           each[0]->operands.size() == first[0]->operands.size();
  };
  while (std::ranges::all_of(grid.cells, is_like_first)) {
    grid.axes.push_back(grid.cells.front());
    for (const Address row : std::exchange(grid.cells, {}))
      std::ranges::copy(row[0]->operands, std::back_inserter(grid.cells));
  }
  return grid;
}

bool are_constant(const ir::Tuple& values) {
  return std::ranges::all_of(values, [](ir::Expr each) { return each->is_constant(); });
}

}  // namespace

Address Memory::address_of(ObjectId id) {
  return workspace_->graph().constant(kAddressType, std::uint64_t{id} << kOffsetBits);
}

Address Memory::allocate(ir::Tuple cells) {
  workspace_->spend(cells.size());
  locals_.push_back({next_id_, std::make_shared<ir::Tuple>(std::move(cells))});
  return address_of(next_id_++);
}

Address Memory::allocate_global(ir::Tuple cells) {
  workspace_->spend(cells.size());
  globals_.emplace(next_id_, std::move(cells));
  return address_of(next_id_++);
}

void Memory::release(ObjectId mark) {
  while (!locals_.empty() && locals_.back().id >= mark) locals_.pop_back();
}

Memory::Object& Memory::local(ObjectId id) {
  const auto found = std::ranges::lower_bound(locals_, id, {}, &Object::id);
  if (found == locals_.end() || found->id != id) {
    workspace_->refuse("dangling-reference",
                       "this reference outlives its object; return or capture a copy instead");
  }
  return *found;
}

ir::Expr Memory::transform(Address address, const std::function<ir::Expr(std::uint64_t)>& leaf) {
  workspace_->spend(1);
  if (address->is_constant()) return leaf(address->value.bits);
  if (address->op == ir::Op::Select) {
    const ir::Expr if_true = transform(address[1], leaf);
    return select(address[0], if_true, transform(address[2], leaf));
  }
  if (address->op != ir::Op::Index) throw std::logic_error("an address has lost its form");
  ir::Tuple elements;
  for (const Address each : address[0]->operands) elements.push_back(transform(each, leaf));
  return lookup(elements, address[1]);
}

Address Memory::shift(Address address, std::size_t cells) {
  if (cells == 0) return address;
  return transform(address, [&](std::uint64_t at) { return constant_like(address, at + cells); });
}

Address Memory::element(Address array, ir::Expr index, std::size_t length, std::size_t stride) {
  if (index->type == ir::Type::Bool) index = cast(ir::Type::I32, index);
  if (index->is_constant()) return shift(array, ir::clamp_index(index->value, length) * stride);
  return transform(array, [&](std::uint64_t start) {
    workspace_->spend(length);
    ir::Tuple elements;
    for (std::size_t i = 0; i < length; ++i) {
      elements.push_back(constant_like(array, start + i * stride));
    }
    return lookup(elements, index);
  });
}

// Addresses into one array make the same choices, so any one choice settles the question.
ir::Expr Memory::same(Address a, Address b) {
  const auto first_choice = [](Address address) {
    while (!address->is_constant()) {
      address = address->op == ir::Op::Select ? address[1] : address[0][0];
    }
    return address;
  };
  return eq(first_choice(a), first_choice(b));
}

ir::Expr Memory::load(Address address, std::size_t offset) {
  const auto cell = [&](std::uint64_t at) {
    const auto global = globals_.find(object_of(at));
    const ir::Tuple& cells =
        global != globals_.end() ? global->second : *local(object_of(at)).cells;
    return cells.at(offset_of(at) + offset);
  };
  // Subscript by subscript, a table would be a load from each of its rows and a choice among them.
  if (address->op == ir::Op::Index && address[0][0]->op == ir::Op::Index) {
    const Grid grid = grid_of(address);
    ir::Tuple table;
    for (const Address each : grid.cells) table.push_back(transform(each, cell));
    if (are_constant(table)) return lookup(table, grid.index());
  }
  return transform(address, cell);
}

ir::Tuple Memory::load_all(Address address, std::size_t count) {
  ir::Tuple values;
  for (std::size_t i = 0; i < count; ++i) values.push_back(load(address, i));
  return values;
}

void Memory::store(Address address, ir::Expr value, std::size_t offset) {
  workspace_->spend(1);
  const auto store_if = [&](ir::Expr condition, Address target) {
    store(target, select(condition, value, load(target, offset)), offset);
  };
  if (address->op == ir::Op::Select) {
    store_if(address[0], address[1]);
    store_if(~address[0], address[2]);
  } else if (address->op == ir::Op::Index) {
    const ir::Tuple& elements = address[0]->operands;
    for (std::size_t i = 0; i < elements.size(); ++i) {
      store_if(picks(address[1], i, elements.size()), elements[i]);
    }
  } else if (globals_.contains(object_of(address->value.bits))) {
    workspace_->refuse("global-write",
                       "an operator cannot write to a global; keep the value in the state instead");
  } else {
    auto& cells = local(object_of(address->value.bits)).cells;
    if (cells.use_count() > 1) {
      workspace_->spend(cells->size() / 8);
      cells = std::make_shared<ir::Tuple>(*cells);
    }
    cells->at(offset_of(address->value.bits) + offset) = value;
  }
}

void Memory::store_all(Address address, std::span<const ir::Expr> values) {
  for (std::size_t i = 0; i < values.size(); ++i) store(address, values[i], i);
}

Memory::Locals Memory::snapshot() {
  workspace_->spend(locals_.size());
  return locals_;
}

Memory::Locals Memory::merge(ir::Expr condition, const Locals& if_true, Locals if_false) {
  workspace_->spend(if_true.size());
  for (const Object& object : if_true) {
    const auto other = std::ranges::lower_bound(if_false, object.id, {}, &Object::id);
    if (other == if_false.end() || other->id != object.id) {
      if_false.insert(other, object);  // A temporary, which a reference may have chosen.
    } else if (other->cells != object.cells) {
      workspace_->spend(object.cells->size() / 8);
      auto merged = std::make_shared<ir::Tuple>(object.cells->size());
      std::ranges::transform(
          *object.cells, *other->cells, merged->begin(),
          [&](ir::Expr a, ir::Expr b) { return a == b ? a : select(condition, a, b); });
      other->cells = std::move(merged);
    }
  }
  return if_false;
}

}  // namespace scanjit::analysis::frontend
