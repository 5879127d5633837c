// The cache's level in memory: the modules used last, and those being made right now.
#pragma once

#include <cstddef>
#include <exception>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace scanjit::runtime::cache {

/// An evicted module lives on for as long as anyone holds it.
template <class Module>
class MemoryLevel {
 public:
  using Shared = std::shared_ptr<const Module>;

  explicit MemoryLevel(std::size_t capacity) : capacity_(capacity) {}

  /// The module for `key`, from `make()` if it is absent. Threads that ask meanwhile share that
  /// call's result or its exception. An exception is not remembered.
  template <class Make>
  Shared find_or_make(const std::string& key, Make make) {
    std::unique_lock lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) {
      const auto [module, place] = found->second;
      if (place != recent_.end()) recent_.splice(recent_.begin(), recent_, place);
      lock.unlock();
      return module.get();
    }
    std::promise<Shared> promise;
    entries_.emplace(key, Entry{promise.get_future(), recent_.end()});
    lock.unlock();

    Shared module;
    try {
      module = make();
    } catch (...) {
      forget(key);
      promise.set_exception(std::current_exception());
      throw;
    }
    promise.set_value(module);
    admit(key);
    return module;
  }

 private:
  struct Entry {
    std::shared_future<Shared> module;
    std::list<std::string>::iterator place;  ///< `recent_.end()` until the module is made.
  };

  void forget(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    entries_.erase(key);
  }

  void admit(const std::string& key) {
    typename decltype(entries_)::node_type evicted;  // Unloaded after the lock is released.
    const std::scoped_lock lock(mutex_);
    entries_.at(key).place = recent_.insert(recent_.begin(), key);
    if (recent_.size() > capacity_) {
      evicted = entries_.extract(recent_.back());
      recent_.pop_back();
    }
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  std::list<std::string> recent_;  ///< Keys, the last used first.
};

}  // namespace scanjit::runtime::cache
