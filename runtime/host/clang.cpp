// Drives Clang's compiler proper. Its driver, which would search the machine, is never run.
#include "runtime/host/clang.hpp"

#include <clang/Basic/Version.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/deep_stack.hpp"
#include "runtime/failure.hpp"

namespace scanjit::runtime::host {
namespace {

constexpr const char* kSourceName = "unit.cpp";

std::vector<std::string> flags_for_any_cpu() {
  // Exceptions and `errno` are off unless a flag turns them on. Loops are unrolled or vectorised
  // only where a pragma asks, which saves compile time.
  std::vector<std::string> flags{"-std=c++20",
                                 "-O2",
                                 "-fno-unroll-loops",
                                 "-mprefer-vector-width=512",
                                 "-fwrapv",
                                 "-ffp-contract=off",
                                 "-fno-rtti",
                                 "-fno-threadsafe-statics",
                                 "-Werror=global-constructors",  // Nothing would run them.
                                 "-Wno-pass-failed",  // A loop over lanes need not vectorise.
                                 "-fgnuc-version=4.2.1",
                                 "-nostdsysteminc",
                                 "-nobuiltininc",
                                 "-I.",
                                 "-discard-value-names",
                                 "-disable-llvm-verifier"};
  // A fold over a map's fields counts as that many brackets.
  flags.insert(flags.end(), {"-fbracket-depth", "1000000"});
  flags.insert(flags.end(), {"-pic-level", "2", "-triple", llvm::sys::getProcessTriple()});
  return flags;
}

std::vector<std::string> flags_for_this_cpu() {
  std::vector<std::string> flags = flags_for_any_cpu();
  if (const llvm::StringRef cpu = llvm::sys::getHostCPUName(); cpu != "generic") {
    flags.insert(flags.end(), {"-target-cpu", cpu.str()});
  }

  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  }
  std::ranges::sort(features);
  for (const std::string& feature : features)
    flags.insert(flags.end(), {"-target-feature", feature});
  return flags;
}

const std::vector<std::string>& flags() {
  static const auto& flags = *new std::vector(flags_for_this_cpu());  // Outlives every thread.
  return flags;
}

std::vector<std::string> flags_for(std::string_view target) {
  if (target == kThisCpu) return flags();
  std::vector<std::string> portable = flags_for_any_cpu();
  portable.insert(portable.end(), {"-target-cpu", std::string(target), "-tune-cpu", "generic"});
  return portable;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files_of(const Unit& unit) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->setCurrentWorkingDirectory("/");
  files->addFile(kSourceName, 0, llvm::MemoryBuffer::getMemBufferCopy(unit.source));
  for (const Header& header : unit.headers) {
    files->addFile(header.name, 0, llvm::MemoryBuffer::getMemBufferCopy(header.text));
  }
  return files;
}

std::string emit_object(const Unit& unit, const std::vector<std::string>& flags) {
  std::string log;
  llvm::raw_string_ostream log_stream(log);
  clang::TextDiagnosticPrinter printer(log_stream, new clang::DiagnosticOptions);
  llvm::SmallString<0> object;

  std::vector<const char*> arguments{kSourceName, "-ferror-limit", "10"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());

  clang::CompilerInstance compiler;
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
  const bool configured = clang::CompilerInvocation::CreateFromArgs(
      compiler.getInvocation(), arguments, compiler.getDiagnostics());
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);  // Now with the warning flags.
  compiler.createFileManager(files_of(unit));
  compiler.setVerboseOutputStream(log_stream);
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(object));

  clang::EmitObjAction action;
  if (!configured || !compiler.ExecuteAction(action)) {
    throw Failure(Failure::Cause::Compiler, "Clang refused the generated code:\n" + log);
  }
  return std::string(object);
}

}  // namespace

std::vector<std::string_view> portable_targets() {
  if (llvm::Triple(llvm::sys::getProcessTriple()).getArch() != llvm::Triple::x86_64) return {};
  return {"x86-64-v4", "x86-64-v3", "x86-64-v2"};
}

bool can_run(std::string_view portable_target) {
  llvm::SmallVector<llvm::StringRef> needed;
  llvm::X86::getFeaturesForCPU(portable_target, needed);
  return std::ranges::none_of(needed, [](llvm::StringRef feature) {
    return std::ranges::count(flags(), "-" + feature.str()) > 0;
  });
}

std::string compile_to_object(const Unit& unit, std::string_view target) {
  // Clang's code generator writes to LLVM's global options, so compiles take turns.
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  return on_deep_stack([&] { return emit_object(unit, flags_for(target)); });
}

std::string object_recipe(std::string_view target) {
  return clang::getClangFullVersion() + ' ' + llvm::join(flags_for(target), " ");
}

int vector_bytes() {
  const auto has = [](const char* feature) { return std::ranges::count(flags(), feature) > 0; };
  return has("+avx512bw") ? 64 : has("+avx2") ? 32 : 16;
}

}  // namespace scanjit::runtime::host
