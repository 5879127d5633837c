// Inlining functions, constructors and lambdas, and calling the IR's own functions.
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "analysis/frontend/executor.hpp"
#include "analysis/frontend/shifts.hpp"
#include "analysis/frontend/spans.hpp"
#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {
namespace {

using llvm::dyn_cast;

// Where C++ leaves the order of arguments open, g++ goes from right to left.
bool orders_left_to_right(clang::OverloadedOperatorKind kind) {
  return kind == clang::OO_LessLess || kind == clang::OO_GreaterGreater ||
         kind == clang::OO_AmpAmp || kind == clang::OO_PipePipe || kind == clang::OO_Comma;
}

}  // namespace

void Executor::call(Address result, const clang::CallExpr& expr) {
  const clang::FunctionDecl* callee = expr.getDirectCallee();
  if (callee == nullptr) refuse_pointer();
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const auto* infix = dyn_cast<clang::CXXOperatorCallExpr>(&expr);

  llvm::ArrayRef<const clang::Expr*> arguments(expr.getArgs(), expr.getNumArgs());
  const clang::Expr* object = nullptr;
  if (const auto* access = dyn_cast<clang::MemberExpr>(expr.getCallee()->IgnoreParenImpCasts())) {
    object = access->getBase();
  } else if (infix != nullptr && method != nullptr) {
    object = arguments.front();
    arguments = arguments.drop_front();
  }

  const bool object_last = infix != nullptr && infix->isAssignmentOp();
  Address self = object != nullptr && !object_last ? evaluate(object) : Address();
  const ir::Tuple addresses =
      pass(*callee, arguments, infix != nullptr && orders_left_to_right(infix->getOperator()));
  if (object != nullptr && object_last) self = evaluate(object);

  if (method != nullptr && method->isTrivial() &&
      (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator())) {
    const std::size_t size = layout_.size(method->getFunctionObjectParameterType());
    memory_.store_all(self, memory_.load_all(addresses.front(), size));
    memory_.store(result, self);
  } else {
    invoke(*callee, self, addresses, result);
  }
}

void Executor::construct(Address target, const clang::CXXConstructExpr& expr) {
  const clang::CXXConstructorDecl& constructor = *expr.getConstructor();
  if (constructor.isTrivial() && constructor.isDefaultConstructor()) return;
  const std::size_t stride = layout_.size(context_.getBaseElementType(expr.getType()));
  for (std::size_t offset = 0; offset < layout_.size(expr.getType()); offset += stride) {
    const Address object = memory_.shift(target, offset);
    const ir::Tuple arguments =
        pass(constructor, {expr.getArgs(), expr.getNumArgs()}, expr.isListInitialization());
    if (constructor.isTrivial()) {
      memory_.store_all(object, memory_.load_all(arguments.front(), stride));
    } else {
      invoke(constructor, object, arguments, {});
    }
  }
}

// The address of each parameter: of the argument for a reference, and else of a new object.
ir::Tuple Executor::pass(const clang::FunctionDecl& callee,
                         llvm::ArrayRef<const clang::Expr*> arguments, bool left_to_right) {
  if (callee.isVariadic()) {
    workspace_.refuse("unsupported", "'...' is not supported; use a parameter pack");
  }
  ir::Tuple addresses(arguments.size());
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    const std::size_t i = left_to_right ? n : arguments.size() - 1 - n;
    if (callee.getParamDecl(i)->getType()->isReferenceType()) {
      addresses[i] = evaluate(arguments[i]);
    } else {
      addresses[i] = allocate_for(*arguments[i]);
      initialize(addresses[i], arguments[i]);
    }
  }
  return addresses;
}

void Executor::invoke(const clang::FunctionDecl& callee, Address self, const ir::Tuple& arguments,
                      Address result) {
  const clang::FunctionDecl* function = nullptr;
  const clang::Stmt* body = callee.getBody(function);
  if (body == nullptr) {
    const ir::Expr value = intrinsic(callee, arguments);
    return memory_.store(result, value);
  }
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->function != function) continue;
    workspace_.refuse("recursion", fmt::format("'{}' is recursive; write it as a loop with a "
                                               "constant bound",
                                               callee.getNameAsString()));
  }

  Frame frame{
      .caller = frame_, .function = function, .self = self, .result = result, .aggregate = self};
  const llvm::SaveAndRestore current(frame_, &frame);
  for (unsigned i = 0; i < function->getNumParams(); ++i) {
    frame.variables[function->getParamDecl(i)] = arguments[i];
  }
  const Memory::ObjectId locals = memory_.mark();
  const std::size_t returns = flow_.mark();
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function)) {
    initialize_members(*constructor);
  } else if (const auto* method = dyn_cast<clang::CXXMethodDecl>(function)) {
    if (method->getParent()->isLambda()) bind_captures(*method->getParent());
  }
  execute(body);
  flow_.land(Jump::Return, returns);
  memory_.release(locals);
}

// A lambda's body names the captured variables, and means the closure's fields.
void Executor::bind_captures(const clang::CXXRecordDecl& closure) {
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures;
  clang::FieldDecl* captured_this = nullptr;
  closure.getCaptureFields(captures, captured_this);
  for (const clang::LambdaCapture& capture : closure.captures()) {
    if (!capture.capturesVariable()) continue;
    const clang::ValueDecl* variable = capture.getCapturedVar();
    frame_->variables[variable] = field(frame_->self, *captures.lookup(variable));
  }
  if (captured_this == nullptr) return;
  frame_->self = field(frame_->self, *captured_this);
  if (captured_this->getType()->isPointerType()) frame_->self = memory_.load(frame_->self);
}

void Executor::initialize_members(const clang::CXXConstructorDecl& constructor) {
  for (const clang::CXXCtorInitializer* part : constructor.inits()) {
    std::size_t offset = 0;
    if (part->isBaseInitializer()) {
      offset = layout_.offset(*constructor.getParent(), clang::QualType(part->getBaseClass(), 0));
    } else if (part->isMemberInitializer()) {
      offset = layout_.offset(*part->getMember());
    } else if (!part->isDelegatingInitializer()) {
      workspace_.refuse("unsupported",
                        "an unnamed struct member cannot have an initialiser; "
                        "give the member a name");
    }
    initialize(memory_.shift(frame_->self, offset), part->getInit());
  }
}

// The prelude declares the IR's functions without a body, as `sqrt`, `sqrtf` or `__popcount`.
ir::Expr Executor::intrinsic(const clang::FunctionDecl& callee, const ir::Tuple& arguments) {
  const std::string spelled = callee.getNameAsString();
  if (!is_users(callee) && (spelled == "__lagged" || spelled == "__has_lag")) {
    const auto [value, exists] =
        lagged(memory_.load(arguments[0]), memory_.load(arguments[1]), workspace_);
    return spelled == "__lagged" ? value : exists;
  }
  const std::string name = llvm::StringRef(spelled).ltrim('_').str();
  const auto functions = ir::functions();
  const auto found = std::ranges::find_if(functions, [&](const ir::Function& function) {
    return name == function.name || name == std::string(function.name) + "f";
  });
  if (is_users(callee) || found == functions.end()) {
    workspace_.refuse("undefined-function",
                      fmt::format("'{}' has no body; an operator cannot call the host, so define "
                                  "it in the source",
                                  spelled));
  }
  const ir::Type type = layout_.scalar(callee.getReturnType());
  ir::Tuple operands;
  for (const Address argument : arguments) {
    const bool is_exponent = found->op == ir::Op::Ldexp && !operands.empty();
    operands.push_back(cast(is_exponent ? ir::Type::I32 : type, memory_.load(argument)));
  }
  return workspace_.graph().make(found->op, type, operands);
}

}  // namespace scanjit::analysis::frontend
