// Links an object file with ORC. No code generator is set up, so a cached module loads quickly.
#include "runtime/host/module.hpp"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectFileInterface.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <array>
#include <string>
#include <utility>

#include "runtime/failure.hpp"

namespace scanjit::runtime::host {
namespace {

namespace orc = llvm::orc;

/// Finds what compiled code may call: the maths library, the C library behind it, and the
/// compiler's helpers such as 128-bit division. They are opened by name because a library that is
/// loaded with RTLD_LOCAL does not put them in the global scope.
class SystemLibraries : public orc::DefinitionGenerator {
 public:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/,
                            orc::JITDylib& library, orc::JITDylibLookupFlags /*flags*/,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if (void* address = find((*name).str())) {
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
      }
    }
    if (found.empty()) return llvm::Error::success();
    return library.define(orc::absoluteSymbols(std::move(found)));
  }

 private:
  static void* find(const std::string& name) {
    static const std::array libraries{::dlopen("libm.so.6", RTLD_LAZY),
                                      ::dlopen("libgcc_s.so.1", RTLD_LAZY)};
    for (void* library : libraries) {
      if (void* address = ::dlsym(library, name.c_str())) return address;
    }
    return nullptr;
  }
};

}  // namespace

struct Module::Linked {
  Linked() {
    session.setErrorReporter(
        [this](llvm::Error error) { log += llvm::toString(std::move(error)) + '\n'; });
  }
  ~Linked() { llvm::consumeError(session.endSession()); }

  /// Links the whole object now, so that a missing symbol is an error here and lookups need no
  /// lock.
  llvm::Expected<orc::SymbolMap> link(std::string_view object) {
    auto buffer = llvm::MemoryBuffer::getMemBufferCopy(object);
    auto interface = orc::getObjectFileInterface(session, *buffer);
    if (!interface) return interface.takeError();
    auto names = orc::SymbolLookupSet::fromMapKeys(interface->SymbolFlags);

    orc::JITDylib& library = session.createBareJITDylib("unit");
    library.addGenerator(std::make_unique<SystemLibraries>());
    if (llvm::Error error = linker.add(library, std::move(buffer))) return error;
    return session.lookup({{&library, orc::JITDylibLookupFlags::MatchAllSymbols}},
                          std::move(names));
  }

  std::string log;
  orc::ExecutionSession session{llvm::cantFail(orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer linker{session};
  llvm::StringMap<void*> addresses;
};

Module::Module(std::string_view object) : linked_(std::make_unique<Linked>()) {
  llvm::Expected<orc::SymbolMap> symbols = linked_->link(object);
  if (!symbols) {
    throw Failure(Failure::Cause::Compiler, "the generated code does not link:\n" + linked_->log +
                                                llvm::toString(symbols.takeError()));
  }
  for (const auto& [name, symbol] : *symbols) {
    linked_->addresses[*name] = symbol.getAddress().toPtr<void*>();
  }
}

Module::~Module() = default;

void* Module::address(std::string_view name) const {
  if (void* found = linked_->addresses.lookup(name)) return found;
  throw Failure(Failure::Cause::Compiler,
                "the generated code has no function '" + std::string(name) + "'");
}

}  // namespace scanjit::runtime::host
