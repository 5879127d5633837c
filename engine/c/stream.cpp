// The C API's streams.
#include "scanjit/stream.h"

#include <deque>
#include <vector>

#include "engine/c/arguments.hpp"
#include "engine/c/boundary.hpp"
#include "engine/core/bitmap.hpp"
#include "engine/segments/key_code.hpp"
#include "scanjit/stream.hpp"

namespace scanjit::c {
namespace {

bool is_given(const auto& value) { return value.type != SCANJIT_ABSENT || value.data != nullptr; }

// Settings are read as a request's are.
std::vector<Setting> settings_of(const scanjit_setting* first, std::size_t count) {
  scanjit_request request{};
  request.struct_size = sizeof request;
  request.parameters = first;
  request.parameter_count = count;
  return from_c(&request).request.parameters;
}

Scalar width_of(const scanjit_scalar& width) {
  const scanjit_window window{sizeof window, width, {}, 0};
  return from_c(&window).width;
}

StreamOptions options_of(const scanjit_stream_options* given) {
  const scanjit_stream_options known = read_sized(given, "options");
  StreamOptions options{.parameters = settings_of(known.parameters, known.parameter_count),
                        .name = known.name != nullptr ? known.name : "",
                        .mode = enumerator(known.mode, Mode::Final, "mode"),
                        .direction = enumerator(known.direction, Direction::Reverse, "direction")};
  for (const char* name : list(known.key_names, known.key_count, "key_names"))
    options.key_names.emplace_back(text(name, "a key's name"));
  StreamWindow window{.on = known.window_on != 0,
                      .min_rows = std::max<std::size_t>(known.min_rows, 1)};
  if (known.window_duration != nullptr) {
    if (is_given(known.window)) refuse("window", "cannot be given with window_duration");
    window.width = known.window_duration;
  } else if (is_given(known.window)) {
    window.width = width_of(known.window);
  } else {
    if (window.on || known.min_rows != 0)
      refuse("options", "has window_on or min_rows, but no window");
    return options;
  }
  options.window = window;
  return options;
}

KeyColumns keys_of(const scanjit_key_column* first, std::size_t count) {
  KeyColumns keys;
  for (const scanjit_key_column& given : list(first, count, "keys")) {
    KeyColumn& key = keys.emplace_back();
    key.validity = given.validity;
    key.validity_offset = given.validity_offset;
    if (const std::optional<Column> numbers = optional_column(given.column, "a key")) {
      if (given.texts != nullptr || given.text_count != 0)
        refuse("a key", "has both a column and texts");
      key.values = *numbers;
      continue;
    }
    key.values = TextColumn{
        list(given.texts, given.text_count, "a key's texts").size(),
        [&given](std::size_t row) -> std::string_view {
          const char* text = given.texts[row];
          if (text == nullptr) return engine::kNullKey;
          return {text, given.lengths != nullptr ? given.lengths[row] : std::strlen(text)};
        }};
  }
  return keys;
}

auto with_batch(const scanjit_batch* given, auto use) {
  const scanjit_batch known = read_sized(&required(given, "batch"), "batch");
  const OwnedRequest owned = from_c(known.request);
  const Request& request = owned.request;
  if (request.segments.form() != Segments::Form::Whole || request.mode != Mode::Inclusive ||
      request.direction != Direction::Forward || !request.initial_state.empty() ||
      !request.final_state.empty() || request.window)
    refuse("a batch's request", "cannot have segments, a mode, a direction, a state or a window");
  StreamBatch batch = batch_of(request, keys_of(known.keys, known.key_count));
  batch.order = optional_column(known.order, "order");
  batch.on = optional_column(known.on, "on");
  if (known.on_unit != nullptr) batch.on_unit = known.on_unit;
  if (known.time_unit != nullptr) batch.time_unit = known.time_unit;
  return use(batch);
}

/// A state as C structs, which point into this object.
class StateView : public scanjit_state {
 public:
  explicit StateView(StateTable table) : scanjit_state{}, table_(std::move(table)) {
    for (const StateColumn& column : table_)
      columns_.push_back({column.name.c_str(), values_of(column)});
    struct_size = sizeof(scanjit_state);
    rows = columns_.front().values.column.size + columns_.front().values.text_count;
    columns = columns_.data();
    column_count = columns_.size();
  }

 private:
  scanjit_key_column values_of(const StateColumn& column) {
    scanjit_key_column values{};
    auto& [texts, lengths, validity] = memory_.emplace_back();
    if (!column.nulls.empty()) {
      validity.emplace(column.nulls.size());
      for (std::size_t row = 0; row < column.nulls.size(); ++row) {
        if (column.nulls[row]) validity->clear(row);
      }
      values.validity = validity->validity().bits;
    }
    if (const auto* numbers = std::get_if<Array>(&column.values)) {
      values.column = {to_c(numbers->type()), numbers->data(), numbers->size(), 0, 0};
      return values;
    }
    for (const std::string& cell : std::get<std::vector<std::string>>(column.values)) {
      texts.push_back(cell.c_str());
      lengths.push_back(cell.size());
    }
    values.texts = texts.data();
    values.text_count = texts.size();
    values.lengths = lengths.data();
    return values;
  }

  struct Memory {
    std::vector<const char*> texts;
    std::vector<std::size_t> lengths;
    std::optional<engine::Bitmap> validity;
  };

  StateTable table_;
  std::deque<Memory> memory_;
  std::vector<scanjit_state_column> columns_;
};

}  // namespace
}  // namespace scanjit::c

using namespace scanjit;
using namespace scanjit::c;

struct scanjit_stream {
  Stream stream;
};

scanjit_status scanjit_stream_create(const scanjit_scan* scan,
                                     const scanjit_stream_options* options,
                                     scanjit_stream** stream) {
  return attempt([&] {
    required(stream, "stream") = nullptr;
    *stream = new scanjit_stream{Stream(scan_of(scan), options_of(options))};
  });
}

void scanjit_stream_destroy(scanjit_stream* stream) { delete stream; }

scanjit_status scanjit_stream_push(scanjit_stream* stream, const scanjit_batch* batch,
                                   scanjit_pushed* pushed) {
  return attempt([&] {
    write_sized({}, pushed, "pushed");  // It must not be refused once the stream has changed.
    const Pushed done = with_batch(
        batch, [&](const StreamBatch& own) { return required(stream, "stream").stream.push(own); });
    write_sized({0, done.rows, done.keys}, pushed, "pushed");
  });
}

scanjit_status scanjit_stream_prepare(scanjit_stream* stream, const scanjit_batch* batch) {
  return attempt([&] {
    with_batch(batch,
               [&](const StreamBatch& own) { required(stream, "stream").stream.prepare(own); });
  });
}

scanjit_status scanjit_stream_size(const scanjit_stream* stream, size_t* keys) {
  return attempt([&] { required(keys, "keys") = required(stream, "stream").stream.size(); });
}

scanjit_status scanjit_stream_erase(scanjit_stream* stream, const scanjit_key_column* keys,
                                    size_t key_count, size_t* erased) {
  return attempt([&] {
    const std::size_t count = required(stream, "stream").stream.erase(keys_of(keys, key_count));
    if (erased != nullptr) *erased = count;
  });
}

scanjit_status scanjit_stream_save(const scanjit_stream* stream, const char* path) {
  return attempt([&] { required(stream, "stream").stream.save(text(path, "path")); });
}

scanjit_status scanjit_stream_load(scanjit_stream* stream, const char* path) {
  return attempt([&] { required(stream, "stream").stream.load(text(path, "path")); });
}

scanjit_status scanjit_stream_set_operator(scanjit_stream* stream, const scanjit_scan* scan,
                                           const scanjit_setting* parameters,
                                           size_t parameter_count) {
  return attempt([&] {
    required(stream, "stream")
        .stream.set_operator(scan_of(scan), settings_of(parameters, parameter_count));
  });
}

scanjit_status scanjit_stream_state(const scanjit_stream* stream, const scanjit_key_column* keys,
                                    size_t key_count, const scanjit_state** state) {
  return attempt([&] {
    required(state, "state") = nullptr;
    const Stream& own = required(stream, "stream").stream;
    *state = new StateView(key_count == 0 ? own.state() : own.state(keys_of(keys, key_count)));
  });
}

void scanjit_state_destroy(const scanjit_state* state) {
  delete static_cast<const StateView*>(state);
}
