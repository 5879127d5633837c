"""After `scanjit compile`, a stream of the same config compiles nothing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import scanjit

COMMAND = Path(scanjit.__file__).parents[2] / "bin/scanjit"
PUSHES = """
import numpy as np, pandas as pd, pyarrow as pa, scanjit

stream = scanjit.Stream(scanjit.load_config("c.toml")["smooth"])
times = iter(np.arange(0, 600, 20).astype("datetime64[s]").reshape(-1, 3))
for make in pd.DataFrame, pa.table:
    for x in [1.0, 2.0, 3.0], [1.0, None, 3.0]:
        stream.push(make({"g": ["a", "b", "a"], "t": next(times), "x": x}))
"""


@pytest.mark.skipif(not COMMAND.exists(), reason="it needs the build folder's command")
@pytest.mark.parametrize(
    "keys",
    [
        'source = "acc + x"\nby = "g"\norder-by = "t"\nnulls = "hold"',
        'source = "acc + lag(x, 1)"\nby = "g"\nnulls = "skip"',
        'source = "max(acc, x)"\nby = "g"\nwindow = "1min"\non = "t"',
    ],
)
def test_a_stream_compiles_nothing(keys, tmp_path):
    (tmp_path / "c.toml").write_text(f'[operators.smooth]\nstrategy = "serial"\n{keys}\n')
    cache = tmp_path / "cache"
    options = {"cwd": tmp_path, "env": os.environ | {"SCANJIT_CACHE_DIR": str(cache)}}
    subprocess.run([COMMAND, "compile", "c.toml", "--arch", "cpu"], check=True, **options)
    warm = set(cache.iterdir())
    subprocess.run([sys.executable, "-c", PUSHES], check=True, **options)
    assert set(cache.iterdir()) == warm
