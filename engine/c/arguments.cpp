// Refuses only what C++ could not express. The engine checks the rest.
#include "engine/c/arguments.hpp"

#include "engine/c/boundary.hpp"

namespace scanjit::c {
namespace {

using Form = Segments::Form;

static_assert(static_cast<int>(Form::Ids) == SCANJIT_SEGMENTS_IDS &&
              static_cast<int>(Mode::Final) == SCANJIT_MODE_FINAL &&
              static_cast<int>(Strategy::Speculative) == SCANJIT_STRATEGY_SPECULATIVE &&
              static_cast<int>(Type::BFloat16) + SCANJIT_BOOL == SCANJIT_BFLOAT16);

Type type_of_c(scanjit_type type, std::string_view name) {
  if (type == SCANJIT_ABSENT) refuse(name, "has no type");
  if (type < SCANJIT_BOOL || type > SCANJIT_BFLOAT16) {
    refuse(name, "has the unknown type " + std::to_string(type));
  }
  return static_cast<Type>(type - SCANJIT_BOOL);
}

/// Data without a type counts as given, so that it is refused and not ignored.
template <class ScalarOrColumn>
bool is_given(const ScalarOrColumn& value) {
  return value.type != SCANJIT_ABSENT || value.data != nullptr;
}

Scalar scalar(const scanjit_scalar& given, std::string_view name) {
  if (given.data == nullptr) refuse(name, "has no data");
  return {type_of_c(given.type, name), given.data};
}

template <class Named>
std::vector<Named> named_columns(const scanjit_named_column* first, std::size_t count,
                                 std::string_view field) {
  std::vector<Named> columns;
  for (const scanjit_named_column& given : list(first, count, field)) {
    const std::string name = text(given.name, "a column's name");
    columns.push_back({name, column(given.column, "'" + name + "'")});
  }
  return columns;
}

std::vector<Setting> settings(const scanjit_setting* first, std::size_t count,
                              std::string_view field) {
  std::vector<Setting> settings;
  for (const scanjit_setting& given : list(first, count, field)) {
    const std::string name = text(given.name, "a setting's name");
    const std::string subject = "'" + name + "'";
    if (is_given(given.value) == is_given(given.column)) {
      refuse(subject, "needs either a value or a column");
    }
    if (is_given(given.value)) {
      settings.push_back({name, scalar(given.value, subject)});
    } else {
      settings.push_back({name, Column(column(given.column, subject))});
    }
  }
  return settings;
}

void refuse_other_forms_fields(const scanjit_segments& given, Form form) {
  const auto check = [](bool is_set, bool is_taken, std::string_view field) {
    if (is_set && !is_taken) refuse(field, "does not belong to this form of segments");
  };
  const bool axis = form == Form::Axis;
  check(is_given(given.column), form != Form::Whole && form != Form::Length && !axis, "column");
  check(is_given(given.end), form == Form::Ranges, "end");
  check(is_given(given.output_begin), form == Form::Ranges, "output_begin");
  check(is_given(given.order), form == Form::Groups || form == Form::Ids, "order");
  check(given.number != 0, form == Form::Length || form == Form::Ids || axis, "number");
  check(given.shape != nullptr || given.strides != nullptr, axis || given.rank != 0, "a shape");
  check(given.axis != 0, !axis && given.rank != 0, "axis");
}

Segments segments_of_line(const scanjit_segments& given, Form form) {
  const auto first = [&] { return column(given.column, "the segments' column"); };
  const std::optional<Column> order = optional_column(given.order, "the segments' order");
  switch (form) {
    case Form::Whole:
    case Form::Axis: break;
    case Form::Offsets: return Segments::offsets(first());
    case Form::Ranges:
      return Segments::ranges(first(), column(given.end, "the segments' end"),
                              optional_column(given.output_begin, "the segments' output_begin"));
    case Form::Length: return Segments::length(given.number);
    case Form::Heads: return Segments::heads(first());
    case Form::Runs: return Segments::runs(first());
    case Form::Groups: return Segments::groups(first(), order);
    case Form::Ids: return Segments::ids(first(), given.number, order);
  }
  return {};
}

template <class T>
std::vector<T> per_axis(const T* values, std::size_t rank, std::string_view name) {
  const auto all = list(values, rank, name);
  return {all.begin(), all.end()};
}

Segments segments(const scanjit_segments& given) {
  const Form form = enumerator(given.form, Form::Ids, "the form of the segments");
  refuse_other_forms_fields(given, form);
  Segments line = segments_of_line(given, form);
  if (form != Form::Axis && given.rank == 0) return line;
  return line.along(per_axis(given.shape, given.rank, "the segments' shape"),
                    form == Form::Axis ? given.number : given.axis,
                    per_axis(given.strides, given.strides != nullptr ? given.rank : 0, "strides"));
}

template <class Entry>
void add_dimensions(std::vector<Entry>& entries, const scanjit_dimensions* given) {
  for (std::size_t i = 0; given != nullptr && i < entries.size(); ++i) {
    const auto& [rank, shape, strides, is_complex] = given[i];
    entries[i].dimensions = {per_axis(shape, rank, "the shape of '" + entries[i].name + "'"),
                             per_axis(strides, strides != nullptr ? rank : 0, "strides"),
                             is_complex != 0};
  }
}

class Allocator final : public MemoryResource {
 public:
  explicit Allocator(const scanjit_allocator& calls) : calls_(calls) {
    if (calls.allocate == nullptr || calls.deallocate == nullptr) {
      refuse("the allocator", "needs both of its functions");
    }
  }

  void* allocate(std::size_t bytes, CUstream_st* stream) override {
    if (void* memory = calls_.allocate(calls_.context, bytes, stream)) return memory;
    throw Error(Error::Kind::System, "out-of-memory",
                "the allocator has no " + std::to_string(bytes) + " bytes of scratch memory");
  }

  void deallocate(void* memory, std::size_t bytes, CUstream_st* stream) noexcept override {
    calls_.deallocate(calls_.context, memory, bytes, stream);
  }

 private:
  scanjit_allocator calls_;
};

}  // namespace

MutableColumn column(const scanjit_column& given, std::string_view name) {
  if (given.strided == 0 && given.stride != 0 && given.stride != 1) {
    refuse(name, "has a stride, but is not marked as strided");
  }
  return {type_of_c(given.type, name), const_cast<void*>(given.data), given.size,
          given.strided != 0 ? given.stride : 1};
}

std::optional<Column> optional_column(const scanjit_column& given, std::string_view name) {
  if (!is_given(given)) return std::nullopt;
  return Column(column(given, name));
}

EngineOptions from_c(const scanjit_engine_options* given) {
  const scanjit_engine_options known = read_sized(given, "options");
  EngineOptions options{.threads = known.threads};
  if (known.cache_folder != nullptr) options.cache_folder = known.cache_folder;
  if (known.cache_max_bytes != nullptr) options.cache_max_bytes = *known.cache_max_bytes;
  return options;
}

Options from_c(const scanjit_options* given) {
  const scanjit_options known = read_sized(given, "options");
  Options options{.strategy = enumerator(known.strategy, Strategy::Speculative, "strategy"),
                  .exact = known.exact != 0,
                  .relaxed = known.relaxed != 0,
                  .nulls = enumerator(known.nulls, Nulls::Hold, "nulls")};
  if (known.start_column != nullptr) options.start_column = known.start_column;
  if (known.reserved != 0) refuse("options", "sets a field of a later release of scanjit");
  if (known.file != nullptr) options.file = known.file;
  if (known.start_from_first_row != 0) {
    if (is_given(known.start)) refuse("start", "cannot be given with start_from_first_row");
    options.start = FirstRow{};
  } else if (is_given(known.start)) {
    options.start = scalar(known.start, "start");
  }
  for (const auto& [name, type] : list(known.types, known.type_count, "types")) {
    options.types.push_back({text(name, "a name in types"), type_of_c(type, "an entry of types")});
  }
  for (const char* name : list(known.parameters, known.parameter_count, "parameters")) {
    options.parameters.emplace_back(text(name, "a parameter's name"));
  }
  return options;
}

Window from_c(const scanjit_window* given) {
  const scanjit_window known = read_sized(&required(given, "window"), "window");
  return {scalar(known.width, "the window's width"), optional_column(known.on, "the window's 'on'"),
          known.min_rows};
}

OwnedRequest from_c(const scanjit_request* given) {
  const scanjit_request known = read_sized(&required(given, "request"), "request");
  Request request{
      .inputs = named_columns<Input>(known.inputs, known.input_count, "inputs"),
      .outputs = named_columns<Output>(known.outputs, known.output_count, "outputs"),
      .segments = segments(read_sized(known.segments, "segments")),
      .parameters = settings(known.parameters, known.parameter_count, "parameters"),
      .stream = static_cast<CUstream_st*>(known.stream),
      .mode = enumerator(known.mode, Mode::Final, "mode"),
      .direction = enumerator(known.direction, Direction::Reverse, "direction"),
      .initial_state = settings(known.initial_state, known.initial_state_count, "initial_state"),
      .final_state =
          named_columns<Output>(known.final_state, known.final_state_count, "final_state")};
  add_dimensions(request.inputs, known.input_dimensions);
  add_dimensions(request.outputs, known.output_dimensions);
  add_dimensions(request.parameters, known.parameter_dimensions);
  add_dimensions(request.initial_state, known.initial_state_dimensions);
  add_dimensions(request.final_state, known.final_state_dimensions);
  for (std::size_t i = 0; known.input_validity != nullptr && i < request.inputs.size(); ++i)
    request.inputs[i].validity = {known.input_validity[i].bits, known.input_validity[i].offset};
  if (known.window != nullptr) request.window = from_c(known.window);
  if (is_given(known.null_flags))
    request.null_flags = Output{"", column(known.null_flags, "null_flags")};
  if (is_given(known.kept_offsets))
    request.kept_offsets = column(known.kept_offsets, "kept_offsets");
  if (is_given(known.snapshots)) request.snapshots = column(known.snapshots, "snapshots");
  if (known.cancelled != nullptr) {
    request.cancelled = [ask = known.cancelled, context = known.cancelled_context] {
      return ask(context) != 0;
    };
  }

  std::unique_ptr<MemoryResource> resource;
  if (known.scratch != nullptr || known.scratch_bytes != 0) {
    if (known.allocator != nullptr) refuse("scratch", "cannot be given with an allocator");
    request.scratch = ScratchBuffer{known.scratch, known.scratch_bytes};
  } else if (known.allocator != nullptr) {
    resource = std::make_unique<Allocator>(*known.allocator);
    request.scratch = resource.get();
  }
  return {std::move(request), std::move(resource)};
}

Gradients from_c(const scanjit_gradients* given) {
  const scanjit_gradients known = read_sized(&required(given, "gradients"), "gradients");
  Gradients gradients{
      settings(known.outputs, known.output_count, "outputs"),
      settings(known.final_state, known.final_state_count, "final_state"),
      named_columns<Output>(known.inputs, known.input_count, "inputs"),
      named_columns<Output>(known.parameters, known.parameter_count, "parameters"),
      named_columns<Output>(known.initial_state, known.initial_state_count, "initial_state")};
  add_dimensions(gradients.outputs, known.output_dimensions);
  add_dimensions(gradients.final_state, known.final_state_dimensions);
  add_dimensions(gradients.inputs, known.input_dimensions);
  add_dimensions(gradients.parameters, known.parameter_dimensions);
  add_dimensions(gradients.initial_state, known.initial_state_dimensions);
  return gradients;
}

}  // namespace scanjit::c
