"""A run writes all of its output or none, and damages nothing."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest
from operators import SUM

TWO_OUTPUTS = """
struct State { bool a; long x; };
State step(State s, long x) { return {x > 0, s.x + x}; }
"""


def limit_file_size():
    """Stands in for a full disk. The column `a` of 100,000 rows fits, and `x` does not."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))


@pytest.mark.parametrize("output", ["new.csv", "old.csv", "new", "old"])
def test_a_write_that_fails_changes_nothing(scanjit, save, output):
    save(x=np.arange(100_000))
    Path("old").mkdir()
    for name in ("old.csv", "old/a.npy", "old/x.npy"):
        Path(name).write_text("precious")
    message = scanjit.refusal(TWO_OUTPUTS, "in", "-o", output, status=3, preexec_fn=limit_file_size)
    assert f"cannot write {output}" in message


def test_one_blocked_column_keeps_the_others_from_being_replaced(scanjit, save):
    Path("out/x.npy").mkdir(parents=True)
    Path("out/a.npy").write_text("precious")
    assert "out/x.npy" in scanjit.refusal(TWO_OUTPUTS, save(x=[1]), "-o", "out", status=3)


def test_a_file_is_not_replaced_by_a_folder(scanjit, save):
    Path("notes.txt").write_text("precious")
    assert "not a folder" in scanjit.refusal(SUM, save(x=[1]), "-o", "notes.txt", status=2)


def test_a_missing_parent_is_reported(scanjit, save):
    assert "no/out.csv" in scanjit.refusal(SUM, save(x=[1]), "-o", "no/out.csv", status=3)


def test_standard_output_that_fails(scanjit, save):
    with open("/dev/full", "wb") as full:
        done = scanjit.run(SUM, save(x=[1]), stdout=full, status=3)
    assert "cannot write standard output" in done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    assert scanjit.run(SUM, "in", stdout=writer, status=3).stderr == ""
    os.close(writer)


def test_a_folder_keeps_its_other_files(scanjit, save):
    scanjit.run(SUM, save(x=[1]), "-o", "out/")
    Path("out/notes.txt").write_text("precious")
    scanjit.run(SUM, save(x=[2]), "-o", "out/")
    assert sorted(os.listdir()) == ["in", "out"]
    assert sorted(os.listdir("out")) == ["notes.txt", "out.npy"]
    assert np.load("out/out.npy").tolist() == [2]


def test_a_csv_file_can_be_its_own_output(scanjit):
    data = Path("data.csv")
    data.write_text("x\n1\n2\n")
    data.chmod(0o600)
    Path("link.csv").symlink_to(data)
    scanjit.run(SUM, data, "-o", "link.csv")
    assert data.read_text() == "x,out\n1,1\n2,3\n"
    assert data.stat().st_mode & 0o777 == 0o600
    assert Path("link.csv").is_symlink()


def test_a_folder_that_is_its_own_output_keeps_its_columns(scanjit, save):
    scanjit.run(TWO_OUTPUTS, save(x=[1, 2]), "-o", "./in/")
    assert sorted(os.listdir("in")) == ["a.npy", "x.npy", "x_out.npy"]
    assert np.load("in/x.npy").tolist() == [1, 2]
    assert np.load("in/x_out.npy").tolist() == [1, 3]
