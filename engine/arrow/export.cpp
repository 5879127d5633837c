// Hands results to Arrow's consumers. Each struct has a share of its own in the data, since a
// consumer may move a child out and release its parent.
#include "engine/arrow/export.hpp"

#include <cerrno>
#include <type_traits>
#include <utility>

#include "engine/core/convert.hpp"
#include "scanjit/arrow.hpp"

namespace scanjit {
namespace {

using Shared = std::shared_ptr<const engine::arrow::Export>;

/// The `private_data` of a schema or an array.
template <class Struct>
struct Share {
  explicit Share(const Shared& of) : data(of), children(of->children.size()) {}
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() {
    for (Struct& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  Shared data;
  std::vector<Struct> children;
  std::vector<Struct*> addresses;
};

template <class Private, class Struct>
void release(Struct* exported) {
  delete static_cast<Private*>(exported->private_data);
  exported->release = nullptr;
}

template <class Struct>
Struct exported(const Shared& data) {
  auto share = std::make_unique<Share<Struct>>(data);
  for (std::size_t i = 0; i < data->children.size(); ++i)
    share->addresses.push_back(&(share->children[i] = exported<Struct>(data->children[i])));
  Struct result{};
  if constexpr (std::is_same_v<Struct, ArrowSchema>) {
    result.format = data->format.c_str();
    result.name = data->name.c_str();
    result.flags = ARROW_FLAG_NULLABLE;
  } else {
    result.length = static_cast<std::int64_t>(data->rows);
    result.null_count = static_cast<std::int64_t>(data->nulls);
    result.n_buffers = std::ssize(data->buffers);
    result.buffers = const_cast<const void**>(data->buffers.data());
  }
  result.n_children = std::ssize(share->addresses);
  result.children = share->addresses.data();
  result.release = release<Share<Struct>>;
  result.private_data = share.release();
  return result;
}

/// The `private_data` of a stream, which has one batch.
struct Reader {
  Shared data;
  bool is_read = false;
};

template <class Struct>
int read(ArrowArrayStream* stream, Struct* out) {
  auto& reader = *static_cast<Reader*>(stream->private_data);
  try {
    const bool is_end = std::is_same_v<Struct, ArrowArray> && std::exchange(reader.is_read, true);
    *out = is_end ? Struct{} : exported<Struct>(reader.data);
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

}  // namespace

void ArrowResult::export_to(ArrowSchema* schema, ArrowArray* array) const {
  engine::guarded([&] {
    if (schema == nullptr || array == nullptr)
      engine::refuse("arrow", "there is no Arrow schema or array to export to");
    *schema = exported<ArrowSchema>(data_);
    *array = exported<ArrowArray>(data_);
  });
}

void ArrowResult::export_to(ArrowArrayStream* stream) const {
  engine::guarded([&] {
    if (stream == nullptr) engine::refuse("arrow", "there is no Arrow stream to export to");
    *stream = {.get_schema = read<ArrowSchema>,
               .get_next = read<ArrowArray>,
               .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
               .release = release<Reader>,
               .private_data = new Reader{data_}};
  });
}

}  // namespace scanjit
