"""Programs outside the checkout build against each way of getting scanjit, and run the EMA."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = os.environ["SCANJIT_BUILD"]
LICENCES = {"Apache-2.0", "CLI11", "DLPack", "fmt", "LLVM", "nlohmann-json", "tomlplusplus"}
if os.environ["SCANJIT_HAS_CUDA"] == "ON":
    LICENCES |= {"CCCL", "CUDA-runtime", "NVTX"}


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def consumer(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/packaging/consumer/CMakeLists.txt", tmp_path)
    for name in ("01_ema.cpp", "07_c_api.c"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def configure(*options):
    return run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", *options)


def build_and_run():
    run("cmake", "--build", "build")
    assert "15 -> 13\n" in run("build/ema")
    assert "15 -> 13\n" in run("build/ema_in_c")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree, moved from where it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


def test_find_package(consumer, prefix):
    configure(f"-DCMAKE_PREFIX_PATH={prefix}")
    build_and_run()
    assert "[libscanjit.so.0]" in run("readelf", "--dynamic", "build/ema")


def test_pkg_config(consumer, prefix):
    (description,) = prefix.rglob("scanjit.pc")
    environment = os.environ | {"PKG_CONFIG_PATH": str(description.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "scanjit", env=environment).split()
    run(os.environ["CC"], "-std=c99", "-pedantic-errors", "07_c_api.c", "-o", "ema", *flags)
    environment["LD_LIBRARY_PATH"] = str(description.parent.parent)
    assert "15 -> 13\n" in run("./ema", env=environment)


def check_package(prefix):
    assert run(prefix / "bin/scanjit", "--version").startswith("scanjit ")
    assert str(prefix) in run("ldd", prefix / "bin/scanjit")
    assert (prefix / "include/scanjit/scanjit.h").exists()
    assert {file.stem for file in (prefix / "share/doc/scanjit/third-party").iterdir()} == LICENCES
    assert [file.name for file in (prefix / "bin").iterdir()] == ["scanjit"]
    assert list(prefix.rglob("*.a")) == []


def test_archive_and_debian_package(tmp_path):
    run("cpack", "-B", tmp_path, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd", cwd=BUILD)
    (archive,) = tmp_path.glob("*.tar.gz")
    run("tar", "-xf", archive, "-C", tmp_path)
    check_package(tmp_path / archive.name.removesuffix(".tar.gz"))

    (package,) = tmp_path.glob("*.deb")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_package(tmp_path / "root/usr")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libstdc++6" in depends
    assert [word for word in ("llvm", "clang", "cuda") if word in depends] == []
    shutil.rmtree(tmp_path)


@pytest.fixture
def url(tmp_path_factory):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    repository = tmp_path_factory.mktemp("scanjit.git")
    run("git", "init", "--bare", "--initial-branch=main", repository)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    sources = ["CMakeLists.txt", "analysis", "cmake", "engine", "runtime", "templates"]
    run(*git, "add", *sources, cwd=ROOT)
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    run(*git, *author, "commit", "--message=The working tree")
    return repository.as_uri()


def test_fetch_content_configures_the_library_alone(consumer, url):
    assert "this build is CPU-only" in configure(f"-DSCANJIT_URL={url}", "-DSCANJIT_CUDA=OFF")
    targets = run("ninja", "-C", "build", "-t", "targets", "all")
    assert "libscanjit.so" in targets
    assert [name for name in ("scanjit_cli", "scanjit_test_main") if name in targets] == []
    # The consumer's source, and those that only a CPU-only build has. Ninja would build the rest.
    commands = run("ninja", "-C", "build", "-t", "commands").splitlines()
    chosen = [line for line in commands if line.endswith(("/absent.cpp", "/07_c_api.c"))]
    assert len(chosen) > 1
    for command in chosen:
        run("sh", "-c", command, cwd="build")


def test_fetch_content_builds_from_source(consumer, url):
    configure(f"-DSCANJIT_URL={url}", "-DSCANJIT_CUDA=OFF")
    build_and_run()

    library = ctypes.CDLL(str(next(Path("build").resolve().rglob("libscanjit.so"))))
    library.scanjit_error_message.restype = ctypes.c_char_p
    engine, scan = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.scanjit_engine_create(None, ctypes.byref(engine)) == 0
    source = b"int step(int s, int x) { return s + x; }"
    assert library.scanjit_compile(engine, source, None, ctypes.byref(scan)) == 0
    assert library.scanjit_prepare_for(scan, b"sm_90", None) != 0
    assert b"CPU-only" in library.scanjit_error_message()
    shutil.rmtree("build")
