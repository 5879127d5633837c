// Prints, and reads and writes tables with a person watching.
#include "engine/cli/console.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>

#include "engine/cli/progress.hpp"
#include "engine/files/file.hpp"

namespace scanjit::cli {
namespace {

std::atomic<int> pending_interrupt = 0;

/// Leaves alone a signal that the caller chose to ignore, as `nohup` does.
void handle_interrupts(void (*handler)(int)) {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

struct DeferredInterrupts {
  DeferredInterrupts() {
    handle_interrupts([](int signal) { pending_interrupt = signal; });
  }
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts() {
    handle_interrupts(SIG_DFL);
    if (const int signal = pending_interrupt.exchange(0)) std::raise(signal);
  }
};

}  // namespace

void print(std::string_view text) {
  OutputFile file = OutputFile::standard_output();
  file.write(text);
  file.close();
}

void print_aside(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

Table load_table(const std::filesystem::path& input, Selection selection) {
  selection.watcher = on_terminal;
  Table table = read_table(input, selection);
  for (const std::string& warning : table.warnings) print_aside(warning);
  return table;
}

void save_tables(std::span<const OutputTable> tables) {
  std::optional<DeferredInterrupts> deferred;  // Only if there is a file to protect.
  if (!std::ranges::all_of(tables, is_stream, &OutputTable::path)) deferred.emplace();
  write_tables(tables, on_terminal, [] {
    if (pending_interrupt != 0) throw std::runtime_error("interrupted");
  });
}

}  // namespace scanjit::cli
