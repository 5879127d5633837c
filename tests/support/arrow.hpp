// A producer of Arrow's structs, which owns all their memory and counts their releases.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "scanjit/arrow.h"

namespace scanjit::test {

/// Validity is text with a `0` for each null, or empty for no bitmap.
class Producer {
 public:
  ArrowSchema* schema(const char* format, const char* name = "",
                      std::vector<ArrowSchema*> children = {}) {
    auto* made = counted<ArrowSchema>();
    made->format = format;
    made->name = name;
    made->n_children = std::ssize(children);
    made->children = keep(std::move(children)).data();
    return made;
  }

  ArrowArray* numbers(std::vector<std::int64_t> values, const std::string& valid = "") {
    const auto& kept = keep(std::move(values));
    return array(std::ssize(kept), valid, {kept.data()});
  }

  /// With 64-bit offsets.
  ArrowArray* texts(const std::vector<std::string>& cells, const std::string& valid = "") {
    auto& bytes = keep(std::string());
    auto& offsets = keep(std::vector<std::int64_t>{0});
    for (const std::string& cell : cells) offsets.push_back(std::ssize(bytes += cell));
    return array(std::ssize(cells), valid, {offsets.data(), bytes.data()});
  }

  ArrowArray* table(std::vector<ArrowArray*> children, const std::string& valid = "") {
    ArrowArray* made = array(children[0]->length, valid, {});
    made->n_children = std::ssize(children);
    made->children = keep(std::move(children)).data();
    return made;
  }

  /// It has only one at a time.
  ArrowArrayStream* stream(ArrowSchema* schema, const std::vector<ArrowArray*>& batches) {
    schema_ = schema;
    batches_.assign(batches.begin(), batches.end());
    auto* made = counted<ArrowArrayStream>();
    made->get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
      *out = *owner_of(self).schema_;
      return 0;
    };
    made->get_next = [](ArrowArrayStream* self, ArrowArray* out) {
      auto& left = owner_of(self).batches_;
      *out = left.empty() ? ArrowArray{} : *left.front();
      if (!left.empty()) left.pop_front();
      return 0;
    };
    made->get_last_error = [](ArrowArrayStream*) { return "the disk is on fire"; };
    return made;
  }

  int released = 0;

 private:
  template <class Struct>
  static Producer& owner_of(Struct* made) {
    return *static_cast<Producer*>(made->private_data);
  }

  template <class T>
  T& keep(T value) {
    const auto kept = std::make_shared<T>(std::move(value));
    memory_.push_back(kept);
    return *kept;
  }

  template <class Struct>
  Struct* counted() {
    Struct& made = keep(Struct{});
    made.private_data = this;
    made.release = [](Struct* self) {
      ++owner_of(self).released;
      self->release = nullptr;
    };
    return &made;
  }

  ArrowArray* array(std::int64_t length, const std::string& valid,
                    std::vector<const void*> buffers) {
    auto& bits = keep(std::vector<std::uint8_t>((valid.size() + 7) / 8));
    for (std::size_t row = 0; row < valid.size(); ++row)
      bits[row / 8] |= static_cast<int>(valid[row] == '1') << row % 8;
    buffers.insert(buffers.begin(), valid.empty() ? nullptr : bits.data());
    auto* made = counted<ArrowArray>();
    made->length = length;
    made->null_count = -1;
    made->n_buffers = std::ssize(buffers);
    made->buffers = keep(std::move(buffers)).data();
    return made;
  }

  std::vector<std::shared_ptr<void>> memory_;
  ArrowSchema* schema_ = nullptr;
  std::deque<ArrowArray*> batches_;
};

}  // namespace scanjit::test
