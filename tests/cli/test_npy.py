"""Reading and writing folders of .npy files."""

import struct
from pathlib import Path

import numpy as np
import pytest
from operators import CPP_TYPES, SUM, copy


@pytest.mark.parametrize("dtype", CPP_TYPES)
def test_every_type_is_written_as_numpy_writes_it(scanjit, save, dtype):
    scanjit.run(copy(dtype), save(x=np.array([1, 0, -1, 100]).astype(dtype)), "-o", "out")
    assert Path("out/out.npy").read_bytes() == Path("in/x.npy").read_bytes()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions_and_byte_order(scanjit, save, version):
    with open(f"{save()}/x.npy", "wb") as file:
        np.lib.format.write_array(file, np.array([1, 256], ">i8"), version)
    assert scanjit.run(SUM, "in").stdout == "x,out\n1,1\n256,257\n"


@pytest.mark.parametrize("dtype", ["<U3", ">U3", "S3"])
def test_strings_are_keys(scanjit, save, dtype):
    save(k=np.array(["abc", "", "abc"], dtype), x=[1, 2, 3])
    assert scanjit.run(SUM, "in", "--by", "k").stdout == "k,x,out\nabc,1,1\n,2,2\nabc,3,4\n"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_float16_is_read_exactly(scanjit, save, dtype):
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    scanjit.run(copy(dtype), save(x=values.astype(">f2")), "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), values.astype(dtype), strict=True)


def test_no_rows(scanjit, save):
    scanjit.run(SUM, save(x=np.zeros(0, np.int64)), "-o", "out")
    assert np.load("out/out.npy").shape == (0,)


@pytest.mark.parametrize(
    "values, dtype",
    [
        (np.array([0.5, np.nan, -np.inf]), "float32"),
        (np.array([-(2.0**63), -0.0, 3.0]), "int64"),
        (np.array([2**60, -1]), "float32"),
        (np.array([0, 1]), "bool"),
        (np.array([0, 7], np.uint8).view(bool), "int8"),
    ],
)
def test_another_type_is_converted_when_nothing_is_lost(scanjit, save, values, dtype):
    scanjit.run(copy(dtype), save(x=values), "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), values.astype(dtype), strict=True)


@pytest.mark.parametrize(
    "value, dtype",
    [
        (0.1, "float32"),
        (1e300, "float32"),
        (2**53 + 1, "float64"),
        (2**63 - 1, "float64"),
        (2.0**63, "int64"),
        (2.5, "int64"),
        (-1, "uint64"),
        (2, "bool"),
    ],
)
def test_a_wrong_column_type_is_refused(scanjit, save, value, dtype):
    values = np.array([1, value])
    message = scanjit.refusal(copy(dtype), save(x=values), "-o", "out")
    assert f"column 'x' is {values.dtype} where {dtype} is needed, and row 1 holds" in message


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_numeric_keys_meet_their_text_in_a_saved_state(scanjit, save, dtype):
    keys = np.array([1e-4, -0.0, np.nan, 0.1, 1e4], dtype)
    state = ("--initial-state", "s.csv", "--final-state", "s.csv")
    folder = save(k=keys, x=np.ones(5, int))
    for _ in range(2):
        scanjit.run(SUM, folder, "--by", "k", *state, "-o", "out")
    assert np.load("out/out.npy").tolist() == [2] * 5


def test_keys_compare_by_value(scanjit, save):
    keys = np.array([0.0, -0.0, np.nan, -np.nan, 1.0, 0.0])
    scanjit.run(SUM, save(k=keys, x=np.ones(6, int)), "--runs", "k", "-o", "out")
    assert np.load("out/out.npy").tolist() == [1, 2, 1, 2, 1, 1]


def test_a_folder_may_hold_other_files(scanjit, save):
    save(x=[1, 2, 3], label=[7, 8, 9], offsets=[0, 1, 3])
    done = scanjit.run(SUM, "in", "--offsets", "in/offsets.npy")
    assert done.stdout == "label,x,out\n7,1,1\n8,2,2\n9,3,5\n"
    scanjit.run(SUM, save(image=np.zeros((2, 2))), "-o", "out")
    assert np.load("out/out.npy").tolist() == [1, 3, 6]


def test_columns_of_different_lengths_are_refused(scanjit, save):
    message = scanjit.refusal(SUM, save(k=[1], x=[1, 2]), "--runs", "k", "-o", "out")
    assert "column 'x' has 2 rows, but 'k' has 1" in message


def npy(descr="'<i8'", shape="(1,)", rest="'fortran_order': False}", data=bytes(8)):
    header = f"{{'descr': {descr}, 'shape': {shape}, {rest}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


BAD_FILES = {
    "empty": (b"", "is not a .npy file"),
    "text": (b"x\n1\n2\n3\n", "is not a .npy file"),
    "version": (b"\x93NUMPY\4\0\0\0", "version 4"),
    "long header": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "is cut short"),
    "half a header": (npy()[:20], "is cut short"),
    "short data": (npy(data=bytes(7)), "promises 1 row of int64, but 7 bytes follow"),
    "long data": (npy(data=bytes(16)), "but 16 bytes follow"),
    "size that wraps": (npy(shape=f"({2**61 + 1},)"), "but 8 bytes follow"),
    "huge size": (npy(shape=f"({2**64},)"), "damaged .npy header"),
    "negative size": (npy(shape="(-1,)"), "damaged .npy header"),
    "missing key": (npy(rest="}"), "damaged .npy header"),
    "repeated key": (npy(rest="'shape': (1,)}"), "damaged .npy header"),
    "open string": (npy(rest="'fortran"), "damaged .npy header"),
    "scalar": (npy(shape="()"), "0 dimensions"),
    "pickle": (npy(descr="'|O'"), "dtype '|O'"),
    "tens of seconds": (npy(descr="'<M8[10s]'"), "times in a plain unit"),
    "records": (npy(descr="[('a', '<i8')]"), "holds records"),
}


@pytest.mark.parametrize("data, why", BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_refused(scanjit, save, data, why):
    Path(save(), "x.npy").write_bytes(data)
    message = scanjit.refusal(SUM, "in", "-o", "out")
    assert "in/x.npy" in message and why in message
