"""Includes run one way between the layers, and Clang and CUDA stay where they belong."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = "engine/include"

# Each folder may include itself and those in earlier tiers, but not the others of its own tier.
TIERS = {
    "analysis": ["ir", "frontend facts", "algebra", "families", "plan", "transforms"],
    "templates": ["common", "placement", "cpu cuda"],
    "engine": [
        "include",
        "core files",
        "request",
        "segments",
        "arrow codegen",
        "backend",
        "backend/cpu backend/cuda",
        "dispatch",
        "api",
        "c config export partition",
        "stream",
    ],
}


def allowed_includes():
    """What each folder may include. A file answers to the longest folder that holds it."""
    allowed = {"runtime": {"runtime"}}
    for top, tiers in TIERS.items():
        below = set(allowed) if top == "engine" else set()
        for tier in tiers:
            folders = {f"{top}/{name}" for name in tier.split()}
            allowed |= {folder: below | {folder} for folder in folders}
            below = below | folders
    for user in ("engine", "engine/cli", "engine/python", "examples", PUBLIC):
        allowed[user] = {user, PUBLIC}
    allowed["engine/files"] = {"engine/files", PUBLIC}
    allowed["engine/cli"].add("engine/files")
    allowed["engine/python"].add("engine/files")
    return allowed


ALLOWED = allowed_includes()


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


def layer_of(path):
    return max((folder for folder in ALLOWED if inside(path, folder)), key=len, default=None)


def breaks_layers(file, header):
    own = inside(header, "tests", *TIERS, *ALLOWED)
    return own and layer_of(header) not in ALLOWED[layer_of(file)]


def test_no_library_is_included_by_a_private_header():
    private = {"impl", "detail", "internal"}
    assert [f"{file}: {header}" for file, header in includes() if private & set(header.parts)] == []


def test_includes_run_one_way():
    found = list(includes())
    assert (Path(PUBLIC, "scanjit/scanjit.hpp"), Path(PUBLIC, "scanjit/engine.hpp")) in found
    assert [f"{file}: {header}" for file, header in found if breaks_layers(file, header)] == []


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("runtime/unit.hpp", "analysis/plan/plan.hpp"),
        ("analysis/plan/plan.hpp", "engine/include/scanjit/types.hpp"),
        ("analysis/facts/range.hpp", "analysis/algebra/monoid.hpp"),
        ("analysis/families/gcd.cpp", "analysis/plan/plan.hpp"),
        ("templates/cpu/tile.hpp", "templates/cuda/tile.cuh"),
        ("engine/codegen/generate.hpp", "engine/backend/backend.hpp"),
        ("engine/backend/schedule.cpp", "engine/backend/cuda/grid.hpp"),
        ("engine/backend/cpu/cost.cpp", "engine/dispatch/choose.hpp"),
        ("engine/cli/main.cpp", "engine/core/convert.hpp"),
        ("engine/files/table.cpp", "engine/cli/console.hpp"),
        ("engine/files/table.cpp", "runtime/unit.hpp"),
        ("engine/api/scan.cpp", "tests/support/catch.hpp"),
    ],
)
def test_a_wrong_include_would_be_caught(file, header):
    assert breaks_layers(Path(file), Path(header))


def test_every_source_has_a_layer():
    strays = {file for file, _ in includes() if layer_of(file) in (None, "engine")}
    assert strays == {Path("engine/library.cpp")}


def test_no_two_headers_define_one_class():
    """The linker would keep one's inline members for both, and say nothing."""
    names = Counter()
    for top in ("analysis", "engine", "runtime"):
        for path in (ROOT / top).rglob("*.hpp"):
            for part in re.split(r"^namespace ", path.read_text(), flags=re.M)[1:]:
                classes = re.findall(r"^(?:class|struct) (\w+)(?: final)?(?: :.*)? \{", part, re.M)
                names.update(f"{part.split()[0]}::{name}" for name in classes)
    assert "scanjit::engine::Functions" in names
    assert [name for name, count in names.items() if count > 1] == []


def test_kernels_use_only_what_the_contract_declares():
    def members(*paths):
        text = "".join(path.read_text() for path in paths)
        return set(re.findall(r"\b(?:Op|Level)::\w+", text))

    contract = ROOT / "templates/common/contract.hpp"
    used = members(*(path for path in (ROOT / "templates").rglob("*.*") if path != contract))
    assert "Op::step" in used
    assert used - members(contract) == set()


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
