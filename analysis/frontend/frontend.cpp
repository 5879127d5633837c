// Lowering from end to end, on a stack that is deep enough for Clang.
#include "analysis/frontend/frontend.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <future>
#include <system_error>
#include <unordered_map>

#include "analysis/frontend/assemble.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using frontend::Workspace;

[[noreturn]] void refuse_as_too_large(const Workspace& workspace) {
  workspace.refuse("too-large", fmt::format("the operator unrolls to more than {} operations; give "
                                            "its loops smaller constant bounds",
                                            kMaxOperations));
}

// Moves the operator's functions to a graph of its own, leaving the scratch behind.
void compact(Operator& op, const Workspace& workspace) {
  std::vector<ir::Tuple*> functions{&op.step, &op.init, &op.emit};
  if (op.first) functions.push_back(&*op.first);
  ir::Tuple keep;
  if (op.keep) keep.push_back(op.keep);
  ir::Tuple distances;
  for (const Shift& shift : op.shifts) distances.push_back(shift.rows);
  functions.insert(functions.end(), {&keep, &distances});
  if (op.declared) {
    functions.insert(functions.end(),
                     {&op.declared->encode, &op.declared->compose, &op.declared->decode});
  }
  ir::Tuple roots;
  for (const ir::Tuple* each : functions) roots.insert(roots.end(), each->begin(), each->end());

  op.graph = std::make_shared<ir::Graph>();
  std::unordered_map<ir::Expr, ir::Expr> copies;
  std::size_t operations = 0;
  for (const ir::Expr node : ir::post_order(roots)) {
    op.graph->set_span(node->span);
    if (node->is_constant()) {
      copies[node] = op.graph->constant(node->value);
    } else if (node->op == ir::Op::Variable) {
      copies[node] = op.graph->variable(node->variable.role, node->variable.index, node->type);
    } else {
      if (++operations > kMaxOperations && !op.is_large()) refuse_as_too_large(workspace);
      ir::Tuple operands;
      for (const ir::Expr operand : node->operands) operands.push_back(copies.at(operand));
      copies[node] = op.graph->make(node->op, node->type, std::move(operands));
    }
  }
  op.graph->set_span({});
  for (ir::Tuple* function : functions) {
    for (ir::Expr& root : *function) root = copies.at(root);
  }
  if (op.keep) op.keep = keep.front();
  for (std::size_t i = 0; i < distances.size(); ++i) op.shifts[i].rows = distances[i];
}

Operator lower_here(std::string_view text, const LowerOptions& options) {
  auto source = std::make_shared<Source>(Source{.file = options.file});
  Workspace workspace(*source);
  if (text.size() > frontend::kMaxSourceBytes) {
    workspace.refuse("too-large", "an operator's source may be at most 1 MiB");
  }
  source->text = text;
  try {
    Operator op = frontend::assemble(*source, workspace, options);
    workspace.move_to({});
    compact(op, workspace);
    op.source = source;
    return op;
  } catch (const frontend::Exhausted&) {
    refuse_as_too_large(workspace);
  }
}

}  // namespace

// `std::thread` cannot choose a stack size, and `llvm::thread` ends the process when it fails.
Operator lower(std::string_view source, const LowerOptions& options) {
  std::packaged_task<Operator()> task([&] { return lower_here(source, options); });
  const auto run = [](void* erased) -> void* {
    (*static_cast<decltype(task)*>(erased))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, frontend::kStackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  pthread_join(thread, nullptr);
  return task.get_future().get();
}

}  // namespace scanjit::analysis
