"""States of more than 256 scalars, which run as the loop or are refused with the reason."""

import numpy as np
import pytest
import scanjit
from numpy.testing import assert_array_equal


def delay_line(length, store="s.line[s.at] = x;", emit="int emit(const S& s) { return s.tap; }"):
    return f"""
        const int kLength = {length};
        struct S {{ int line[kLength], at, tap; }};
        void step(S& s, int x) {{ s.tap = s.line[s.at]; {store} s.at = (s.at + 1) % kLength; }}
        {emit}"""


def test_the_longest_delay_line():
    x = np.arange(1, 150_000, dtype=np.int32)
    delayed = scanjit.scan(delay_line(65_536), x)
    assert_array_equal(delayed, np.maximum(x - 65_536, 0))


def test_a_delay_line_of_the_rows_is_scanned_unless_its_state_is_seen():
    x = np.arange(1, 50_000, dtype=np.int32)
    delayed, stats = scanjit.scan(delay_line(300), x, strategy="scan", return_stats=True)
    assert_array_equal(delayed, np.maximum(x - 300, 0))
    assert stats.strategy == "scan"
    with pytest.raises(scanjit.ArgumentError, match="state that is given or returned"):
        scanjit.scan(delay_line(300), x, strategy="scan", initial_state={"at": 6})


def test_a_few_of_its_scalars_can_be_given():
    given = {"line_7": 5, "at": 6}
    delayed = scanjit.scan(delay_line(300), np.ones(3, np.int32), initial_state=given)
    assert delayed.tolist() == [0, 5, 0]


def test_what_it_cannot_do_is_refused():
    shift = "for (int i = kLength - 1; i > 0; --i) s.line[i] = s.line[i - 1];"
    with pytest.raises(scanjit.OperatorError, match="as a ring with a cursor"):
        scanjit.compile(delay_line(300, store=shift)).explain()
    with pytest.raises(scanjit.OperatorError, match="define 'emit'"):
        scanjit.compile(delay_line(300, emit="")).explain()
    x = np.ones(3, np.int32)
    with pytest.raises(scanjit.ArgumentError, match="at most 256 of the state's 302"):
        scanjit.scan(delay_line(300), x, return_state=True)
    with pytest.raises(scanjit.ArgumentError, match="too large for the 'speculative'"):
        scanjit.scan(delay_line(300, "s.line[s.at] = x + s.tap;"), x, strategy="speculative")
