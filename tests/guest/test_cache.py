"""Whole processes that share a cache, and the commands that look after it."""

import json
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

SUM = "long step(long s, long x) { return s + x; }"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


def scanjit(folder, *arguments, **options):
    environment = os.environ | {"SCANJIT_CACHE_DIR": str(folder)}
    command = [os.environ["SCANJIT"], *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def scan(folder, **options):
    """Checks a run's result, and says where its module came from."""
    arguments = ["run", "-e", SUM, "-", "--device", "cpu", "--stats"]
    done = scanjit(folder, *arguments, input="x\n1\n2\n3\n", **options)
    assert done.stdout == "x,out\n1,1\n2,3\n3,6\n"
    return json.loads(done.stderr.splitlines()[-1])["cache"]


def test_sixteen_processes_on_a_cold_cache(folder):
    with ThreadPoolExecutor(16) as pool:
        assert "miss" in list(pool.map(scan, [folder] * 16))
    assert [file.suffix for file in folder.iterdir()] == [".scanjit"]
    assert scan(folder) == "disk"


def test_a_limit_on_file_size_only_costs_a_compile(folder):
    found = scan(folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
    assert found == "miss"
    assert list(folder.glob("*")) == []


def test_info_and_clear_touch_only_the_caches_own_files(folder):
    assert "entries: 0\n" in scanjit(folder, "cache", "info").stdout
    assert "Removed 0 entries" in scanjit(folder, "cache", "clear").stdout
    assert not folder.exists()

    scan(folder)
    (entry,) = folder.iterdir()
    others = ["notes.txt", "mine.scanjit", entry.name + ".backup", "z" * 64 + ".scanjit"]
    for name in [*others, entry.name + "-draft-abcdef"]:
        (folder / name).write_text("12345")
    info = scanjit(folder, "cache", "info").stdout
    assert f"{folder}\nentries: 1\nsize:    {entry.stat().st_size + 5} bytes\n" in info
    assert "keeps nothing" not in info

    assert "Removed 1 entry" in scanjit(folder, "cache", "clear").stdout
    assert sorted(file.name for file in folder.iterdir()) == sorted(others)
    assert scan(folder) == "miss"


def test_compile_warns_if_it_can_keep_nothing(folder):
    arguments = ["compile", "-e", SUM, "--arch", "cpu", "--strategy", "serial"]
    assert "warning" not in scanjit(folder, *arguments).stderr
    folder.chmod(0o777)
    assert "warning: the cache keeps nothing" in scanjit(folder, *arguments).stderr


def test_an_unusable_folder_fails_no_run_and_info_says_why(folder):
    folder.write_text("in the way")
    assert scan(folder / "below") == "miss"
    assert f"{folder} is not a folder" in scanjit(folder / "below", "cache", "info").stdout

    folder.unlink()
    folder.mkdir()
    folder.chmod(0o777)
    assert scan(folder) == "miss"
    assert "others can write" in scanjit(folder, "cache", "info").stdout
