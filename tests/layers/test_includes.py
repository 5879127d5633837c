"""Includes run one way between the layers, and Clang and CUDA stay where they belong."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = "engine/include"

# What each folder may include of the project. A file answers to the longest folder that holds it.
ALLOWED = {
    "analysis": ["analysis"],
    "templates": ["templates"],
    "runtime": ["runtime"],
    "engine": ["analysis", "templates", "runtime", "engine"],
    "engine/cli": ["engine/cli", PUBLIC],
    "engine/python": ["engine/python", PUBLIC],
    PUBLIC: [PUBLIC],
    "examples": ["examples", PUBLIC],
}


def includes():
    """Each (file, header) of the product; the project's own headers are named from its root."""
    for layer in {folder.split("/")[0] for folder in ALLOWED}:
        for path in (ROOT / layer).rglob("*"):
            if path.suffix not in {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}:
                continue
            for name in re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(), re.M):
                places = (folder / name for folder in (path.parent, ROOT, ROOT / PUBLIC))
                own = [place.resolve().relative_to(ROOT) for place in places if place.is_file()]
                yield path.relative_to(ROOT), own[0] if own else Path(name)


def inside(path, *folders):
    return any(path.is_relative_to(folder) for folder in folders)


def breaks_layers(file, header):
    layer = max((folder for folder in ALLOWED if inside(file, folder)), key=len)
    return inside(header, "tests", *ALLOWED) and not inside(header, *ALLOWED[layer])


def test_includes_run_one_way():
    found = list(includes())
    assert (Path(PUBLIC, "scanjit/scanjit.hpp"), Path(PUBLIC, "scanjit/engine.hpp")) in found
    assert [f"{file}: {header}" for file, header in found if breaks_layers(file, header)] == []


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("runtime/unit.hpp", "analysis/plan/plan.hpp"),
        ("analysis/plan/plan.hpp", "engine/include/scanjit/types.hpp"),
        ("engine/cli/main.cpp", "engine/codegen/unit.hpp"),
        ("engine/scan.cpp", "tests/support/catch.hpp"),
    ],
)
def test_a_wrong_include_would_be_caught(file, header):
    assert breaks_layers(Path(file), Path(header))


def test_only_the_front_end_sees_the_syntax_tree():
    users = {file for file, header in includes() if inside(header, "clang/AST", "clang/Sema")}
    assert [file for file in users if not inside(file, "analysis/frontend")] == []


def test_public_headers_need_only_the_standard_library():
    cub = (f"{PUBLIC}/scanjit/cub", f"{PUBLIC}/scanjit/cub.hpp")  # These alone may use CUDA.
    public = [name for file, name in includes() if inside(file, PUBLIC) and not inside(file, *cub)]
    assert [header for header in public if inside(header, *cub)] == []
    foreign = {str(header) for header in public if not inside(header, PUBLIC) and header.suffix}
    assert foreign == {"stddef.h", "stdint.h"}
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-xc++", "-Werror"]
    command += ["-Wall", "-Wextra", f"-I{ROOT / PUBLIC}", "-"]
    subprocess.run(command, input=b"#include <scanjit/scanjit.hpp>\n", check=True)
