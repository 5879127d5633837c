"""pandas, Polars and PyArrow: keys, nulls, and the types and indexes of results."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit

DIGITS = "10 * acc + x"
BOTH = scanjit.compile(
    lambda s, x: {"sum": s["sum"] + x, "n": s["n"] + 1}, start={"sum": 0, "n": 0}
)
DAYS = [datetime.datetime(2020, 1, day) for day in (9, 5, 1, 7, 3)]
COLUMNS = {"g": list("babba"), "h": [1.5, 1.5, 0.0, 1.5, 1.5], "t": DAYS, "x": [1, 2, 3, 4, 5]}
COLUMNS["text_time"] = [day.isoformat() for day in DAYS]


def in_chunks(columns):
    return pa.Table.from_batches(pa.table(columns).to_batches(2))


def categorical_arrow(columns):
    table = in_chunks(columns)
    keys = pa.chunked_array([chunk.dictionary_encode() for chunk in table["g"].chunks])
    return table.set_column(0, "g", keys)


MAKERS = {
    "pandas": pd.DataFrame,
    "pandas-nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas-arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas-category": lambda columns: pd.DataFrame(columns).astype({"g": "category"}),
    "polars": pl.DataFrame,
    "polars-category": lambda columns: pl.DataFrame(columns).cast({"g": pl.Categorical}),
    "arrow": in_chunks,
    "arrow-batch": pa.record_batch,
    "arrow-dictionary": categorical_arrow,
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def listed(column):
    return np.asarray(column).tolist()


def test_keys_and_orders(make):
    frame = make(COLUMNS)
    result = scanjit.scan(DIGITS, frame, by="g")
    assert type(result) is type(frame["x"])
    assert listed(result) == [1, 2, 13, 134, 25]
    assert listed(scanjit.scan(DIGITS, frame, by=["g", "h"])) == [1, 2, 3, 14, 25]
    assert listed(scanjit.scan(DIGITS, frame, runs="g")) == [1, 2, 3, 34, 5]
    assert listed(scanjit.scan(DIGITS, frame["x"], by=frame["g"])) == listed(result)
    for order in ("t", "text_time", ["h", "t"]):
        assert listed(scanjit.scan(DIGITS, frame, by="g", order_by=order)) == [341, 52, 3, 34, 5]


def test_several_outputs_are_a_frame(make):
    frame = make(COLUMNS)
    result = BOTH.scan(frame, by="g")
    assert type(result) is type(frame)
    assert (listed(result["sum"]), listed(result["n"])) == ([1, 2, 4, 8, 7], [1, 1, 2, 3, 2])


def test_a_reduction_has_its_keys(make):
    frame = make(COLUMNS)
    for keys in (["g"], ["g", "h"]):
        result = BOTH.reduce(frame, by=keys)
        assert type(result) is type(frame)
        result = result.reset_index() if isinstance(result, pd.DataFrame) else result
        expected = pd.DataFrame(COLUMNS).groupby(keys, sort=False).x.sum().reset_index(name="sum")
        for name in expected:
            assert listed(result[name]) == listed(expected[name])
    assert scanjit.reduce(DIGITS, frame) == 12345


def test_no_rows(make):
    frame = make(COLUMNS)[:0]
    assert len(scanjit.scan(DIGITS, frame, by=["g", "h"])) == 0
    assert len(scanjit.reduce(DIGITS, frame, by="g")) == 0


def test_a_null_is_nan_among_floats_and_a_key_of_its_own(make):
    frame = make({"g": ["a", None, "a"], "x": [1.5, None, 2.0]})
    assert listed(scanjit.scan("acc + isnan(x)", frame)) == [0, 1, 1]
    frame = make({"g": [None, "a", None, "a"], "x": [1, 10, 100, 1000]})
    assert listed(scanjit.scan("acc + x", frame, by="g")) == [1, 10, 101, 1010]
    totals = BOTH.reduce(frame, by="g")
    totals = totals.reset_index() if isinstance(totals, pd.DataFrame) else totals
    assert pa.array(totals["g"]).to_pylist() == [None, "a"]
    assert listed(totals["sum"]) == [101, 1010]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1, None], dtype="Int64"),
        pd.Series([True, None], dtype="boolean"),
        pl.Series([1, None]),
        pa.array([1, None]),
        np.ma.array([1, 2], mask=[0, 1]),
    ],
)
def test_a_null_integer_is_refused(column):
    with pytest.raises(scanjit.ArgumentError, match=r"input 'x' has nulls \(1\)"):
        scanjit.scan(DIGITS, column)


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series([1, None, None], dtype="Int64"),
        pl.Series([True, None, None]),
        pl.Series([DAYS[0], None, None]),
        pa.array([1, None, None]),
        pa.array([None, 0, None, None]).slice(1),
        pa.array(["a", None, None], pa.string_view()),
        np.ma.array([1, 2, 3], mask=[0, 1, 1]),
        np.ma.array(["a", "b", "c"], mask=[0, 1, 1]),
        np.array(["2020", "NaT", "NaT"], "datetime64[D]"),
        np.array(["a", None, np.nan], object),
        np.array(["a", None, pd.NA], object),
    ],
)
def test_null_keys_are_one_group_and_come_last(keys):
    x = np.arange(1, 4)
    for options in ({"by": keys}, {"runs": [np.zeros(3), keys]}):
        assert listed(scanjit.scan(DIGITS, x, **options)) == [1, 2, 23]
    assert scanjit.reduce(DIGITS, x, order_by=[keys, -x]) == 132
    for data in ({"x": x}, pl.DataFrame({"x": x}), pd.DataFrame({"x": x}), pa.table({"x": x})):
        reduced = scanjit.reduce(DIGITS, data, by=keys)
        found = reduced.index if isinstance(reduced, pd.Series) else reduced["key_0"]
        assert pa.array(found, from_pandas=True).is_null().to_pylist() == [False, True]


def test_a_null_key_is_not_nan():
    masked = np.ma.array([1.0, np.nan, 1.0, 2.0], mask=[0, 0, 1, 1])
    for keys in (masked, pa.array(masked), pl.Series([1.0, np.nan, None, None])):
        assert listed(scanjit.scan(DIGITS, np.arange(1, 5), by=keys)) == [1, 2, 3, 34]
        assert scanjit.reduce(DIGITS, np.arange(1, 5), order_by=keys[::-1]) == 4312


def test_an_order_needs_no_groups(make):
    frame = make({"g": list("abc"), "day": [2, 3, 1], "x": [1, 10, 100]})
    assert listed(scanjit.scan("acc + x", frame, order_by="day")) == [101, 111, 100]


def test_an_order_along_an_axis():
    grid, order = np.arange(24).reshape(2, 3, 4), [2, 0, 1]
    rows = np.argsort(order)
    expected = grid[:, rows].cumsum(1)[:, order]
    assert listed(scanjit.scan("acc + x", grid, axis=1, order_by=order)) == listed(expected)
    assert listed(scanjit.reduce("acc + x", grid, axis=1, order_by=order)) == listed(grid.sum(1))
    swept = scanjit.reduce("k * acc + x", [1, 2, 3], order_by=order, parameters={"k": [10, 100]})
    assert listed(swept) == [231, 20301]


@pytest.mark.parametrize("dtype", ["<U2", ">U2", "T", object])
def test_numpy_text_sorts_by_character(dtype):
    order = np.array(["\u0100", "", "b", "", "ab", "", "a", ""], dtype)[::2]
    assert listed(scanjit.reduce(DIGITS, np.arange(1, 5), by=[0] * 4, order_by=order)) == [4321]


def test_a_reduction_over_runs_has_their_keys(make):
    result = BOTH.reduce(make(COLUMNS), runs=["g", "h"])
    result = result.reset_index() if isinstance(result, pd.DataFrame) else result
    assert (listed(result["g"]), listed(result["h"])) == (list("babba"), COLUMNS["h"])


def test_pandas_keeps_its_index_and_name():
    series = pd.Series([1, 2, 3], index=list("zzy"), name="price")
    pd.testing.assert_series_equal(scanjit.scan(lambda o, i: o + i, series), series.cumsum())
    series = series.rename_axis("letter")
    by_index = scanjit.reduce("acc + x", series, by="letter")
    pd.testing.assert_series_equal(by_index, series.groupby(level=0, sort=False).sum())
    with pytest.raises(scanjit.ArgumentError, match="another index"):
        scanjit.scan(DIGITS, series, by=series[::-1])
    with pytest.raises(scanjit.ArgumentError, match="its index would be ignored"):
        scanjit.scan(DIGITS, series, by=series.index, initial_state=pd.Series({"y": 1, "z": 2}))


def test_a_sole_input_takes_the_only_spare_column():
    frame = pl.DataFrame({"key": [1, 1], "price": [2, 3]})
    assert scanjit.scan(lambda o, i: o + i, frame, by="key").to_list() == [2, 5]
    with pytest.raises(scanjit.ArgumentError, match="the data has 'key', 'price'"):
        scanjit.scan(lambda o, i: o + i, frame)
    with pytest.raises(TypeError, match="collect"):
        scanjit.scan(DIGITS, frame.lazy())


def test_a_mapping_is_a_frame():
    result = scanjit.reduce(DIGITS, COLUMNS, by="g")
    assert {name: listed(column) for name, column in result.items()} == {
        "g": ["b", "a"],
        "out": [134, 25],
    }


def test_many_wide_keys_do_not_collide():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.integers(0, 3000, (3000, 7)) * [1, 1, 1, 1, 1, 2**50, -1])
    frame = pd.concat([frame, frame[:1000]], ignore_index=True)
    counts = scanjit.scan("acc + 1", frame, by=list(frame), start=0)
    assert listed(counts) == [1] * 3000 + [2] * 1000


@pytest.mark.parametrize("dtype", ["string", "category"])
def test_pandas_arrays_are_columns(dtype):
    x, keys = pd.array(COLUMNS["x"], "Int64"), pd.array(COLUMNS["g"], dtype)
    assert listed(scanjit.scan(DIGITS, x, by=keys)) == [1, 2, 13, 134, 25]
    assert scanjit.reduce(DIGITS, x, by=keys).to_dict() == {"b": 134, "a": 25}


def test_a_parameter_for_each_row_is_refused():
    gains = {"k": np.arange(5.0)}
    with pytest.raises(scanjit.ArgumentError, match="each of the 2 segments"):
        scanjit.scan("k * acc + x", COLUMNS, by="g", parameters=gains)
    assert listed(scanjit.scan("k * acc + x", COLUMNS, by="x", parameters=gains)) == COLUMNS["x"]


def test_an_ordered_dictionary_orders_by_category():
    size = pa.DictionaryArray.from_arrays([2, 0, 1], ["small", "medium", "large"], ordered=True)
    table = pa.table({"g": [0, 0, 0], "size": size, "x": [3, 1, 2]})
    assert listed(scanjit.scan(DIGITS, table, by="g", order_by="size")) == [123, 1, 12]


def test_an_ordered_dictionary_in_pandas_orders_by_category():
    level = pa.DictionaryArray.from_arrays([1, 0, 1], ["low", "high"], ordered=True)
    table = pa.table({"g": [0, 0, 0], "level": level, "x": [2, 1, 3]})
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    for data in (frame, frame.set_index("level"), pd.concat([frame[:1], frame[1:]])):
        assert listed(scanjit.scan(DIGITS, data, by="g", order_by="level")) == [12, 1, 123]
    assert listed(scanjit.scan(DIGITS, frame, by="level")) == [2, 1, 23]


@pytest.mark.parametrize(
    "column, own",
    [
        (np.ones(2, np.complex64), "complex64"),
        (pd.Series([1j, 2]), "complex128"),
        (pd.Series(DAYS).dt.to_period("D"), "period"),
        (pd.Series(["a"], dtype="category"), "category"),
        (pl.Series([1], dtype=pl.Int128), "Int128"),
        (pl.Series([object()]), "Object"),
        (pa.array([[1]]), "list"),
        (pl.Series(["0.10", "0.20", "-0.30"]).cast(pl.Decimal(5, 2)), "decimal.*cast it to int64"),
        (pa.array([1], pa.decimal128(5, 2)), "decimal128"),
    ],
)
def test_a_refused_column_is_called_by_its_own_type(column, own):
    with pytest.raises(scanjit.ArgumentError, match=f"input 'x'.* is {own}") as caught:
        scanjit.scan(DIGITS, column)
    assert caught.value.code == "array"


def test_a_state_for_ids_must_be_in_their_order():
    def scan(index):
        state = pd.Series([1, 2], index)
        return scanjit.scan(DIGITS, np.array([3, 4]), ids=[1, 0], count=2, initial_state=state)

    assert scan([0, 1]).tolist() == [23, 14]
    with pytest.raises(scanjit.ArgumentError, match="ids in order"):
        scan([1, 0])


def test_other_ways_to_group_are_told_what_to_pass():
    with pytest.raises(TypeError, match="by="):
        scanjit.scan(DIGITS, pd.DataFrame(COLUMNS).groupby("g"))
    with pytest.raises(TypeError, match="a name or a column"):
        scanjit.scan(DIGITS, pd.DataFrame(COLUMNS), by=pd.Grouper(key="g"))
    with pytest.raises(TypeError, match="a name or a column"):
        scanjit.scan(DIGITS, pl.DataFrame(COLUMNS), by=pl.col("g"))


def test_a_frame_is_scanned_column_by_column():
    columns = {"a": [1, 2, 3, 4], "b": [0.5, 1, 2, 4], "year": [7, 8, 7, 8]}
    frame = pd.DataFrame(columns, index=list("wxyz"))
    pd.testing.assert_frame_equal(scanjit.scan("acc + x", frame, axis=0), frame.cumsum())
    yearly = scanjit.reduce("acc + x", frame, axis=0, by="year")
    pd.testing.assert_frame_equal(yearly, frame.groupby("year").sum())
    scaled = scanjit.scan(
        "acc + k * x", pl.DataFrame(columns), axis=0, by="year", parameters={"k": [1, 10]}
    )
    assert scaled.to_dict(as_series=False) == {"a": [1, 2, 4, 6], "b": [5, 10, 25, 50]}


def test_each_column_keeps_its_own_type_and_state():
    frame = pd.DataFrame({"a": [0.5], "n": [2**53 + 1]})
    _, state = scanjit.scan("acc + x", frame, axis=0, return_state=True)
    again = scanjit.reduce("acc + x + 1", frame, axis=0, initial_state=state)
    assert again.to_dict() == {"a": 2.0, "n": 2**54 + 3}
    with pytest.raises(scanjit.ArgumentError, match="in column 'name'"):
        scanjit.scan("acc + x", frame.assign(name="p"), axis=0)


@pytest.mark.parametrize("taps", [[1, 10], [[1, 10], [2, 3]]])
def test_the_elements_of_an_array_are_not_taken_for_columns(taps):
    scan = scanjit.compile("int c[2]; int step(int s, int x) { return c[0] * s + c[1] * x; }")
    x = np.ones((3, 2), np.int32)
    got = scan.scan(pd.DataFrame(x), axis=0, parameters={"c": taps})
    assert got[0].tolist() == [10, 20, 30]
    assert got.to_numpy().tolist() == scan.scan(x, axis=0, parameters={"c": taps}).tolist()


def test_a_frame_of_complex_columns():
    source = "using C = std::complex<double>; C step(C s, C x) { return s + x; }"
    frame = pd.DataFrame({"a": [1j, 2], "b": [3, 4j]})
    pd.testing.assert_frame_equal(scanjit.scan(source, frame, axis=0), frame.cumsum())


def test_a_series_with_a_value_for_each_row_is_not_swept():
    frame = pd.DataFrame({"x": [1.0, 2, 3], "gain": [4.0, 5, 6]})
    with pytest.raises(scanjit.ArgumentError, match="pass it as a column"):
        scanjit.scan("k * acc + x", frame, parameters={"k": frame["gain"]})
