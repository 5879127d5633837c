"""The commands and their options."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from operators import EMA, OPAQUE, SUM


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("strategy", ["scan", "speculative", "serial"])
def test_a_segmented_sum(scanjit, save, device, strategy):
    if device == "cuda" and "cuda:0" not in scanjit("devices").stdout:
        pytest.skip("no GPU")
    x = np.random.default_rng(1).integers(-1000, 1000, 200_003)
    offsets = np.array([0, 0, 5, 70_000, 70_000, len(x)], np.int32)
    np.save("offsets", offsets)
    Path("sum.cpp").write_text(SUM)
    stats = scanjit.stats(
        "run", "sum.cpp", save(x=x), "--offsets", "offsets.npy", "-o", "out",
        "--device", device, "--strategy", strategy, "--threads", 2,
    )  # fmt: skip
    expected = np.concatenate([part.cumsum() for part in np.split(x, offsets[1:-1])])
    np.testing.assert_array_equal(np.load("out/out.npy"), expected, strict=True)
    assert stats["device"].startswith(device)
    assert (stats["strategy"], stats["repaired"], stats["serial_rows"]) == (strategy, 0, 0)
    assert min(stats["analysis_ms"], stats["compile_ms"], stats["run_ms"]) > 0


@pytest.mark.parametrize(
    "options, expected",
    [
        (["--start", "first"], ["8", "6"]),
        (["--start", "-4"], ["2", "3"]),
        (["--start", "0", "--set", "k=0.25"], ["2", "2.5"]),
    ],
)
def test_start_set_and_bind(scanjit, options, expected):
    assert scanjit.scan_csv(EMA, "a=b\n8\n4\n", "--bind", "i=a=b", *options)["out"] == expected


def test_an_integer_start_keeps_every_digit(scanjit):
    assert scanjit.scan_csv(SUM, "x\n0\n", "--start", 2**53 + 1)["out"] == [str(2**53 + 1)]


def test_an_operator_without_inputs_counts_the_rows(scanjit, save):
    count = "int step(int n) { return n + 1; }"
    assert scanjit.scan_csv(count, "k\na\na\nb\n", "--runs", "k")["out"] == ["1", "2", "1"]
    assert "number of rows" in scanjit.refusal(count, save(), "-o", "out")
    scanjit.run(count, save(any=[0.5, 0.5]), "-o", "out")
    assert np.load("out/out.npy").tolist() == [1, 2]


def test_a_syntax_error_points_at_its_place(scanjit, save):
    Path("bad.cpp").write_text("// A sum.\nlong step(long s, long x) { return s + ; }\n")
    done = scanjit("run", "bad.cpp", save(x=[1]), "-o", "out", status=1)
    assert done.stderr.startswith("bad.cpp:2:40: error: ")
    assert "return s + ; }" in done.stderr and "^" in done.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "offsets", [[1, 3], [0, 2], [0, 4], [0, 2, 1, 3], [0, -1, 3], [0, 2**40, 3], [0, 1.5, 3], []]
)
def test_bad_offsets_are_refused(scanjit, save, offsets):
    np.save("cuts", offsets)
    assert "offset" in scanjit.refusal(SUM, save(x=[1, 2, 3]), "--offsets", "cuts.npy", "-o", "out")


@pytest.mark.parametrize(
    "options, why",
    [
        (["--set", "q=1"], "no parameter 'q'; it has 'k'"),
        (["--set", "k=fast"], "parameter 'k': 'fast' is not a number"),
        (["--bind", "q=i"], "no input 'q'; it has 'i'"),
        (["--bind", "i=price"], "no column 'price'; it has 'i'"),
        (["--runs", "key"], "no column 'key'; it has 'i'"),
        (["--offsets", "none.npy"], "cannot read none.npy"),
    ],
)
def test_an_unknown_name_is_refused(scanjit, save, options, why):
    assert why in scanjit.refusal(EMA, save(i=[1.0]), *options)


def test_an_impossible_strategy_is_refused(scanjit, save):
    assert "error" in scanjit.refusal(OPAQUE, save(x=[1]), "--strategy", "scan")


def test_a_missing_gpu_is_a_system_failure(scanjit, save):
    done = scanjit("run", "-e", SUM, save(x=[1]), "--device", "cuda:99", status=3)
    assert "cannot run on cuda:99" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "",
        "walk",
        "run",
        "run a.cpp",
        "run -e text",
        "run -e text a.cpp in",
        "run a.cpp in extra",
        "run a.cpp in --device gpu",
        "run a.cpp in --threads -1",
        "run a.cpp in --strategy fast",
        "run a.cpp in --start 1,5",
        "run a.cpp in --set k",
        "run a.cpp in --runs k --offsets o.npy",
        "run a.cpp in --by k --length 2",
        "run a.cpp in --length 0",
        "run a.cpp in --final --exclusive",
        "run a.cpp in --type x=real",
        "run -e text in --runs k --order-by t",
        "check",
        "check a.cpp --by k",
        "explain",
        "compile a.cpp --show sass",
        "compile a.cpp --arch cpu --show ptx",
    ],
)
def test_bad_usage(scanjit, line):
    done = scanjit(*line.split(), status=2)
    assert done.stdout == "" and done.stderr.startswith("error: ")


@pytest.mark.parametrize(
    "line, meant", [("explian a.cpp", "explain"), ("run a.cpp in --exclusve", "--exclusive")]
)
def test_a_slip_gets_a_suggestion(scanjit, line, meant):
    assert f"did you mean '{meant}'?" in scanjit(*line.split(), status=2).stderr


def test_a_second_process_compiles_nothing(scanjit, save):
    scanjit.environment["SCANJIT_CACHE_DIR"] = str(Path("cache").resolve())
    line = ("run", save(i=[1.0]), "--device", "cpu", "-e")
    assert scanjit.stats(*line, EMA)["cache"] == "miss"
    assert scanjit.stats(*line, EMA)["cache"] == "disk"
    assert scanjit.stats(*line, f"/* Smooth. */ {EMA}", "--set", "k=0.1")["cache"] == "disk"


def test_compile_fills_the_cache_for_run(scanjit, save):
    scanjit.environment["SCANJIT_CACHE_DIR"] = str(Path("cache").resolve())
    assert scanjit.stats("compile", "-e", SUM)["cache"] == "miss"
    assert scanjit.stats("run", "-e", SUM, save(x=[1]))["cache"] == "disk"


def test_compile_for_a_gpu_needs_none(scanjit):
    if "NVRTC: not found" in scanjit("devices").stdout:
        pytest.skip("no NVRTC")
    line = ("compile", "-e", EMA, "--arch", "sm_90")
    assert ".target sm_90" in scanjit(*line, "--show", "ptx").stdout
    assert "step" in scanjit(*line, "--show", "source").stdout
    stats = scanjit.stats(*line)
    assert (stats["cache"], stats["device"]) == ("disk", "cuda")


def test_a_gpu_takes_a_table_of_parameters_if_it_fits(scanjit):
    if "NVRTC: not found" in scanjit("devices").stdout:
        pytest.skip("no NVRTC")
    source = "float w[%d]; float step(float s, int x) { return s + w[x]; }"
    line = ("compile", "--strategy", "serial", "--arch", "sm_90", "-e")
    assert ".local" not in scanjit(*line, source % 1000, "--show", "ptx").stdout
    assert "parameters take 36000 bytes" in scanjit(*line, source % 9000, status=1).stderr


def test_explain_shows_the_monoid(scanjit):
    text = scanjit("explain", "-e", EMA).stdout
    for part in ("float32 k = 0.5", "affine", "struct Map", "encode(", "compose(", "decode("):
        assert part in text

    plan = json.loads(scanjit("explain", "-e", EMA, "--json").stdout)
    assert (plan["schema"], plan["parallel"], plan["reason"]) == (1, True, None)
    assert [stage["family"] for stage in plan["stages"]] == ["affine"]
    assert plan["inputs"] == [{"name": "i", "type": "float32"}]
    assert plan["outputs"] == [{"name": "out", "type": "float32"}]
    assert plan["parameters"] == [{"name": "k", "type": "float32", "default": 0.5}]


RING = """
struct State { long at; float ring[8]; float total; };
State step(State s, float x) { s.total += x - s.ring[s.at % 8]; s.ring[s.at++ % 8] = x; return s; }
"""


def test_explain_shows_the_adjoint(scanjit):
    text = scanjit("explain", "-e", EMA, "--gradient").stdout
    for part in ("d_i = ", "d_k += ", "d_state = {.out = head ? "):
        assert part in text
    whole = scanjit("explain", "-e", "int step(int s, int x) { return s + x; }", "--gradient")
    assert "There is no gradient" in whole.stdout


def test_explain_groups_like_stages_and_keeps_long_maps_for_a_flag(scanjit):
    text = scanjit("explain", "-e", RING).stdout
    assert len(text.splitlines()) <= 24
    assert "Stages 2 to 9, at level 1: ring_0 to ring_7\n" in text
    assert "--maps" in text and "struct Map" not in text
    whole = scanjit("explain", "-e", RING, "--maps").stdout
    stages = json.loads(scanjit("explain", "-e", RING, "--json").stdout)["stages"]
    assert whole.count("struct Map") == sum(bool(stage["map"]) for stage in stages) == 10


@pytest.mark.parametrize(
    "source, options, line",
    [
        (EMA, [], "auto: scan, speculative or serial,"),
        (EMA, ["--exact"], "auto: speculative or serial,"),
        (SUM, ["--exact"], "auto: scan, speculative or serial,"),
        (OPAQUE, [], "auto: speculative or serial,"),
        (EMA, ["--strategy", "serial"], "serial, as asked"),
    ],
)
def test_explain_names_the_strategies_that_a_run_may_take(scanjit, source, options, line):
    assert f"\nStrategy    {line}" in scanjit("explain", "-e", source, *options).stdout


def test_explain_points_at_what_prevents_a_monoid(scanjit):
    text = scanjit("explain", "-e", OPAQUE).stdout
    assert "speculative" in text and re.search(r"<operator>:1:\d+: note: .*\n.*\n.*\^", text)

    plan = json.loads(scanjit("explain", "-e", OPAQUE, "--json").stdout)
    assert not plan["parallel"] and plan["reason"]
    assert "no-monoid" in [diagnostic["code"] for diagnostic in plan["diagnostics"]]


def test_devices_version_and_help(scanjit):
    assert scanjit("devices").stdout.startswith("cpu")
    assert re.fullmatch(r"scanjit \d+\.\d+\.\d+\n", scanjit("--version").stdout)
    assert "--offsets" in scanjit("run", "--help").stdout
