// Control flow without branches: both sides run, and their memories merge through selects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/frontend/memory.hpp"

namespace scanjit::analysis::frontend {

enum class Jump : std::uint8_t { Break, Continue, Return };

/// A path that jumps is set aside with its memory, and execution goes on as if it had not been
/// taken, so loop counters stay constant. Where the jump lands, the earliest path whose condition
/// holds wins. Conditions therefore need not exclude each other, and stay as the user wrote them.
class Flow {
 public:
  explicit Flow(Memory& memory) : memory_(&memory) {}

  /// False once every path has jumped.
  [[nodiscard]] bool live() const { return live_; }

  /// Runs whichever sides `condition` may take.
  void branch(ir::Expr condition, const std::function<void()>& if_true,
              const std::function<void()>& if_false);

  void jump(Jump kind, ir::Expr condition);
  /// `land(kind, mark())` rejoins the jumps of that kind made between the two calls.
  [[nodiscard]] std::size_t mark() const { return exits_.size(); }
  void land(Jump kind, std::size_t mark);

 private:
  struct Exit {
    Jump kind;
    ir::Expr condition;
    Memory::Locals locals;
  };
  struct Side {
    bool live = true;
    Memory::Locals locals{};
    std::vector<Exit> exits{};
  };

  Side run_side(const std::function<void()>& side);

  Memory* memory_;
  bool live_ = true;
  std::vector<Exit> exits_;
};

}  // namespace scanjit::analysis::frontend
