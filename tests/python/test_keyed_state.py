"""The state that `by` returns is matched by its keys."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scanjit

SUM = scanjit.compile("acc + x")


def add(keys, x, state=None, library=dict, **options):
    data = library({"g": keys, "x": np.array(x)})
    return SUM.scan(data, by="g", initial_state=state, return_state=True, **options)


@pytest.mark.parametrize("library", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("keys", [["A", "B", "C"], [5, 3, 4], np.array([5, 3, 4], "M8[ms]")])
def test_keys_come_back_in_any_order(library, keys):
    keys = np.array(keys)
    _, state = add(keys[[0, 1]], [1, 100], None, library)
    out, state = add(keys[[1, 0]], [200, 2], state, library)
    assert list(out) == [300, 3]
    out, state = add(keys[[2, 0]], [7, 4], pickle.loads(pickle.dumps(state)), library)
    assert list(out) == [7, 7]
    assert {name: list(each) for name, each in state.items()} == {
        "out": [7, 7, 300],
        "started": [True] * 3,
    }
    _, state = add(keys[:0], np.zeros(0, int), state, library)
    assert list(add(keys[[1]], [1], state, library)[0]) == [301]


def test_a_new_key_starts_as_the_operator_says():
    least = scanjit.compile("min(acc, x)", start="first")
    _, state = least.scan(np.array([5]), by=["A"], return_state=True)
    assert least.reduce(np.array([9, 9]), by=["B", "A"], initial_state=state).tolist() == [9, 5]


def test_keys_may_change_their_type_or_be_null():
    _, state = add(np.ma.MaskedArray([1, 2, 0], [0, 0, 1]), [1, 2, 3])
    _, state = add(np.array(["2", "z"]), [10, 20], state)
    assert list(add(np.array([None, "z", "1", "2"]), [0] * 4, state)[0]) == [3, 20, 1, 12]


def test_a_plain_mapping_is_matched_by_position():
    _, state = add(np.array(["A", "B"]), [1, 100])
    later = np.array(["B", "A"])
    assert list(add(later, [200, 2], dict(state))[0]) == [201, 102]
    assert list(add(later, [200, 2], state | {"out": state["out"] * 2})[0]) == [400, 4]
    with pytest.raises(scanjit.ArgumentError, match="2 keys, but 'out' has 1"):
        add(later, [200, 2], state | {"out": state["out"][:1]})


def test_a_state_is_updated_in_place():
    _, state = add(np.array(["A", "B"]), [1, 100])
    for keys, expected in (["B", "A"], [101, 2]), (["C", "A"], [1, 3]), (["B", "C"], [102, 2]):
        out = SUM.scan(np.ones(2, int), by=np.array(keys), initial_state=state, final_state=state)
        assert out.tolist() == expected


def test_lines_and_columns_keep_their_keys():
    x = np.array([[1, 2], [10, 20]])
    _, state = SUM.scan(x, by=["A", "B"], axis=1, return_state=True)
    _, state = SUM.scan(x, by=["C", "B"], axis=1, initial_state=state, return_state=True)
    assert state["out"].tolist() == [[1, 4, 1], [10, 40, 10]]

    frame = pd.DataFrame({"g": ["A", "B"], "p": [1, 2], "q": [10, 20]})
    _, state = SUM.scan(frame, by="g", axis=0, return_state=True)
    assert SUM.scan(frame[::-1], by="g", axis=0, initial_state=state).q.tolist() == [40, 20]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_tensors_stay_on_their_device(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    stream, state = scanjit.Stream(SUM), None
    for keys, expected in ([5, 6], [1, 1]), ([7, 6], [1, 2]), ([5, 7], [2, 2]):
        by = torch.tensor(keys, device=device)
        x = torch.ones_like(by)
        out, state = SUM.scan(x, by=by, initial_state=state, return_state=True)
        assert out.tolist() == stream.push(x, by=by).tolist() == expected
        assert state["out"].device == x.device


def test_another_librarys_arrays_are_matched_too():
    jnp = pytest.importorskip("jax.numpy")
    stream, state = scanjit.Stream(SUM), None
    for keys, expected in ([5, 6], [1, 1]), ([7, 6], [1, 2]), ([5, 7], [2, 2]):
        by, x = jnp.array(keys), jnp.ones(2)
        out, state = SUM.scan(x, by=by, initial_state=state, return_state=True)
        assert out.tolist() == stream.push(x, by=by).tolist() == expected


def test_an_array_in_the_state_follows_its_key():
    pair = "struct S { long h[2]; }; S step(S s, long x) { return {{x, s.h[0]}}; }"
    start = {"h": np.array([[1, 2], [3, 4]])}
    _, state = scanjit.scan(
        pair, np.array([5, 6]), by=[1, 2], initial_state=start, return_state=True
    )
    _, state = scanjit.scan(
        pair, np.array([7, 8]), by=[3, 2], initial_state=state, return_state=True
    )
    assert state["h"].tolist() == [[7, 0], [8, 6], [5, 1]]


def test_runs_are_matched_by_their_keys():
    _, state = add(np.array(["A", "B"]), [1, 100])
    x = np.array([200, 2])
    assert SUM.scan(x, runs=["B", "A"], initial_state=state).tolist() == [300, 3]
    with pytest.raises(scanjit.ArgumentError, match="several runs"):
        SUM.scan(np.ones(3, int), runs=["B", "A", "B"], initial_state=state)


def test_key_columns_are_matched_by_name():
    rows = {"a": [1, 2], "b": [2, 1], "x": [1, 10]}
    _, state = SUM.scan(rows, by=["a", "b"], return_state=True)
    assert SUM.scan(rows, by=["b", "a"], initial_state=state).tolist() == [2, 20]


def test_a_column_may_be_whole_or_empty_in_some_calls():
    _, state = add(["A"], [2**60 + 1])
    _, state = add([], [], state)
    assert state["out"].tolist() == [2**60 + 1]
    _, state = add(["A"], [1])
    _, state = add(["A"], [0.5], state)
    assert add(["A"], [1], state)[0].tolist() == [2.5]


def test_later_times_count_the_ticks_that_the_state_does():
    _, state = add(["A"], np.array([5], "m8[s]"))
    assert add(["A"], np.array([1000], "m8[ms]"), state)[0].tolist() == [6]
