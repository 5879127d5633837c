// Setting up a Clang that has no files, almost no built-in functions and nowhere to print.
#include "analysis/frontend/parse.hpp"

#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManagerInternals.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/ParseAST.h>
#include <clang/Sema/Lookup.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <stdexcept>
#include <utility>

#include "analysis/frontend/guard.hpp"
#include "analysis/frontend/prelude.hpp"
#include "analysis/frontend/reporter.hpp"
#include "analysis/frontend/type_guard.hpp"

namespace scanjit::analysis::frontend {

namespace {

// The operator sits in a namespace, so that its names hide the prelude's and do not clash with
// them. Being inline, that namespace answers to `::name` and stays out of messages.
constexpr std::string_view kScope = "__operator";

// One target everywhere, so that `char` and `long` mean the same on every host.
constexpr const char* kArguments[] = {
    "-triple=x86_64-unknown-linux-gnu",
    "-xc++",
    "-std=c++20",
    "-fwrapv",
    "-fno-rtti",
    "-undef",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-disable-pragma-debug-crash",
    "-ftemplate-depth=256",
    "-fbracket-depth",  // Beyond the guard's limit, whose message is the better one.
    "512",
    "-ferror-limit",
    "10",
    "-Wno-everything",
    "-Werror=return-type",
    "-Werror=unsequenced",
};

void record_line_marks(clang::SourceManager& sources, Source& source) {
  source.marks.clear();
  for (const auto& [file, entries] : sources.getLineTable()) {
    if (file != sources.getMainFileID()) continue;
    for (const clang::LineEntry& entry : entries) {
      const std::size_t line_end = source.text.find('\n', entry.FileOffset);
      if (line_end == std::string::npos) continue;
      source.marks.push_back(
          {.offset = static_cast<std::uint32_t>(line_end + 1),
           .file = entry.FilenameID < 0
                       ? source.file
                       : sources.getLineTable().getFilename(entry.FilenameID).str(),
           .line = static_cast<int>(entry.LineNo)});
    }
  }
}

}  // namespace

Parsed::Parsed(Source& source, const Reading& reading)
    : compiler_(std::make_unique<clang::CompilerInstance>()) {
  clang::CompilerInstance& compiler = *compiler_;
  reporter_ = std::make_unique<Reporter>(source, compiler.getLangOpts());
  compiler.createDiagnostics(reporter_.get(), /*ShouldOwnClient=*/false);
  clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), kArguments,
                                            compiler.getDiagnostics());
  clang::ProcessWarningOptions(compiler.getDiagnostics(), compiler.getDiagnosticOpts());
  reporter_->check();

  compiler.createTarget();
  compiler.createFileManager(llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>());
  compiler.createSourceManager(compiler.getFileManager());
  clang::SourceManager& sources = compiler.getSourceManager();
  // A bare buffer would do, but `#embed` assumes that it is written in a file.
  auto text = llvm::MemoryBuffer::getMemBufferCopy(reading.text + "\n\n" + reading.after + "}\n");
  const clang::FileEntryRef file = compiler.getFileManager().getVirtualFileRef(
      "<operator>", static_cast<off_t>(text->getBufferSize()), /*ModificationTime=*/0);
  sources.overrideFileContents(file, std::move(text));
  sources.setMainFileID(sources.createFileID(file, {}, clang::SrcMgr::C_User));
  compiler.createPreprocessor(clang::TU_Complete);
  clang::Preprocessor& preprocessor = compiler.getPreprocessor();
  preprocessor.setPredefines(
      fmt::format("{}{}{}inline namespace {} {{\n{}", preprocessor.getPredefines(), reading.macros,
                  prelude_for(reading.before + reading.text), kScope, reading.before));
  // Clang copies a member array with this, and without it marks `operator=` invalid in silence.
  preprocessor.getIdentifierInfo("__builtin_memcpy")
      ->setBuiltinID(clang::Builtin::BI__builtin_memcpy);
  guard(preprocessor, *reporter_);

  compiler.createASTContext();
  create_guarded_sema(compiler, *reporter_);
  clang::ParseAST(compiler.getSema());
  record_line_marks(sources, source);
  reporter_->check();

  clang::ASTContext& ast = compiler.getASTContext();
  scope_ = ast.getTranslationUnitDecl()
               ->lookup(&ast.Idents.get(kScope))
               .find_first<clang::NamespaceDecl>();
}

Parsed::~Parsed() = default;

const clang::ASTContext& Parsed::context() const { return compiler_->getASTContext(); }

std::vector<const clang::NamedDecl*> Parsed::find(std::string_view name) {
  clang::Sema& sema = compiler_->getSema();
  clang::LookupResult result(sema, &context().Idents.get(name), {},
                             clang::Sema::LookupOrdinaryName);
  result.suppressDiagnostics();
  sema.LookupQualifiedName(result, scope_);
  std::vector<const clang::NamedDecl*> found;
  for (const clang::NamedDecl* decl : result) found.push_back(decl->getUnderlyingDecl());
  return found;
}

bool Parsed::complete(const clang::CXXRecordDecl& record) {
  if (record.hasDefinition()) return true;
  const bool is_complete =
      compiler_->getSema().isCompleteType(record.getLocation(), context().getRecordType(&record));
  reporter_->check();
  return is_complete;
}

const clang::Expr& Parsed::empty_braces(clang::QualType type, clang::SourceLocation place) {
  clang::Sema& sema = compiler_->getSema();
  clang::Expr* braces = sema.BuildInitList(place, {}, place).get();
  const clang::ExprResult result =
      sema.BuildCXXTypeConstructExpr(context().getTrivialTypeSourceInfo(type, place), place, braces,
                                     place, /*ListInitialization=*/true);
  sema.PerformPendingInstantiations();
  reporter_->check();
  if (!result.isUsable()) throw std::logic_error("Clang gave no reason for an invalid state");
  return *result.get();
}

}  // namespace scanjit::analysis::frontend
