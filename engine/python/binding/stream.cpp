// Streams, their states as lists of columns, and the index of keys.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

using HeldKeys = std::vector<HeldKey>;
/// A name, an array or a list of texts, and a flag for each row if any is null.
using Columns = std::vector<std::tuple<std::string, nb::object, std::vector<bool>>>;

KeyColumns views_of(const HeldKeys& held) {
  KeyColumns keys;
  for (const HeldKey& key : held) keys.push_back(key.view());
  return keys;
}

auto without_gil(const auto& work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::object adopted(Array array) {
  const Column column = array;
  const nb::capsule owner(new Array(std::move(array)),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });
  return as_numpy(column, owner).cast();
}

// A key that is not UTF-8 stays `bytes`.
nb::object cell_of(const std::string& bytes) {
  if (PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), nullptr))
    return nb::steal(text);
  PyErr_Clear();
  return nb::bytes(bytes.data(), bytes.size());
}

Columns columns_of(const StateTable& table) {
  Columns columns;
  for (const auto& [name, values, nulls] : table) {
    if (const auto* numbers = std::get_if<Array>(&values)) {
      columns.emplace_back(name, adopted(*numbers), nulls);
      continue;
    }
    nb::list cells;
    for (const std::string& cell : std::get<std::vector<std::string>>(values))
      cells.append(cell_of(cell));
    columns.emplace_back(name, cells, nulls);
  }
  return columns;
}

StateTable table_of(const Columns& columns) {
  StateTable table;
  for (const auto& [name, values, nulls] : columns) {
    if (!nb::isinstance<nb::list>(values)) {
      table.push_back({name, Array(Tensor(values, false).column(), Device::cpu()), nulls});
      continue;
    }
    std::vector<std::string> cells;
    for (const nb::handle cell : values) {
      nb::bytes bytes;
      cells.push_back(nb::try_cast(cell, bytes) ? std::string(bytes.c_str(), bytes.size())
                                                : nb::cast<std::string>(cell));
    }
    table.push_back({name, std::move(cells), nulls});
  }
  return table;
}

void construct(Stream* self, const Scan& scan, std::vector<std::string> key_names, std::string name,
               bool final, bool exclusive, bool reverse, nb::handle width, bool on,
               std::size_t min_rows) {
  StreamOptions options{.key_names = std::move(key_names),
                        .name = std::move(name),
                        .mode = final       ? Mode::Final
                                : exclusive ? Mode::Exclusive
                                            : Mode::Inclusive,
                        .direction = reverse ? Direction::Reverse : Direction::Forward};
  if (nb::isinstance<nb::str>(width)) {
    options.window = {nb::cast<std::string>(width), on, min_rows};
  } else if (!width.is_none()) {
    options.window = {scalar_from(width), on, min_rows};
  }
  new (self) Stream(scan, options);
}

nb::object push(Stream& stream, const Request& request, const HeldKeys& keys, std::string on_unit,
                std::string time_unit, const nb::callable& finish) {
  nb::object result;
  StreamBatch batch = batch_of(request, views_of(keys));
  batch.on_unit = std::move(on_unit);
  batch.time_unit = std::move(time_unit);
  batch.before_commit = [&](const Pushed& pushed) {
    const nb::gil_scoped_acquire held;
    result = finish(nb::cast(pushed.run, nb::rv_policy::copy));
  };
  without_gil([&] { stream.push(batch); });
  return result;
}

void bind_tables(nb::module_& module) {
  module.def(
      "read_state",
      [](const std::filesystem::path& path) {
        return columns_of(without_gil([&] { return read_state(path); }));
      },
      "path"_a, nb::sig("def read_state(path: str | os.PathLike[str]) -> list[typing.Any]"));
  module.def(
      "write_state",
      [](const std::filesystem::path& path, const Columns& columns) {
        without_gil([&, table = table_of(columns)] { write_state(path, table); });
      },
      "path"_a, "columns"_a,
      nb::sig("def write_state(path: str | os.PathLike[str], columns: list[typing.Any]) -> None"));
  module.def(
      "number_keys",
      [](const std::vector<HeldKeys>& tables) {
        KeyIndex index;
        std::vector<nb::object> numbers;
        for (const HeldKeys& keys : tables)
          numbers.push_back(adopted(
              without_gil([&] { return Array(index.add(views_of(keys)), Device::cpu()); })));
        return numbers;
      },
      "tables"_a, "For each table, its rows' numbers in one `KeyIndex`.",
      nb::sig("def number_keys(tables: Sequence[Sequence[KeyColumn]]) -> list[typing.Any]"));
}

}  // namespace

// A push holds the stream's lock while it waits for the GIL, so no call waits for that lock with
// it.
void bind_stream(nb::module_& module) {
  bind_tables(module);
  nb::class_<Stream>(module, "Stream")
      .def("__init__", construct, "scan"_a, "key_names"_a, "name"_a, "final"_a, "exclusive"_a,
           "reverse"_a, "width"_a.none(), "on"_a, "min_rows"_a)
      .def("push", push, "request"_a, "keys"_a, "on_unit"_a, "time_unit"_a, "finish"_a,
           "Gives what `finish` makes of the run's result. If that raises, nothing has changed.",
           nb::sig("def push(self, request: Request, keys: Sequence[KeyColumn], on_unit: str, "
                   "time_unit: str, finish: collections.abc.Callable[[Result], object]) -> object"))
      .def("size", &Stream::size, WithoutGil())
      .def(
          "state",
          [](const Stream& stream, const HeldKeys& keys) {
            return columns_of(without_gil(
                [&] { return keys.empty() ? stream.state() : stream.state(views_of(keys)); }));
          },
          "keys"_a)
      .def(
          "erase",
          [](Stream& stream, const HeldKeys& keys) { return stream.erase(views_of(keys)); },
          "keys"_a, WithoutGil())
      .def(
          "restore",
          [](Stream& stream, const Columns& columns) {
            without_gil([&, table = table_of(columns)] { stream.restore(table); });
          },
          "columns"_a)
      .def("load", &Stream::load, "path"_a, WithoutGil(),
           nb::sig("def load(self, path: str | os.PathLike[str]) -> None"))
      .def("save", &Stream::save, "path"_a, WithoutGil(),
           nb::sig("def save(self, path: str | os.PathLike[str]) -> None"))
      .def(
          "set_operator", [](Stream& stream, const Scan& scan) { stream.set_operator(scan); },
          "scan"_a, WithoutGil());
}

}  // namespace scanjit::python
