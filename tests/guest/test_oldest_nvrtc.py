"""Every kind of kernel, and the list of GPUs, with the oldest NVRTC that the manual allows."""

import os
import shlex
import subprocess
from importlib import metadata
from pathlib import Path

import pytest

WHEEL = "nvidia-cuda-nvrtc-cu12"
EMA = "-e 'acc + 0.25f * (x - acc)'"
PEAKS = """-e 'int step(int high, int x) { return max(high, x); }
               bool keep(int high, int x) { return x == high; }'"""
TABLE = """-e 'struct S { long seen[2000]; };
               void step(S& s, int x) { s.seen[x & 1023] += 1; }
               long emit(const S& s) { return s.seen[0]; }'"""

pytestmark = pytest.mark.skipif("MOCK_DRIVER" not in os.environ, reason="the build is CPU-only")


@pytest.fixture(scope="module")
def scanjit(tmp_path_factory):
    """Runs the command with the wheel's NVRTC under the name that this build opens."""
    try:
        files = metadata.files(WHEEL)
    except metadata.PackageNotFoundError:
        pytest.skip(f"{WHEEL} is not installed")
    folder = tmp_path_factory.mktemp("nvrtc")
    for file in files:
        if file.name.startswith("libnvrtc-builtins.so"):
            (folder / file.name).symlink_to(file.locate())
        elif file.name.startswith("libnvrtc.so"):
            (folder / f"libnvrtc.so.{os.environ['CUDA_MAJOR']}").symlink_to(file.locate())
    environment = os.environ | {
        "LD_LIBRARY_PATH": f"{folder}:{Path(os.environ['MOCK_DRIVER']).parent}",
        "SCANJIT_CACHE_DIR": str(folder / "cache"),
    }

    def run(line, **variables):
        command = [os.environ["SCANJIT"], *shlex.split(line)]
        options = {"capture_output": True, "text": True, "input": "x\n1\n2\n"}
        done = subprocess.run(command, env=environment | variables, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "12.0" in run("devices")
    return run


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(f"{EMA} --offsets o.npy --arch sm_90", id="scans, repair and the loop"),
        pytest.param(f"{PEAKS} --length 9 --arch sm_75", id="compaction"),
        pytest.param("-e 'tanhf(acc + x)' --length 9 --arch sm_80", id="speculation"),
        pytest.param(f"{EMA} --axis 0 --strategy scan --arch sm_90", id="bands"),
        pytest.param(f"{EMA} --order-by t --reverse --strategy scan --arch sm_90", id="groups"),
        pytest.param(
            f"{EMA} --length 9 --final --nulls skip --strategy serial --arch sm_90", id="nulls"
        ),
        pytest.param(f"{TABLE} --length 9 --arch sm_90", id="the direct loop"),
        pytest.param("-e 'acc + lag(x, 1)' --length 9 --window 5 --arch sm_90", id="windows"),
    ],
)
def test_kernels_compile(scanjit, options):
    scanjit(f"compile {options}")


def test_a_gpu_older_than_turing_is_passed_over(scanjit):
    assert "cuda:0" in scanjit("devices", MOCK_ARCHITECTURE="75")
    listed = scanjit("devices", MOCK_ARCHITECTURE="70")
    assert "cuda:0" not in listed
    assert "older than Turing" in listed
    assert scanjit("run -e 'acc + x' -", MOCK_ARCHITECTURE="70") == "x,out\n1,1\n2,3\n"
