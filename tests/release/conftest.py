"""Each test works in its own copy of the recorded files."""

import cases
import pytest


@pytest.fixture(autouse=True)
def copy_of_files(tmp_path, monkeypatch):
    cases.set_up(tmp_path)
    monkeypatch.chdir(tmp_path)
