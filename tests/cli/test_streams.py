"""Lags and windows go on from a saved state."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

LAGGED = "long step(long s, long x) { return 3 * s + x - lag(x, 2); }"
DIGITS = "long step(long s, long x) { return 10 * s + x; }"
ROWS = [
    f"{'abc'[row * row % 7 % 3]},2024-03-09T10:{2 * row:02}:00,{'' if row % 5 > 2 else row % 9}\n"
    for row in range(24)
]


def outputs(scanjit, source, rows, *options):
    return scanjit.scan_csv(source, "key,time,x\n" + "".join(rows), *options)["out"]


@pytest.mark.parametrize(
    ("source", "options", "state"),
    [
        (LAGGED, ["--by", "key", "--nulls", "skip"], "state.csv"),
        (LAGGED, ["--nulls", "skip"], "state"),
        (DIGITS, ["--by", "key", "--nulls", "hold", "--window", 2], "state"),
        (
            DIGITS,
            ["--by", "key", "--nulls", "skip", "--window", "9min", "--on", "time"],
            "state.csv",
        ),
    ],
)
def test_batches_give_the_result_of_one_run(scanjit, source, options, state):
    saved = [*options, "--initial-state", state, "--final-state", state]
    cuts = [0, 1, 3, 3, 4, 13, 24]
    batches = [outputs(scanjit, source, ROWS[a:b], *saved) for a, b in pairwise(cuts)]
    assert sum(batches, []) == outputs(scanjit, source, ROWS, *options)


def test_only_an_entry_that_looks_back_has_more_columns(scanjit):
    Path("both.toml").write_text(
        "[operators.total]\nsource = 'acc + x'\n[operators.move]\nsource = 'x - lag(x, 2)'\n"
    )
    options = ["--by", "key", "--initial-state", "state.csv", "--final-state", "state.csv"]
    scanjit("run", "both.toml", "-", *options, input=b"key,x\na,1\na,2.5\nb,3\n")
    done = scanjit("run", "both.toml", "-", *options, input=b"key,x\nc,4\na,8\n")
    assert done.stdout == "key,x,total,move\nc,4,4,4\na,8,11.5,7\n"
    assert Path("state.csv").read_text() == (
        "key,total,total_started,move,move_started,move_x_past\n"
        "a,11.5,true,7,true,2.5 8\nb,3,true,3,true,3\nc,4,true,4,true,4\n"
    )


def test_each_line_of_an_array_keeps_its_own_rows(scanjit, save):
    x = np.arange(12).reshape(4, 3) % 10
    options = ["--axis", 0, "--window", 3, "--initial-state", "state", "--final-state", "state"]
    scanjit.run(DIGITS, save(x=x[:3]), *options, "-o", "out")
    scanjit.run(DIGITS, save(x=x[3:]), *options, "-o", "out")
    assert np.load("out/out.npy").tolist() == [[369, 470, 581]]


def test_a_state_without_the_rows_is_refused(scanjit):
    Path("state.csv").write_text("out,started\n5,true\n")
    message = scanjit.refusal(LAGGED, "-", "--initial-state", "state.csv", input=b"x\n1\n")
    assert "no column 'x_past'" in message


def test_time_cannot_go_back_between_runs(scanjit):
    options = ["--window", 5, "--on", "t", "--initial-state", "s.csv", "--final-state", "s.csv"]
    scanjit.run(DIGITS, "-", *options, input=b"t,x\n7,1\n")
    assert "earlier batch" in scanjit.refusal(DIGITS, "-", *options, input=b"t,x\n6.5,1\n")


def test_keys_that_a_batch_has_in_both_spellings_are_two(scanjit):
    options = ["-", "--by", "k", "--initial-state", "s.csv", "--final-state", "s.csv"]
    scanjit.run(DIGITS, *options, input=b"k,x\n1.1,1\n2.1,1\n")
    assert scanjit.run(DIGITS, *options, input=b"k,x\n1.10,1\n1.1,1\n").stderr == ""
    assert "spells it '2.1'" in scanjit.run(DIGITS, *options, input=b"k,x\n2.10,1\n").stderr


def test_keys_that_can_only_be_saved_ones_go_on(scanjit):
    Path("s.csv").write_text("k,out\ntrue,1\n\\N,2\n")
    options = ["-", "--by", "k", "--initial-state", "s.csv", "--final-state", "s.csv"]
    assert scanjit.run(DIGITS, *options, input=b"k,x\n,3\nFalse,4\nTrue,5\n").stderr == ""
    assert Path("s.csv").read_text() == "k,out,started\nTrue,15,true\n,23,true\nFalse,4,true\n"

    Path("s.csv").write_text("k,out\ntrue,1\nword,2\n")
    assert scanjit.run(DIGITS, *options, input=b"k,x\nTrue,5\n").stdout.endswith("True,5,5\n")


def test_inputs_whose_ticks_differ_are_refused(scanjit, save):
    folder = save(a=np.array([1], "M8[s]"), b=np.array([3000], "M8[ms]"))
    assert "give --time-unit" in scanjit.refusal("b - a", folder, "-o", "out")
    assert scanjit.run("b - a", folder, "-o", "out", "--time-unit", "ms").stderr == ""
    text = b"a,b\n2024-03-09T10:00+09:00,2024-03-09T10:00\n"
    assert "those in 'b' have none" in scanjit.refusal("b - a", "-", input=text)


def test_a_state_keeps_its_unit_of_time(scanjit):
    latest = "long step(long s, long x) { return max(s, x); }"
    options = ["-", "--nulls", "skip", "--initial-state", "s.csv", "--final-state", "s.csv"]
    scanjit.run(latest, *options, "--time-unit", "D", input=b"x\n1970-01-09\n")
    scanjit.run(latest, *options, input=b"x\nNA\n")
    assert Path("s.csv").read_text() == "out,started,time_unit\n8,true,D\n"
    for text in (b"x\n1970-01-02\n", b"x\n1\n"):
        assert "give --time-unit D" in scanjit.refusal(latest, *options, input=text)
        assert scanjit.run(latest, *options, "--time-unit", "D", input=text).stdout.endswith(",8\n")


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        (["a,9007199254740993"], "float64 cannot hold 9007199254740993 exactly"),
        ([r"\N,10", r"\E,100"], "may be the null or the empty text"),
    ],
)
def test_a_state_that_would_be_spoilt_is_refused_and_kept(scanjit, rows, why):
    saved = "key,out,started\n" + "".join(f"{row},true\n" for row in rows)
    Path("state.csv").write_text(saved)
    options = "--by", "key", "--initial-state", "state.csv", "--final-state", "state.csv"
    assert why in scanjit.refusal("acc + x", "-", *options, input=b"key,x\n,1\n")
    assert Path("state.csv").read_text() == saved


def test_large_floats_that_are_written_as_integers_go_on(scanjit):
    options = "--initial-state", "state.csv", "--final-state", "state.csv"
    for total in (1.2345678901234567e18, 2.4691357802469134e18):
        out = scanjit.scan_csv("acc + x", "x\n1.2345678901234567e18\n", *options)["out"]
        assert float(*out) == total
