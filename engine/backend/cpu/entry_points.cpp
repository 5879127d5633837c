// Fetches a part's module, and looks up its entries.
#include "engine/backend/cpu/entry_points.hpp"

#include <string>

#include "engine/core/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace scanjit::engine {

EntryPoints::EntryPoints(const Generated& code, runtime::ModuleCache& cache)
    : code_(code), cache_(cache), origin_(load(code.parts.front())) {}

const EntryPoint& EntryPoints::find(Entry entry, Loading& loading) {
  if (std::ranges::count(code_.parts.front().entries, entry) == 0) loading.add(complete());
  return entry_points_[static_cast<std::size_t>(entry)];
}

Loading EntryPoints::complete() {
  const std::scoped_lock lock(mutex_);
  Loading loading;
  while (modules_.size() < code_.parts.size()) {
    const runtime::TraceRange range("scanjit compile");
    const Stopwatch watch;
    loading.add({load(code_.parts[modules_.size()]), watch.ms()});
  }
  return loading;
}

runtime::Origin EntryPoints::load(const Part& part) {
  using Signature = std::remove_pointer_t<decltype(EntryPoint::address)>;
  const auto [module, origin] = cache_.for_host(part.unit);
  for (const Entry entry : part.entries) {
    const std::string name = name_of(entry);
    entry_points_[static_cast<std::size_t>(entry)] = {
        module->function<Signature>(name), module->constant<std::uint64_t>(name + "_room")};
  }
  modules_.push_back(module);
  return origin;
}

}  // namespace scanjit::engine
