// Recycles events and mailboxes, and notices finished work without waiting for it.
#include "runtime/cuda/ledger.hpp"

#include <cstddef>
#include <cstring>
#include <map>
#include <utility>

#include "runtime/cuda/driver.hpp"

namespace scanjit::runtime::cuda {

std::shared_ptr<Ledger> Ledger::of(const Context& context) {
  static std::mutex mutex;
  // Never destroyed: at exit, work may be in flight and the driver may be gone.
  static auto& ledgers = *new std::map<unsigned long long, std::shared_ptr<Ledger>>;
  const std::scoped_lock lock(mutex);
  if (const auto found = ledgers.find(context.id); found != ledgers.end()) return found->second;

  // A new context is the moment to let go of those that have been destroyed.
  std::erase_if(ledgers, [](const auto& entry) {
    Ledger& ledger = *entry.second;
    if (ledger.is_alive()) return false;
    ledger.in_flight_.clear();  // No submission can race with this, since none can start.
    return true;
  });
  return ledgers.emplace(context.id, std::make_shared<Ledger>(context)).first->second;
}

Ledger::Ledger(const Context& context) : context_(context), witness_(pin_mailboxes()) {}

/// Pinning is slow, so it is done for many batches at once.
void* Ledger::pin_mailboxes() {
  constexpr std::size_t kCount = 1024;
  void* pinned = nullptr;
  check(driver().cuMemHostAlloc(&pinned, kCount * Completion::kMailboxBytes,
                                CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
        "pin host memory");
  for (std::size_t index = 0; index < kCount; ++index) {
    free_slots_.push_back(
        {.mailbox = static_cast<std::byte*>(pinned) + index * Completion::kMailboxBytes});
  }
  return pinned;
}

Ledger::Slot Ledger::take_slot() {
  const std::scoped_lock lock(mutex_);
  if (free_slots_.empty()) pin_mailboxes();
  Slot slot = free_slots_.back();
  if (slot.event == nullptr) {
    check(driver().cuEventCreate(&slot.event, CU_EVENT_DISABLE_TIMING), "create an event");
  }
  free_slots_.pop_back();
  std::memset(slot.mailbox, 0, Completion::kMailboxBytes);
  return slot;
}

void Ledger::return_slot(const Slot& slot) {
  const std::scoped_lock lock(mutex_);
  free_slots_.push_back(slot);
}

void Ledger::track(std::shared_ptr<const Work> work) {
  while (const std::shared_ptr<const Work> finished = take_finished()) finished->release();
  const std::scoped_lock lock(mutex_);
  in_flight_.push_back(std::move(work));
}

std::shared_ptr<const Work> Ledger::take_finished() {
  const std::scoped_lock lock(mutex_);
  if (in_flight_.empty()) return nullptr;
  std::shared_ptr<const Work> work = std::move(in_flight_.front());
  in_flight_.pop_front();
  if (work->has_finished()) return work;
  // To the back, so that one stalled stream does not hide the finished work of the others.
  in_flight_.push_back(std::move(work));
  return nullptr;
}

Work::Work(std::shared_ptr<Ledger> ledger)
    : ledger_(std::move(ledger)), slot_(ledger_->take_slot()) {}

Work::~Work() {
  // With no mark of its end, the work might yet write to the mailbox.
  if (marked_ == CUDA_SUCCESS) ledger_->return_slot(slot_);
}

void Work::keep_alive(std::shared_ptr<const void> resource) {
  resources_.push_back(std::move(resource));
}

void Work::belong_to(CUgraph graph) {
  using Flag = std::shared_ptr<std::atomic<bool>>;
  // It runs on a thread that may not call the driver, so the ledger does the releasing.
  const CUhostFn on_destruction = [](void* flag) {
    **std::unique_ptr<Flag>(static_cast<Flag*>(flag)) = true;
  };
  auto flag = std::make_unique<Flag>(std::make_shared<std::atomic<bool>>(false));
  CUuserObject object = nullptr;
  check(driver().cuUserObjectCreate(&object, flag.get(), on_destruction, 1,
                                    CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
        "join the graph");
  graph_is_gone_ = *flag.release();
  const CUresult retained = driver().cuGraphRetainUserObject(graph, object, 1, 0);
  driver().cuUserObjectRelease(object, 1);
  check(retained, "join the graph");
}

void Work::mark_end(CUstream stream) {
  if (!graph_is_gone_) marked_ = driver().cuEventRecord(slot_.event, stream);
}

bool Work::has_finished() const {
  if (graph_is_gone_) return *graph_is_gone_;
  return released_ || driver().cuEventQuery(slot_.event) != CUDA_ERROR_NOT_READY;
}

void Work::release() const {
  if (!released_.exchange(true)) resources_.clear();
}

void Work::wait() const {
  if (graph_is_gone_) {
    throw Failure(Failure::Cause::Device,
                  "a scan that was captured in a CUDA graph has no result to wait for; "
                  "synchronise with the graph's launch instead");
  }
  check(marked_, "finish the scan");
  if (!ledger_->is_alive()) {
    throw Failure(Failure::Cause::Device, "the CUDA context that the scan ran in no longer exists");
  }
  const ContextScope scope(ledger_->context());
  check(driver().cuEventSynchronize(slot_.event), "finish the scan");
  release();
  ledger_->staging().trim();
}

}  // namespace scanjit::runtime::cuda
