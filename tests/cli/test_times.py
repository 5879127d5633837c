"""Dates, times and durations: as inputs, outputs, keys and orders."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from operators import DIGITS, SUM, column, copy

TICKS = copy("int64")
LATEST = ("max(acc, x)", "--start", "first")


def ticks(scanjit, cells, *options):
    return [int(cell) for cell in scanjit.scan_csv(TICKS, column("x", cells), *options)["out"]]


def microseconds(times):
    return times.as_unit("us").asi8.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "%Y/%m/%d",
        "%Y.%-m.%-d",
        "%d.%m.%Y",
        "%-d. %-m. %Y",
        "%d-%m-%Y %H:%M",
        "%-m/%-d/%Y %-I:%M:%S %p",
        "%d-%b-%Y",
        "%B %-d, %Y",
        "%b %Y",
        "%m/%Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y-%m-%d %H:%M:%S.%f UTC",
        "%Y-%m-%dT%H:%M:%S-03:30",
    ],
)
def test_dates_are_read_as_pandas_reads_them(scanjit, form):
    drawn = np.random.default_rng(1).integers(-(10**15), 4 * 10**15, 200)
    cells = [time.strftime(form) for time in pd.to_datetime(drawn, unit="us").to_pydatetime()]
    peer = pd.to_datetime(cells, format=form.replace("%-", "%").replace("-03:30", "%z"))
    assert ticks(scanjit, cells) == microseconds(peer)


def test_durations_are_read_as_pandas_writes_them(scanjit):
    drawn = np.random.default_rng(1).integers(-(10**12), 10**12, 100)
    durations = pd.to_timedelta(np.append(drawn, [0, 86_400 * 10**6]), unit="us")
    assert ticks(scanjit, map(str, durations)) == microseconds(durations)
    assert ticks(scanjit, map(str, durations.to_pytimedelta())) == microseconds(durations)
    cells = ["P1W", "-PT1.5S", "P1DT2H3M", "9:30", "-26:00:01", "12:05 AM"]
    milliseconds = [604_800_000, -1500, 93_780_000, 34_200_000, -93_601_000, 300_000]
    assert ticks(scanjit, cells, "--time-unit", "ms") == milliseconds


@pytest.mark.parametrize(
    "cells, order, first",
    [
        ("01/02/2024|03/04/2024", "dmy", "2024-02-01"),
        ("01.02.2024|03.04.2024", "mdy", "2024-01-02"),
        ("28/02/01", "dmy", "2001-02-28"),
        ("28/02/01", "ymd", "2028-02-01"),
        ("09-Mar-99", "dmy", "1999-03-09"),
    ],
)
def test_an_unclear_date_names_the_option_that_settles_it(scanjit, cells, order, first):
    cells = cells.split("|")
    message = scanjit.refusal(TICKS, "-", input=column("x", cells).encode())
    assert f":2: column 'x': '{cells[0]}'" in message and "--dates" in message
    days = ticks(scanjit, cells, "--dates", order, "--time-unit", "D")
    assert np.datetime64(days[0], "D") == np.datetime64(first)


@pytest.mark.parametrize(
    "cells, options, why",
    [
        ("13/01/2024|01/13/2024", "", "does not settle"),
        ("13/01/2024", "--dates mdy", "not a date in the order of --dates"),
        ("2024-01-01|2023-02-29", "", "'2023-02-29' is not a time"),
        ("2024-01-01|7", "", "'7' is not a time"),
        ("2024-01-01|10:30", "", "both dates and durations"),
        ("2024-01-01|2024-01-01T00:00Z", "", "some times have a zone"),
        ("2024-01-01 13:00 PM", "", "is not a number"),
        ("2024-01-01 10:30", "--time-unit D", "not a whole number of D"),
        ("2024-01-01T00:00:00.000000001", "", "give a shorter --time-unit"),
        ("9999-01-01", "--time-unit ns", "too far out"),
        ("2024-01-01|", "", "--nulls skip"),
    ],
)
def test_what_is_no_one_time_is_refused(scanjit, cells, options, why):
    data = column("x", cells.split("|")).encode()
    assert why in scanjit.refusal(TICKS, "-", *options.split(), input=data)


def test_an_expression_reads_every_nanosecond(scanjit):
    text = column("x", ["2024-01-01T00:00:00.000000007"])
    assert scanjit.scan_csv("x % 10", text, "--time-unit", "ns")["out"] == ["7"]
    message = scanjit.refusal(copy("float64"), "-", "--time-unit", "ns", input=text.encode())
    assert "float64 cannot hold exactly" in message


@pytest.mark.parametrize(
    "cells, latest",
    [
        ("2024-03-05|2024-03-01|2024-03-09", "2024-03-05|2024-03-05|2024-03-09"),
        ("28.02.1901|01.02.1901", "1901-02-28|1901-02-28"),
        ("2024-03-05 01:00+01|2024-03-05 01:00Z", "2024-03-05T00:00:00Z|2024-03-05T01:00:00Z"),
        ("2024-03-05|2024-03-05 01:00:00.5", "2024-03-05T00:00:00.000|2024-03-05T01:00:00.500"),
        ("9:30|14:05", "09:30:00|14:05:00"),
    ],
)
def test_the_latest_time_is_a_time(scanjit, cells, latest):
    columns = scanjit.scan_csv(LATEST[0], column("x", cells.split("|")), *LATEST[1:])
    assert columns["out"] == latest.split("|")


def test_other_outputs_are_numbers_unless_the_user_says(scanjit):
    text = column("x", ["2024-03-05", "2024-03-09"])

    def out(source, *options):
        return scanjit.scan_csv(source, text, "--time-unit", "D", *options)["out"]

    assert out(*LATEST, "--as", "out=number") == ["19787", "19791"]
    assert out("acc + x") == ["19787", "39578"]
    assert out("x - 0.4") == ["19786.6", "19790.6"]
    assert out("x - 0.4", "--as", "out=time") == ["2024-03-05", "2024-03-09"]
    assert out("x - 19788", "--as", "out=duration") == ["-P1D", "P3D"]
    assert "did you mean 'out'" in scanjit.refusal(TICKS, "-", "--as", "ou=time", input=b"x\n1\n")
    assert "no time" in scanjit.refusal(copy("float64"), "-", "--as", "out=time", input=b"x\ninf\n")


def test_a_config_says_what_an_output_is(scanjit):
    Path("c.toml").write_text(f"[operators.at]\nsource = '{TICKS}'\nas.out = 'time'\n")
    done = scanjit("run", "c.toml", "-", "--time-unit", "s", input=b"x\n86401\n")
    assert done.stdout == "x,at\n86401,1970-01-02T00:00:01\n"
    assert scanjit("run", "c.toml", "-", "--as", "at=number", input=b"x\n7\n").stdout.endswith(
        ",7\n"
    )


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns"])
def test_a_folder_of_times(scanjit, save, unit):
    rng = np.random.default_rng(1)
    counts = rng.integers(-(10**15), 10**15, 60) // 10 ** np.tile(np.arange(15), 4)
    times = counts.astype(f"M8[{unit}]")
    scanjit.run(LATEST[0], save(x=times.astype(f">M8[{unit}]")), *LATEST[1:], "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), np.maximum.accumulate(times), strict=True)
    rows = [line.split(",") for line in scanjit.run(TICKS, "in").stdout.splitlines()[1:]]
    assert [int(count) for _, count in rows] == counts.tolist()
    assert [text for text, _ in rows] == np.datetime_as_string(
        times, {"h": "m", "W": "D"}.get(unit, unit)
    ).tolist()


def test_durations_add_up_and_are_written_as_iso_periods(scanjit, save):
    waits = np.array([0, 1500, 58_500, 3_540_000, 82_800_000, -90_000_000], "m8[ms]")
    scanjit.run("acc + x", save(x=waits), "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), waits.cumsum(), strict=True)
    scanjit.run("acc + x", "in", "-o", "out.csv")
    assert pd.read_csv("out.csv")["out"].tolist() == [
        "PT0S",
        "PT1.500S",
        "PT1M",
        "PT1H",
        "P1D",
        "-PT1H",
    ]
    scanjit.run("acc + x", "out.csv", "-o", "back")
    np.testing.assert_array_equal(np.load("back/out.npy"), waits.cumsum())


def test_inputs_in_two_units(scanjit, save):
    save(a=np.array(["2024-02"], "M8[M]"), b=np.array(["2024-02-03"], "M8[s]"))
    line = ("b - a", "in", "--as", "out=duration")
    assert "give --time-unit" in scanjit.refusal(*line)
    assert scanjit.run(*line, "--time-unit", "h").stdout.endswith(",P2D\n")


@pytest.mark.parametrize("state", ["s.csv", "s"])
def test_a_time_is_the_same_key_in_any_unit(scanjit, save, state):
    line = ("--by", "k", "--initial-state", state, "--final-state", state, "--final", "-o", "out")
    for unit in ["s", "s", "ns"]:
        keys = np.array(["2024-03-05", "NaT", "2024-03-05T01:02:03", "NaT"], f"M8[{unit}]")
        scanjit.run(SUM, save(k=keys, x=[1, 10, 100, 1000]), *line)
    assert np.load("out/out.npy").tolist() == [3, 3030, 300]
    np.testing.assert_array_equal(np.load("out/k.npy"), keys[:3], strict=True)


@pytest.mark.parametrize(
    "cells",
    [
        "01.03.2001|28.02.2000|28.02.2001",
        "2024/10/1|2024/03/01|2024/3/2",
        "1/2/2025|12/31/2023|2/1/2024",
        "1:05 PM|9:30 AM|12:00 PM",
        "$1,200.50|($3)|$40",
        "|2024-01-01|2024-01-02",
        f"NA|{2**63 - 2}|{2**63 - 1}",
        "nan|0.5|inf",
    ],
)
def test_an_order_alone_with_its_nulls_last(scanjit, cells):
    options = ("--bind", "x=n", "--order-by", "t")
    assert scanjit.scan_csv(DIGITS, column("t", cells.split("|")), *options)["out"] == [
        "231",
        "2",
        "23",
    ]


def test_not_a_time_comes_last(scanjit, save):
    save(t=np.array(["NaT", "1960", "2024"], "M8[D]"), x=[1, 2, 3])
    assert scanjit.run(DIGITS, "in", "--order-by", "t").stdout == (
        "t,x,out\n,1,231\n1960-01-01,2,2\n2024-01-01,3,23\n"
    )
