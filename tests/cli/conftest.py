"""Runs the program that the variable SCANJIT names, in an empty folder for each test."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


class Command:
    def __init__(self, program, cache):
        self.program = program
        self.environment = os.environ | {"SCANJIT_CACHE_DIR": str(cache)}

    def __call__(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        line = [self.program, *map(str, arguments)]
        done = subprocess.run(line, env=self.environment, timeout=120, **options)
        done.stdout = (done.stdout or b"").decode()
        done.stderr = done.stderr.decode(errors="replace")
        assert done.returncode == status, done.stderr
        return done

    def run(self, source, *arguments, **options):
        return self("run", "-e", source, "--device", "cpu", *arguments, **options)

    def scan_csv(self, source, text, *arguments):
        """The output's columns, as lists of text."""
        output = self.run(source, "-", *arguments, input=text.encode()).stdout
        header, *rows = csv.reader(io.StringIO(output, newline=""))
        return {name: [row[i] for row in rows] for i, name in enumerate(header)}

    def stats(self, *arguments):
        return json.loads(self(*arguments, "--stats").stderr.splitlines()[-1])

    def refusal(self, source, *arguments, status=1, **options):
        """The message of a run that has to fail, print no result and change no file."""
        before = everything_here()
        done = self.run(source, *arguments, status=status, **options)
        assert done.stdout == ""
        assert everything_here() == before
        return done.stderr


def everything_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def scanjit(cache, tmp_path, monkeypatch):
    program = Path(os.environ["SCANJIT"]).resolve()
    monkeypatch.chdir(tmp_path)
    return Command(program, cache)


@pytest.fixture
def save(tmp_path):
    """Saves arrays as the columns of the folder `in`, and returns that name."""

    def save_columns(**columns):
        (tmp_path / "in").mkdir(exist_ok=True)
        for name, values in columns.items():
            np.save(tmp_path / "in" / name, values)
        return "in"

    return save_columns
