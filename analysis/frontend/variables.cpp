// Local variables, and the globals that are constants or parameters.
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <utility>

#include "analysis/frontend/executor.hpp"
#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

bool is_plain_number(clang::QualType type) {
  using Builtin = clang::BuiltinType;
  const auto* builtin = type->getAs<Builtin>();
  return builtin != nullptr && llvm::is_contained({Builtin::Int, Builtin::UInt, Builtin::Long,
                                                   Builtin::ULong, Builtin::Float, Builtin::Double},
                                                  builtin->getKind());
}

// Whether it is a few operators on literals. Clang computes much that the executor would refuse.
bool is_formula(const clang::Expr* expr) {
  constexpr std::size_t kMaxNodes = 64;
  std::vector<const clang::Stmt*> nodes = {expr};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto* node = llvm::dyn_cast<clang::Expr>(nodes[i]);
    if (node == nullptr || nodes.size() > kMaxNodes || !is_plain_number(node->getType()))
      return false;
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(node)) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
      const clang::Expr* value = variable != nullptr ? variable->getAnyInitializer() : nullptr;
      if (value == nullptr || !variable->getType().isConstQualified()) return false;
      nodes.push_back(value);
    } else if (!llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr,
                          clang::BinaryOperator, clang::UnaryOperator, clang::ImplicitCastExpr>(
                   node)) {
      return false;
    }
    nodes.insert(nodes.end(), node->child_begin(), node->child_end());
  }
  return true;
}

}  // namespace

void Executor::declare(const clang::Decl& decl) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (variable == nullptr || variable->hasExternalStorage()) return;
  const clang::QualType type = variable->getType();
  if (variable->isStaticLocal()) {
    if (type.isConstant(context_)) return;  // A table, which is read as a global is.
    workspace_.refuse("static-local",
                      "a static variable cannot carry a value between rows; make it a field of "
                      "the state, or declare it constexpr");
  }
  if (type->isPointerType() && !frame_->iterating) refuse_pointer();
  if (variable->hasAttr<clang::CleanupAttr>()) {
    workspace_.refuse("unsupported", "'cleanup' is not supported; call the function instead");
  }

  if (type->isReferenceType()) {
    const Address referent = evaluate(variable->getInit());
    frame_->variables[variable] = referent;
  } else {
    const Address object = memory_.allocate(layout_.zeros(type));
    frame_->variables[variable] = object;
    if (variable->hasInit()) initialize(object, variable->getInit());
  }
  if (const auto* whole = llvm::dyn_cast<clang::DecompositionDecl>(variable)) {
    for (const clang::BindingDecl* binding : whole->bindings()) {
      if (const clang::VarDecl* part = binding->getHoldingVar()) declare(*part);
    }
  }
}

void Executor::define(const clang::VarDecl& global, ir::Tuple cells) {
  globals_[global.getCanonicalDecl()] = memory_.allocate_global(std::move(cells));
}

// Also serves the local constants that a lambda reads without capturing them.
Address Executor::variable(const clang::VarDecl& variable) {
  const clang::QualType type = variable.getType();
  if (!globals_.contains(variable.getCanonicalDecl())) {
    if (!(type.isConstant(context_) || type->isReferenceType()) ||
        llvm::isa<clang::ParmVarDecl>(variable) || variable.getAnyInitializer() == nullptr) {
      workspace_.refuse("not-constant",
                        fmt::format("'{}' has no constant value here; make it constexpr, or a "
                                    "plain global to have a parameter",
                                    variable.getNameAsString()));
    }
    define(variable, initial_value(variable));
  }
  const Address address = globals_.at(variable.getCanonicalDecl());
  return type->isReferenceType() ? memory_.load(address) : address;
}

ir::Tuple Executor::initial_value(const clang::VarDecl& global) {
  const clang::VarDecl* definition = nullptr;
  const clang::Expr* initializer = global.getAnyInitializer(definition);
  const clang::QualType type = definition->getType();
  Frame frame;
  const llvm::SaveAndRestore current(frame_, &frame);
  const Memory::ObjectId mark = memory_.mark();

  // Clang has already computed a constexpr table, and more quickly.
  const clang::APValue* known = definition->isConstexpr() ? definition->evaluateValue() : nullptr;
  Address object = memory_.allocate(layout_.zeros(type));
  if (known == nullptr || !store_constant(object, type, *known)) {
    object = memory_.allocate(layout_.zeros(type));
    initialize(object, initializer);
  } else if (is_users(*definition) && is_formula(initializer)) {
    evaluate(initializer);  // For its warnings, as on `2 / (kPeriod + 1)`.
  }
  ir::Tuple cells = memory_.load_all(object, layout_.size(type));
  memory_.release(mark);

  if (!std::ranges::all_of(cells, [](ir::Expr cell) { return cell->is_constant(); })) {
    workspace_.move_to(span_of(*definition));
    workspace_.refuse("not-constant",
                      fmt::format("'{}' is initialised from a parameter, and would not follow its "
                                  "changes; compute it in a function instead",
                                  definition->getNameAsString()));
  }
  return cells;
}

ir::Expr Executor::integer(const llvm::APSInt& number, clang::QualType type) {
  const ir::Type scalar = layout_.scalar(type);
  return workspace_.graph().constant(scalar, number.extOrTrunc(64).getZExtValue());
}

ir::Expr Executor::real(const llvm::APFloat& number, clang::QualType type) {
  const ir::Type scalar = layout_.scalar(type);
  return workspace_.graph().constant({scalar, number.bitcastToAPInt().getZExtValue()});
}

// False if the value holds something other than numbers.
bool Executor::store_constant(Address target, clang::QualType type, const clang::APValue& value) {
  bool stored = true;
  const auto store_part = [&](std::size_t offset, clang::QualType part, const clang::APValue& of) {
    stored = stored && store_constant(memory_.shift(target, offset), part, of);
  };
  if (value.isInt()) {
    memory_.store(target, integer(value.getInt(), type));
  } else if (value.isFloat()) {
    memory_.store(target, real(value.getFloat(), type));
  } else if (value.isArray()) {
    const clang::QualType element = context_.getAsArrayType(type)->getElementType();
    for (unsigned i = 0; i < value.getArraySize(); ++i) {
      const bool given = i < value.getArrayInitializedElts();
      store_part(i * layout_.size(element), element,
                 given ? value.getArrayInitializedElt(i) : value.getArrayFiller());
    }
  } else if (value.isStruct()) {
    const clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl();
    unsigned index = 0;
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      store_part(layout_.offset(record, base.getType()), base.getType(),
                 value.getStructBase(index++));
    }
    for (const clang::FieldDecl* field : record.fields()) {
      store_part(layout_.offset(*field), field->getType(),
                 value.getStructField(field->getFieldIndex()));
    }
  } else {
    return false;
  }
  return stored;
}

}  // namespace scanjit::analysis::frontend
