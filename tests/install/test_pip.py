"""Installing with pip for real: from a wheel, an sdist and a git URL, and with no compiler."""

import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from tests.support.commands import ROOT, call, must, package_files

pytestmark = pytest.mark.packaging

EXAMPLE = "geared_fourbar"
PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-cache-dir")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "molen_addon", folder / "molen_addon")
    for path in filter(Path.is_file, ROOT.iterdir()):
        if path.name != ".git":  # as in a linked working tree
            shutil.copy(path, folder)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        must(*git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sdist(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    build = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
    must(sys.executable, "-c", build, folder, cwd=repository)
    return next(folder.glob("*.tar.gz"))


def wheel_of(sdist, folder, **environment):
    must(*PIP, "wheel", *OFFLINE, "-w", folder, sdist, cwd=folder, **environment)
    return next(folder.glob("*.whl"))


def install(what, folder, borrow_numpy=True):
    """The `molen` of a new environment, which holds only what it asks for."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    for part in Path(np.__file__).parent.parent.glob("numpy*") if borrow_numpy else ():
        Path(paths["purelib"], part.name).symlink_to(part)
    python = shutil.which("python", path=paths["scripts"])
    must(*PIP, "--python", python, "install", "--no-compile", what, cwd=folder)
    return shutil.which("molen", path=paths["scripts"])


def does_the_main_job(program, folder, backend="native"):
    """Away from the checkout, it gives the numbers that the checkout does."""
    outputs = ("-o", "a.npz", "-o", "a.csv", "-o", "a.svg")
    flags = ("--backend", backend) * (backend == "native")
    done = must(program, "run", EXAMPLE, *flags, *outputs, cwd=folder)
    assert ("NumPy" in done.stderr) == (backend == "numpy")
    wanted = molen.load(EXAMPLE).simulate()
    with np.load(folder / "a.npz") as found:
        for column in ("C.x", "C.y", "pinion.angle"):
            np.testing.assert_allclose(found[column], wanted[column], atol=1e-9)
    assert len((folder / "a.csv").read_text().splitlines()) > len(wanted["time"])
    assert "<animate" in (folder / "a.svg").read_text("utf-8")


def test_a_wheel_holds_the_whole_package_and_runs(sdist, tmp_path):
    wheel = wheel_of(sdist, tmp_path)
    assert "-cp311-abi3-" in wheel.name
    with zipfile.ZipFile(wheel) as contents:
        held = {name.removeprefix("molen_addon/") for name in contents.namelist()}
        metadata = contents.read(f"molen-{molen.__version__}.dist-info/METADATA").decode()
    assert package_files() | {"py.typed"} <= held
    assert "Description-Content-Type: text/markdown" in metadata
    assert "Provides-Extra: blender" in metadata
    does_the_main_job(install(wheel, tmp_path / "venv"), tmp_path)


def test_an_sdist_installs_and_runs(sdist, tmp_path):
    does_the_main_job(install(sdist, tmp_path / "venv"), tmp_path)


def test_a_git_url_installs_with_the_newest_numpy_and_runs(repository, tmp_path):
    url = f"git+{repository.as_uri()}"
    does_the_main_job(install(url, tmp_path / "venv", borrow_numpy=False), tmp_path)


@pytest.fixture(scope="module")
def bare_molen(sdist, tmp_path_factory):
    """Installed on a machine with no compiler, and no Blender."""
    folder = tmp_path_factory.mktemp("bare")
    return install(wheel_of(sdist, folder, PATH=folder), folder / "venv")


def test_without_a_compiler_it_installs_and_says_that_it_runs_on_numpy(bare_molen, tmp_path):
    refused = call(bare_molen, "run", EXAMPLE, "--backend", "native", "-o", "b.csv", cwd=tmp_path)
    assert refused.returncode == 2
    assert not any(tmp_path.iterdir())
    does_the_main_job(bare_molen, tmp_path, "numpy")


@pytest.mark.parametrize(
    "words", [f"build {EXAMPLE} -o a.blend", f"render {EXAMPLE} -o a.png", "check scene.blend"]
)
def test_without_blender_it_says_what_to_install(bare_molen, tmp_path, words):
    (tmp_path / "scene.blend").touch()
    done = call(bare_molen, *words.split(), cwd=tmp_path, PATH=tmp_path)
    assert done.returncode == 2
    assert '-m pip install "bpy' in done.stderr
    assert "Traceback" not in done.stderr


def test_a_strict_build_fails_on_a_warning(sdist, tmp_path):
    shutil.unpack_archive(sdist, tmp_path)
    (source,) = tmp_path.iterdir()
    (source / "molen_addon/solver/autodiff/native/a.c").write_text(
        "int f(int unused) { return 0; }\n"
    )
    done = call(sys.executable, "setup.py", "build_ext", "--strict", cwd=source)
    assert done.returncode != 0
    assert "unused" in done.stderr
