// The shared library's identity: its release, and the callers that it refuses.
//
// A C++ caller asks for the symbol version of exports.map that it was linked with, and the loader
// refuses it once that version is gone. Callers of release 0.1 ask for none. The loader would give
// them the current functions, whose structs they would misread, so they are refused here.
#include <link.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include "scanjit/device.hpp"

const char* scanjit::version() { return SCANJIT_VERSION; }

/// The C++ functions of release 0.1, listed at the end of this file. An empty name follows the
/// last.
extern "C" [[gnu::visibility("hidden")]] const char retired_names[];

namespace {

bool is_retired(std::string_view name) {
  if (name.find("7scanjit") == std::string_view::npos) return false;
  for (const char* each = retired_names; *each != 0; each += std::strlen(each) + 1) {
    if (name == each) return true;
  }
  return false;
}

/// Ends the process as the loader does for a missing symbol.
[[noreturn]] void refuse_caller() {
  constexpr std::string_view kMessage =
      "libscanjit.so.0: symbol lookup error: a C++ caller was not linked with this release of "
      "scanjit; rebuild it\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(127);
}

/// Whether `object` imports a C++ function of release 0.1 without a version.
bool is_unversioned_caller(const dl_phdr_info& object, const Elf64_Dyn* dynamic) {
  const auto value = [&](Elf64_Sxword tag) {
    const Elf64_Dyn* entry = dynamic;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  };
  const auto address = [&](Elf64_Sxword tag) {  // The loader has relocated most, but not all.
    return value(tag) + (value(tag) < object.dlpi_addr ? object.dlpi_addr : 0);
  };
  if (value(DT_PLTREL) != DT_RELA) return false;
  const std::span imports(reinterpret_cast<const Elf64_Rela*>(address(DT_JMPREL)),
                          value(DT_PLTRELSZ) / sizeof(Elf64_Rela));
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
  const auto* versions =
      value(DT_VERSYM) != 0 ? reinterpret_cast<const Elf64_Half*>(address(DT_VERSYM)) : nullptr;
  for (const Elf64_Rela& import : imports) {
    const std::size_t index = ELF64_R_SYM(import.r_info);
    if (versions != nullptr && versions[index] > VER_NDX_GLOBAL) continue;
    if (symbols[index].st_shndx != SHN_UNDEF) continue;
    if (is_retired(names + symbols[index].st_name)) return true;
  }
  return false;
}

/// Lazy binding would let such a caller run until its first call, so look for one at load.
[[gnu::constructor]] void check_callers() {
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void*) {
        for (const Elf64_Phdr& header : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          const auto* start = reinterpret_cast<Elf64_Dyn*>(object->dlpi_addr + header.p_vaddr);
          if (header.p_type == PT_DYNAMIC && is_unversioned_caller(*object, start)) refuse_caller();
        }
        return 0;
      },
      nullptr);
}

}  // namespace

// For a caller that is loaded later, each name of release 0.1 has a second definition, which only
// such a caller binds to. It is an indirect function: the loader runs its resolver as it binds it.
extern "C" {
[[gnu::used]] static decltype(&check_callers) resolve_retired() { refuse_caller(); }
[[gnu::ifunc("resolve_retired")]] SCANJIT_API void retired();
}

// This list is complete: no later function has been exported without a version.
asm(R"(
.macro retire name
  .symver retired, \name@SCANJIT_CXX_1
  .asciz "\name"
.endm
.pushsection .rodata
.globl retired_names
.hidden retired_names
retired_names:
retire _ZN7scanjit10SummariserC1ERKNS_4ScanE
retire _ZN7scanjit10SummariserC2ERKNS_4ScanE
retire _ZN7scanjit10type_namedESt17basic_string_viewIcSt11char_traitsIcEE
retire _ZN7scanjit11load_configERKNSt10filesystem7__cxx114pathE
retire _ZN7scanjit12parse_configESt17basic_string_viewIcSt11char_traitsIcEERKNSt10filesystem7__cxx114pathE
retire _ZN7scanjit15inspect_machineEv
retire _ZN7scanjit5ArrayC1ENS_11BasicColumnIKvEENS_6DeviceE
retire _ZN7scanjit5ArrayC1ENS_4TypeEmNS_6DeviceE
retire _ZN7scanjit5ArrayC2ENS_11BasicColumnIKvEENS_6DeviceE
retire _ZN7scanjit5ArrayC2ENS_4TypeEmNS_6DeviceE
retire _ZN7scanjit5ErrorC1ENS0_4KindENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES7_
retire _ZN7scanjit5ErrorC1ENS0_4KindESt6vectorINS_10DiagnosticESaIS3_EE
retire _ZN7scanjit5ErrorC2ENS0_4KindENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES7_
retire _ZN7scanjit5ErrorC2ENS0_4KindESt6vectorINS_10DiagnosticESaIS3_EE
retire _ZN7scanjit6EngineC1ERKNS_13EngineOptionsE
retire _ZN7scanjit6EngineC2ERKNS_13EngineOptionsE
retire _ZN7scanjit6ScalarC1ENS_4TypeEPKv
retire _ZN7scanjit6ScalarC2ENS_4TypeEPKv
retire _ZN7scanjit7size_ofENS_4TypeE
retire _ZN7scanjit7versionEv
retire _ZN7scanjit9to_stringB5cxx11ENS_6DeviceE
retire _ZN7scanjit9to_stringB5cxx11ENS_6ScalarE
retire _ZN7scanjit9to_stringB5cxx11ERKNS_10DiagnosticE
retire _ZN7scanjit9to_stringENS_11CacheResultE
retire _ZN7scanjit9to_stringENS_4TypeE
retire _ZN7scanjit9to_stringENS_8StrategyE
retire _ZNK7scanjit10Summariser5applyESt4spanIKSt4byteLm18446744073709551615EERKNS_7RequestE
retire _ZNK7scanjit10Summariser6agreesESt4spanIKSt4byteLm18446744073709551615EERKSt6vectorINS_6OutputESaIS6_EESA_
retire _ZNK7scanjit10Summariser6roundsEv
retire _ZNK7scanjit10Summariser9summariseERKNS_7RequestEi
retire _ZNK7scanjit11ConfigEntry10column_forERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
retire _ZNK7scanjit11ConfigEntry6locateENS_10DiagnosticE
retire _ZNK7scanjit11ConfigEntry7compileERKNS_6EngineE
retire _ZNK7scanjit11ConfigEntry9names_forB5cxx11ERKSt6vectorINS_5FieldESaIS2_EE
retire _ZNK7scanjit4Scan11prepare_forESt17basic_string_viewIcSt11char_traitsIcEE
retire _ZNK7scanjit4Scan13export_headerB5cxx11ESt17basic_string_viewIcSt11char_traitsIcEERKSt6vectorINS_7SettingESaIS6_EE
retire _ZNK7scanjit4Scan13scratch_bytesERKNS_7RequestENS_6DeviceE
retire _ZNK7scanjit4Scan3ptxB5cxx11ESt17basic_string_viewIcSt11char_traitsIcEE
retire _ZNK7scanjit4Scan3runERKNS_7RequestE
retire _ZNK7scanjit4Scan6sourceB5cxx11ESt17basic_string_viewIcSt11char_traitsIcEE
retire _ZNK7scanjit4Scan7prepareERKNS_7RequestE
retire _ZNK7scanjit4Scan8analysisEv
retire _ZNK7scanjit5Array7copy_toENS_11BasicColumnIvEE
retire _ZNK7scanjit6Engine10cache_infoEv
retire _ZNK7scanjit6Engine11clear_cacheEv
retire _ZNK7scanjit6Engine14cache_countersEv
retire _ZNK7scanjit6Engine7analyzeESt17basic_string_viewIcSt11char_traitsIcEERKNS_7OptionsE
retire _ZNK7scanjit6Engine7compileESt17basic_string_viewIcSt11char_traitsIcEERKNS_7OptionsE
retire _ZNK7scanjit6Result4rowsEv
retire _ZNK7scanjit6Result4waitEv
retire _ZNK7scanjit6Result5statsEv
retire _ZNK7scanjit6Result8segmentsEv
retire _ZNK7scanjit6Scalar2toENS_4TypeE
.byte 0
.popsection
)");
