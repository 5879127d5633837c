"""What `export` prints and refuses. `tests/export` runs its headers through Thrust."""

import pytest

ARGMAX = """
struct S { float best; int where; };
S step(S a, S b) { return b.best > a.best ? b : a; }
"""
TWO_LEVELS = "struct S { int a, b; }; void step(S& s, int x) { s.a += x; s.b += s.a * s.a; }"


def test_the_header_has_its_name_its_defaults_and_its_warning(scanjit):
    header = scanjit("export", "-e", "acc * k + x", "--set", "k=0.25", "--name", "decay").stdout
    assert "namespace decay {" in header
    assert "double k = 0.25;" in header
    assert "There is no seam check" in header


def test_an_associative_step_is_one_level(scanjit):
    scanjit("export", "-e", ARGMAX + "constexpr bool associative = true;")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (TWO_LEVELS, "needs 2 in a row"),
        ("tanh(acc + x)", "needs a monoid"),
        ("int step(int s) { return s + 1; } bool keep(int s) { return s % 2; }", "drop rows"),
    ],
)
def test_what_is_not_one_scan_is_refused(scanjit, source, reason):
    done = scanjit("export", "-e", source, status=1)
    assert reason in done.stderr
    assert done.stdout == ""


def test_the_name_must_be_an_identifier(scanjit):
    assert "namespace" in scanjit("export", "-e", "acc + x", "--name", "a b", status=1).stderr
