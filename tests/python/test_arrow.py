"""Arrow's protocol: every layout of a column, any producer, and times in and out."""

import datetime
import decimal
import gc
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit

DIGITS = "10 * acc + x"
X = np.arange(1, 6)
MARCH = [datetime.date(2024, 3, day) for day in (5, 1, 9)]


class Foreign:
    """A producer of which scanjit knows only the protocol, and which can be read once."""

    def __init__(self, data):
        self._data = [data]

    def __arrow_c_stream__(self, requested_schema=None):
        return self._data.pop().__arrow_c_stream__()


def in_pieces(array):
    """The same values in chunks with offsets, one of them empty."""
    padded = pa.concat_arrays([array[:3], array])
    return pa.chunked_array([padded[3:5], padded[:0], padded[5:]])


LONG = "longer than the twelve bytes of a view, "
CENTS = [decimal.Decimal("-0.30"), decimal.Decimal("2.56")]
LOW_AND_HIGH = [
    *((type, [LONG + "a", LONG + "b"]) for type in (pa.string(), pa.string_view())),
    *((type, ["", "é"]) for type in (pa.large_string(), pa.string_view())),
    *((type, [b"a\0", b"a\xff"]) for type in (pa.binary(), pa.binary_view(), pa.binary(2))),
    *((type(5, 2), CENTS) for type in (pa.decimal32, pa.decimal128, pa.decimal256)),
    *((type, [-1, 2]) for type in (pa.int8(), pa.float16(), pa.date32(), pa.duration("s"))),
    *((type, [1, 2]) for type in (pa.uint64(), pa.time32("ms"), pa.timestamp("us", "Asia/Tokyo"))),
    (pa.bool_(), [False, True]),
]


@pytest.mark.parametrize("type, values", LOW_AND_HIGH, ids=str)
@pytest.mark.parametrize("encoded", [False, True])
def test_every_type_groups_and_orders(type, values, encoded):
    low, high = values
    keys = pa.array([high, None, low, high, None], type)
    column = in_pieces(keys)
    if encoded:
        column = pa.chunked_array(
            [
                pa.DictionaryArray.from_arrays([0, None], pa.array([high], type)),
                pa.DictionaryArray.from_arrays([1, 3, 0], pa.array([None, low, high, high], type)),
            ]
        )
    table = pa.table({"k": column, "x": X})
    assert scanjit.scan(DIGITS, table, by="k").to_pylist() == [1, 2, 3, 14, 25]
    assert scanjit.reduce(DIGITS, table, order_by="k") == 31425
    expected = {"k": keys[:3].to_pylist(), "out": [14, 25, 3]}
    own = scanjit.reduce(DIGITS, table, by="k")
    assert (own.to_pydict(), own["k"].type) == (expected, column.type)
    foreign = pa.table(scanjit.reduce(DIGITS, Foreign(table), by="k"))
    foreign.validate(full=True)
    assert foreign.to_pydict() == expected


def test_a_mapping_gets_arrows_keys_as_numpys():
    keys = {
        "t": pa.array(["é", None], pa.string_view()),
        "d": pa.array(CENTS),
        "n": pl.Series([2**60 + 1, None]),
    }
    result = scanjit.reduce(DIGITS, {**keys, "x": X[:2]}, by=list(keys))
    assert [result[name].tolist() for name in keys] == [["é", None], CENTS, [2**60 + 1, None]]


@pytest.mark.parametrize("type", [pa.bool_(), pa.uint8(), pa.float16(), pa.float64()], ids=str)
def test_inputs_in_chunks_and_dictionaries(type):
    values = [1, None, 0, 1, 1, None, 1, 0, 1, 1, None]
    array = pa.array(values, pa.int8()).cast(type)
    coded = pa.DictionaryArray.from_arrays(range(len(values)), array)
    count = scanjit.compile("double step(double s, double x) { return s + x; }", nulls="skip")
    for column in (array, in_pieces(array), coded, Foreign(in_pieces(array))):
        assert (
            pa.chunked_array(count.scan(column)).to_pylist()
            == pl.Series(values).cum_sum().to_list()
        )


def test_the_null_type():
    assert scanjit.scan("acc + x", pa.nulls(2), nulls="skip").to_pylist() == [None, None]
    assert scanjit.scan(DIGITS, X[:2], by=pl.Series([None, None])).tolist() == [1, 12]


def test_a_struct_array_is_a_table_with_its_own_nulls():
    mask = pa.array([False, False, True, False, False])
    struct = pa.StructArray.from_arrays([X, [0, 0, 0, 1, 0]], ["x", "g"], mask=mask)[1:]
    for data in (struct, pl.Series(struct), Foreign(pa.chunked_array([struct]))):
        result = scanjit.scan(DIGITS, data, by="g", nulls="skip")
        assert pa.chunked_array(Foreign(pl.Series(result))).to_pylist() == [2, None, 4, 25]


def test_keys_of_a_table_from_polars():
    frame = pl.DataFrame({"g": list("babba"), "x": X})
    for own in (frame, frame.cast({"g": pl.Categorical}), frame.cast({"g": pl.Enum(["b", "a"])})):
        table = pa.table(own)
        assert scanjit.scan(DIGITS, table, by="g").to_pylist() == [1, 2, 13, 134, 25]
        assert scanjit.reduce(DIGITS, table, by="g").to_pydict() == {
            "g": ["b", "a"],
            "out": [134, 25],
        }
    assert scanjit.reduce(DIGITS, own, order_by="g") == 13425
    views = pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)
    assert scanjit.reduce(DIGITS, views, by="g").to_dict() == {"b": 134, "a": 25}


def test_a_reader_is_read_once():
    table = pa.table({"a": X, "b": 2 * X})
    expected = {"a": X.cumsum().tolist(), "b": (2 * X).cumsum().tolist()}
    for data in (table.to_reader(2), Foreign(table.to_reader(2))):
        assert pa.table(scanjit.scan("acc + x", data, axis=0)).to_pydict() == expected


def test_a_readers_failure_is_reported():
    def batches():
        yield pa.record_batch({"x": X})
        raise OSError("the disk is on fire")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    with pytest.raises(scanjit.ArgumentError, match="the disk is on fire"):
        scanjit.scan(DIGITS, Foreign(reader))


def test_duckdb_in_and_out():
    relation = duckdb.sql(
        "select * from (values ('a', 1::bigint, [0]), (null, 2, []), ('a', null, []), ('a', 4, []))"
        " t(g, x, unread)"
    )
    rows = scanjit.scan(DIGITS, relation, by="g", nulls="hold")
    assert (len(rows), np.asarray(rows).tolist()) == (4, [1, 2, 1, 14])
    totals = scanjit.reduce(DIGITS, relation, by="g", nulls="skip")
    assert duckdb.from_arrow(totals).fetchall() == [("a", 14), (None, 2)]
    assert (totals.columns, np.asarray(totals["out"]).tolist()) == (["g", "out"], [14, 2])


def test_memory_is_shared_and_given_back():
    gc.collect()
    before = pa.total_allocated_bytes()
    column = pa.array([*range(1000), None])
    values = scanjit._columns.values_of(column, "x")
    assert values.array.ctypes.data == column.buffers()[1].address
    assert values.validity[0].ctypes.data == column.buffers()[0].address
    scanjit.scan(DIGITS, column, by=column.cast(pa.string()), nulls="skip")
    del column, values
    assert pa.total_allocated_bytes() == before
    for series in (pd.Series(X), pd.Series([1, None], dtype="Int64")):
        own = getattr(series.array, "_data", series.to_numpy())
        assert np.shares_memory(scanjit._columns.values_of(series, "x").array, own)


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import numpy as np, pandas as pd, scanjit
frame = pd.DataFrame({"g": ["a", None, "a"], "x": pd.array([3, None, 4]),
                      "t": pd.date_range("2024", periods=3, tz="Europe/Paris")})
assert scanjit.scan("10 * acc + x", frame, by="g", nulls="skip").tolist() == [3, pd.NA, 34]
assert scanjit.scan(np.maximum, frame.t).equals(frame.t)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


STAMPS = pd.to_datetime(MARCH).as_unit("us") + pd.Timedelta(1, "h")
TIMES = [
    pd.Series(STAMPS),
    pd.Series(STAMPS.tz_localize("America/New_York")),
    pd.Series(STAMPS - STAMPS[1]),
    pd.Series(MARCH, dtype="date32[pyarrow]"),
    pl.Series(MARCH),
    pl.Series(STAMPS).dt.replace_time_zone("Asia/Tokyo"),
    pl.Series([datetime.time(hour) for hour in (5, 1, 9)]),
    pa.array(MARCH, pa.date64()),
    pa.array([5, 1, 9], pa.time32("s")),
    pa.array([5, 1, 9], pa.duration("ms")),
    pa.array([5, 1, 9], pa.timestamp("s", "+05:30")),
    np.array(MARCH, "datetime64[D]"),
]


@pytest.mark.parametrize(
    "column", TIMES, ids=lambda each: str(getattr(each, "type", None) or each.dtype)
)
def test_a_time_comes_back_in_its_own_type(column):
    result = scanjit.scan(np.maximum, column)
    assert type(result) is type(column)
    assert str(getattr(result, "type", None) or result.dtype) == str(
        getattr(column, "type", None) or column.dtype
    )
    assert list(result) == [column[0], column[0], column[2]]
    last = column[2].as_py() if isinstance(column, pa.Array) else column[2]
    assert scanjit.reduce(np.maximum, column) == last


def test_a_difference_of_times_is_a_duration():
    since = scanjit.compile(lambda first, t: first, start="first", emit=lambda first, t: t - first)
    days = [datetime.timedelta(each) for each in (0, -4, 4)]
    for column in (TIMES[1], TIMES[3], TIMES[4], TIMES[5]):
        assert list(since.scan(column)) == days


def test_a_finer_unit_keeps_the_zone():
    later = scanjit.compile(np.maximum, emit=lambda s: s + np.timedelta64(1, "ns"))
    assert later.scan(TIMES[5]).dtype == pl.Datetime("ns", "Asia/Tokyo")
    assert later.scan(TIMES[1])[1] == TIMES[1][0] + pd.Timedelta(1, "ns")


def test_a_null_time():
    stamps = pd.Series([STAMPS[0], pd.NaT, STAMPS[1]])
    pd.testing.assert_series_equal(scanjit.scan(np.minimum, stamps, nulls="skip"), stamps.cummin())
    dates = pl.Series([None, *MARCH])
    assert scanjit.scan(np.maximum, dates, nulls="skip").equals(dates.cum_max())
    with pytest.raises(scanjit.ArgumentError, match="skip"):
        scanjit.scan("max(acc, x)", stamps)


def test_pythons_dates_are_times():
    days = pd.Series([MARCH[0], None, *MARCH[1:]])
    assert list(scanjit.scan(np.maximum, days, nulls="hold").dt.day) == [5, 5, 5, 9]
    assert scanjit.scan(DIGITS, X[:3], window="5d", on=sorted(MARCH)).tolist() == [1, 12, 23]


def test_an_expression_sees_ticks():
    assert scanjit.scan("acc + x", pa.array([5, 1], pa.date32())).to_pylist() == [5, 6]
    assert scanjit.scan("acc + x", np.array([1, 2], "timedelta64[15m]")).tolist() == [1, 3]


def test_times_are_written_to_an_array_of_their_type():
    dates = np.array(MARCH, "datetime64[D]")
    with pytest.raises(scanjit.ArgumentError, match=r"must be datetime64\[D\]"):
        scanjit.scan(np.maximum, dates, out=np.empty(3, "datetime64[s]"))
    scanjit.scan(np.maximum, dates, out=dates)
    assert dates.tolist() == [MARCH[0], MARCH[0], MARCH[2]]


@pytest.mark.parametrize("rows", [1, 7, 16, 71, 72, 73, 300])
def test_nulls_are_counted_and_packed_at_any_offset(rows):
    missing = np.random.default_rng(rows).random(rows + 9) < 0.4
    column = pa.array(np.ones(rows + 9, np.int64), mask=missing)
    for offset in range(9):
        own = missing[offset : offset + rows]
        result = scanjit.scan("acc + x", column.slice(offset, rows), nulls="skip")
        assert (result.null_count, result.is_null().to_pylist()) == (own.sum(), own.tolist())
        if own.any():
            with pytest.raises(scanjit.ArgumentError, match=rf"nulls \({own.sum()}\)"):
                scanjit.scan("acc + x", column.slice(offset, rows))
