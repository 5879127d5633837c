// The public `ArrowTable` and `ArrowColumn`, which own what Arrow's producers hand over.
#include <algorithm>
#include <deque>
#include <system_error>
#include <utility>

#include "engine/arrow/chunks.hpp"
#include "engine/core/convert.hpp"

namespace scanjit {
namespace {

using engine::refuse;
using engine::arrow::Chunks;
using engine::arrow::Import;
using engine::arrow::Layout;

/// One of Arrow's three structs, moved here as its interface says.
template <class Struct>
struct Owned : Struct {
  explicit Owned(Struct* from = nullptr) : Struct(from != nullptr ? *from : Struct{}) {
    if (from != nullptr) from->release = nullptr;
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

const ArrowSchema& checked(const ArrowSchema* schema) {
  if (schema == nullptr || schema->format == nullptr || schema->n_children < 0 ||
      (schema->n_children > 0 && schema->children == nullptr))
    refuse("arrow", "an Arrow schema is missing, or lacks its format or its children");
  return *schema;
}

std::shared_ptr<Import> import_of(std::shared_ptr<const void> owner, Chunks column) {
  const ArrowSchema& schema = checked(column.schema);
  const char* format = (schema.dictionary != nullptr ? checked(schema.dictionary) : schema).format;
  // NOLINTNEXTLINE(modernize-make-shared): not every compiler lets that make an aggregate.
  return std::shared_ptr<Import>(new Import{std::move(owner), std::move(column),
                                            schema.name != nullptr ? schema.name : "", format,
                                            engine::arrow::parse_format(format)});
}

std::string label_or_name(std::string_view label, const std::string& name) {
  if (!label.empty()) return std::string(label);
  return name.empty() ? "the column" : fmt::format("the column '{}'", name);
}

}  // namespace

struct ArrowTable::Batches {
  explicit Batches(ArrowSchema* from = nullptr) : schema(from) {}

  Owned<ArrowSchema> schema;
  std::deque<Owned<ArrowArray>> arrays;
};

ArrowTable::ArrowTable(ArrowSchema* schema, ArrowArray* array) {
  Owned own_schema(schema);
  Owned own_array(array);
  engine::guarded([&] {
    if (own_schema.release == nullptr || own_array.release == nullptr)
      refuse("arrow", "the Arrow array or its schema is missing, or has been released");
    const auto batches = std::make_shared<Batches>(&own_schema);
    batches->arrays.emplace_back(&own_array);
    divide(batches);
  });
}

// The producer's callbacks may run any code, a scan or a fork included, so they are not guarded.
ArrowTable::ArrowTable(ArrowArrayStream* stream) {
  Owned own(stream);
  if (own.release == nullptr) refuse("arrow", "the Arrow stream is missing, or has been released");
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* message = own.get_last_error(&own);
    refuse("arrow", "the Arrow stream failed: {}",
           message != nullptr ? message : std::generic_category().message(status));
  };
  const auto batches = std::make_shared<Batches>();
  check(own.get_schema(&own, &batches->schema));
  do {
    check(own.get_next(&own, &batches->arrays.emplace_back()));
  } while (batches->arrays.back().release != nullptr);
  batches->arrays.pop_back();
  engine::guarded([&] { divide(batches); });
}

void ArrowTable::divide(const std::shared_ptr<const Batches>& batches) {
  const ArrowSchema& schema = checked(&batches->schema);
  Chunks whole{&schema};
  for (const ArrowArray& array : batches->arrays) whole.append(&array, 0, array.length);
  rows_ = whole.size;
  is_struct_ = std::string_view(schema.format) == "+s";
  if (!is_struct_) return columns_.push_back(ArrowColumn(import_of(batches, std::move(whole))));

  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    Chunks column{schema.children[i]};
    for (const auto& batch : whole.chunks) {
      const ArrowArray& array = *batch.array;
      if (array.n_children != schema.n_children || array.children == nullptr ||
          array.n_buffers < 1 || array.buffers == nullptr)
        refuse("arrow", "an Arrow struct array does not match its schema");
      column.append(array.children[i], array.offset, array.length, batch.validity());
    }
    columns_.push_back(ArrowColumn(import_of(batches, std::move(column))));
  }
}

const ArrowColumn& ArrowTable::operator[](std::string_view name) const {
  const auto count = std::ranges::count(columns_, name, &ArrowColumn::name);
  if (count == 1) return *std::ranges::find(columns_, name, &ArrowColumn::name);
  if (count > 1) refuse("duplicate-name", "the table has several columns called '{}'", name);
  std::string names;
  for (const ArrowColumn& column : columns_)
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", column.name());
  refuse("missing-column", "the table has no column '{}'; it has {}", name,
         names.empty() ? "none" : names);
}

ArrowColumn::ArrowColumn(std::shared_ptr<Import> data) : data_(std::move(data)) {}

const std::string& ArrowColumn::name() const { return data_->name; }
std::size_t ArrowColumn::size() const { return data_->column.size; }
const std::string& ArrowColumn::format() const { return data_->format_text; }
std::string_view ArrowColumn::unit() const { return data_->format.unit; }

Input ArrowColumn::input(std::string name, std::string_view label) const {
  return engine::guarded([&] {
    const std::string subject = label_or_name(label, data_->name);
    const engine::arrow::Format& format = data_->format;
    if (format.layout == Layout::Decimal) {
      refuse("column-type",
             "{} is {}, which would not stay exact; cast it to float64, or for exact "
             "sums scale it to whole units, such as cents, and cast it to int64",
             subject, format.name);
    }
    if (format.layout == Layout::Unreadable || format.layout > Layout::Numbers)
      refuse("column-type", "{} is {}, which no column can be; pass numbers or times", subject,
             format.name);
    const auto& cells = data_->cells(KeyUse::Values, subject);
    return Input{.name = std::move(name),
                 .column = std::get<Column>(cells.values),
                 .validity = cells.validity};
  });
}

KeyColumn ArrowColumn::key(KeyUse use, std::string_view label) const {
  return engine::guarded([&] {
    const std::string subject = label_or_name(label, data_->name);
    return data_->cells(use, subject).key(subject);
  });
}

std::size_t ArrowColumn::null_count() const {
  return engine::guarded(
      [&] { return data_->cells(KeyUse::Values, label_or_name({}, data_->name)).nulls; });
}

}  // namespace scanjit
