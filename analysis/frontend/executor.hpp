// Symbolic execution of Clang's AST: calls are inlined, loops unrolled, and values become IR.
#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>

#include "analysis/frontend/bounds.hpp"
#include "analysis/frontend/clang.hpp"
#include "analysis/frontend/flow.hpp"
#include "analysis/frontend/layout.hpp"
#include "analysis/frontend/memory.hpp"
#include "analysis/frontend/pitfalls.hpp"

namespace scanjit::analysis::frontend {

/// `value` converted as C++ converts arithmetic types.
ir::Expr convert(ir::Expr value, ir::Type type);

/// Whatever has no case here is refused, so unknown syntax can never be lowered wrongly.
class Executor {
 public:
  Executor(Workspace& workspace, const clang::ASTContext& context, Layout& layout)
      : workspace_(workspace), context_(context), layout_(layout) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Gives a global that has no value of its own, which is a parameter, these cells.
  void define(const clang::VarDecl& global, ir::Tuple cells);
  /// The cells that a global's initialiser gives it, all constant.
  ir::Tuple initial_value(const clang::VarDecl& global);
  /// The cells of the object that `expr` creates.
  ir::Tuple create(const clang::Expr& expr);
  /// The cells of the function's result, or none for `void`. `arguments` has each parameter's
  /// cells, and receives what the function leaves in them. A lambda needs its `closure`.
  ir::Tuple run(const clang::FunctionDecl& function, std::span<ir::Tuple> arguments,
                const clang::VarDecl* closure);

 private:
  /// One call in progress.
  struct Frame {
    const Frame* caller = nullptr;
    const clang::FunctionDecl* function = nullptr;
    Address self{};
    Address result{};
    Address aggregate{};      ///< What `this` means in a default member initialiser.
    std::size_t element = 0;  ///< The element that an array's copy has reached.
    bool iterating = false;   ///< In the code that a range-based `for` implies, which has pointers.
    llvm::SmallDenseMap<const clang::ValueDecl*, Address, 16> variables{};
    llvm::SmallDenseMap<const clang::OpaqueValueExpr*, ir::Expr> shared{};
  };

  /// Accounts for one node of the AST, and is the current place while it lives.
  class Visit {
   public:
    Visit(Executor& executor, const clang::Stmt& stmt);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    [[nodiscard]] bool is_users() const { return is_users_; }

   private:
    Executor& executor_;
    ir::Span outer_;
    bool is_users_ = false;
  };

  // expressions.cpp
  /// The value of a scalar prvalue, null for `void`, and otherwise the address of the object.
  ir::Expr evaluate(const clang::Expr* expr);
  ir::Expr named(const clang::ValueDecl& decl, clang::QualType type);
  ir::Expr member(const clang::MemberExpr& expr);
  Address field(Address object, const clang::FieldDecl& field);
  Address subscript(const clang::ArraySubscriptExpr& expr);
  ir::Expr choose(const clang::ConditionalOperator& expr);
  ir::Expr convert_by(const clang::CastExpr& expr);

  // arithmetic.cpp
  ir::Expr unary(const clang::UnaryOperator& expr);
  ir::Expr binary(const clang::BinaryOperator& expr);
  ir::Expr assign(const clang::BinaryOperator& expr);
  ir::Expr iterator_arithmetic(const clang::BinaryOperator& expr, Address left, ir::Expr right);

  // objects.cpp
  /// Storage for the result of `expr`: an object, or an address if it is a glvalue.
  Address allocate_for(const clang::Expr& expr);
  /// Creates the result of `expr` in storage that is still all zeros.
  void initialize(Address target, const clang::Expr* expr);
  void initialize_list(Address target, clang::QualType type, llvm::ArrayRef<clang::Expr*> parts,
                       const clang::Expr* filler);
  void initialize_text(Address target, const clang::StringLiteral& text);
  void copy_array(Address target, const clang::ArrayInitLoopExpr& loop);
  void capture(Address target, const clang::LambdaExpr& lambda);

  // variables.cpp
  void declare(const clang::Decl& decl);
  Address variable(const clang::VarDecl& variable);
  ir::Expr integer(const llvm::APSInt& number, clang::QualType type);
  ir::Expr real(const llvm::APFloat& number, clang::QualType type);
  bool store_constant(Address target, clang::QualType type, const clang::APValue& value);

  // calls.cpp
  void call(Address result, const clang::CallExpr& expr);
  void construct(Address target, const clang::CXXConstructExpr& expr);
  ir::Tuple pass(const clang::FunctionDecl& callee, llvm::ArrayRef<const clang::Expr*> arguments,
                 bool left_to_right);
  void invoke(const clang::FunctionDecl& callee, Address self, const ir::Tuple& arguments,
              Address result);
  void bind_captures(const clang::CXXRecordDecl& closure);
  void initialize_members(const clang::CXXConstructorDecl& constructor);
  ir::Expr intrinsic(const clang::FunctionDecl& callee, const ir::Tuple& arguments);

  // statements.cpp
  struct Loop;
  /// Does nothing for null, or where no path arrives.
  void execute(const clang::Stmt* stmt);
  void execute_if(const clang::IfStmt& stmt);
  void execute_switch(const clang::SwitchStmt& stmt);
  void execute_cases(llvm::ArrayRef<const clang::Stmt*> body, std::size_t start);
  void execute_loop(const Loop& loop);
  void jump(Jump kind);

  // executor.cpp
  /// Looks through the nodes that only wrap another.
  static const clang::Expr* unwrap(const clang::Expr* expr);
  [[noreturn]] void refuse_pointer() const;
  [[noreturn]] void refuse_unsupported(const clang::Stmt& stmt) const;

  Workspace& workspace_;
  const clang::ASTContext& context_;
  Layout& layout_;
  Memory memory_{workspace_};
  Flow flow_{memory_};
  Bounds bounds_;
  Pitfalls pitfalls_{workspace_, bounds_};

  Frame outermost_;
  Frame* frame_ = &outermost_;
  std::size_t depth_ = 0;
  std::unordered_map<const clang::VarDecl*, Address> globals_;
  llvm::DenseMap<const clang::Stmt*, ir::Span> spans_;
};

}  // namespace scanjit::analysis::frontend
