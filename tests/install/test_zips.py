"""What the extension's zips hold. Binaries for other systems cannot run here, so they are read."""

import hashlib
import io
import re
import shutil
import struct
import sys
import tomllib
import zipfile

import pytest

import molen_addon as molen
from tests.support.commands import ROOT, must, package_files

BINARIES = {
    "linux_x64": "solver/autodiff/_native.abi3.so",
    "windows_x64": "solver/autodiff/_native.pyd",
    "macos_arm64": "solver/autodiff/_native.abi3.so",
}
# All are in the stable ABI of Python 3.11.
FROM_PYTHON = {
    *("PyArg_ParseTuple", "PyBuffer_Release", "PyErr_Format", "PyErr_NoMemory", "PyErr_SetString"),
    *("PyEval_RestoreThread", "PyEval_SaveThread", "PyExc_ValueError", "PyLong_FromLong"),
    *("PyLong_FromSsize_t", "PyModuleDef_Init", "PyObject_GetBuffer", "Py_BuildValue"),
}


def binary(zips, platform):
    with zipfile.ZipFile(zips[platform]) as contents:
        return contents.read(BINARIES[platform])


def test_the_manifest_and_the_project_agree():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert manifest["id"] == project["name"]
    assert manifest["version"] == project["version"] == molen.__version__
    assert manifest["license"] == [f"SPDX:{project['license']}"]
    bundled = {name.split("/")[-1].split("-")[0] for name in manifest["wheels"]}
    assert {*bundled, "numpy"} == {each.split(">=")[0] for each in project["dependencies"]}


@pytest.mark.packaging
def test_each_zip_is_the_whole_product_for_the_platform_in_its_name(zips):
    assert set(zips) == {"", *BINARIES}
    for platform, path in zips.items():
        with zipfile.ZipFile(path) as contents:
            held = {name for name in contents.namelist() if not name.endswith("/")}
            manifest = tomllib.loads(contents.read("blender_manifest.toml").decode())
            wheels = [name.removeprefix("./") for name in manifest["wheels"]]
            for name in wheels:
                with zipfile.ZipFile(contents.open(name)) as wheel:
                    assert any(each.endswith("/LICENSE") for each in wheel.namelist())
        assert manifest.get("platforms", [""]) == [platform.replace("_", "-")]
        extra = {BINARIES[platform], f"{BINARIES[platform]}.crc32"} if platform else set()
        assert {name for name in held if not name.startswith("solver/autodiff/native/")} == {
            *("LICENSE", "blender_manifest.toml"),
            *package_files(),
            *wheels,
            *extra,
        }


@pytest.mark.packaging
@pytest.mark.parametrize("setuptools", [None, "65.5.0"])  # a new venv of Python 3.11 has the latter
def test_without_all_there_is_one_zip_by_this_machines_compiler(tmp_path, setuptools):
    if setuptools:
        pip = ("-m", "pip", "install", "--no-compile", "--target", "old")
        must(sys.executable, *pip, f"setuptools=={setuptools}", cwd=tmp_path)
    script = ROOT / "scripts/build_extension.py"
    must(sys.executable, script, "-o", "dist", cwd=tmp_path, PYTHONPATH=tmp_path / "old")
    (path,) = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(path) as contents:
        assert BINARIES[path.stem.split("-")[2]] in contents.namelist()


@pytest.mark.packaging
def test_this_platforms_binary_passes_the_back_ends_own_tests(native_zip, tmp_path):
    """Another compiler made it."""
    shutil.unpack_archive(native_zip, tmp_path / "molen_addon")
    options = ("-o", f"pythonpath='{tmp_path.as_posix()}' .", f"--copy={tmp_path}")
    tests = (
        "tests/solver/autodiff",
        "tests/export/series/test_lines.py",
    )
    must(sys.executable, "-P", "-m", "pytest", *options, *tests, cwd=ROOT)


@pytest.mark.packaging
def test_the_linux_binary_needs_only_an_old_glibc(zips):
    from elftools.elf.elffile import ELFFile

    elf = ELFFile(io.BytesIO(binary(zips, "linux_x64")))
    assert (elf["e_type"], elf["e_machine"]) == ("ET_DYN", "EM_X86_64")
    symbols = [each for each in elf.get_section_by_name(".dynsym").iter_symbols() if each.name]
    imported = {each.name for each in symbols if each["st_shndx"] == "SHN_UNDEF"}
    assert {each.name for each in symbols} - imported == {"PyInit__native"}
    assert {name for name in imported if "Py" in name} == FROM_PYTHON
    needed = elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
    assert {tag.needed for tag in needed} <= {"libc.so.6", "libm.so.6"}
    versions = elf.get_section_by_name(".gnu.version_r").iter_versions()
    names = [each.name.removeprefix("GLIBC_") for _, wanted in versions for each in wanted]
    assert max(tuple(map(int, name.split("."))) for name in names) <= (2, 17)


@pytest.mark.packaging
def test_the_windows_binary_needs_only_python3_dll_and_the_system(zips):
    import pefile

    image = pefile.PE(data=binary(zips, "windows_x64"))
    assert image.is_dll()
    assert pefile.MACHINE_TYPE[image.FILE_HEADER.Machine] == "IMAGE_FILE_MACHINE_AMD64"
    assert [each.name for each in image.DIRECTORY_ENTRY_EXPORT.symbols] == [b"PyInit__native"]
    imported = {
        library.dll.decode().lower(): {each.name.decode() for each in library.imports}
        for library in image.DIRECTORY_ENTRY_IMPORT
    }
    assert imported.pop("python3.dll") == FROM_PYTHON
    assert {name for name in imported if not name.startswith("api-ms-win-crt-")} == {"kernel32.dll"}


@pytest.fixture
def macos(zips, tmp_path):
    """Its bytes, its header, and its load commands by name."""
    from macholib.MachO import MachO

    data = binary(zips, "macos_arm64")
    (tmp_path / "binary").write_bytes(data)
    (image,) = MachO(tmp_path / "binary").headers
    return data, image, {load.get_cmd_name(): body for load, body, _ in image.commands}


@pytest.mark.packaging
def test_the_macos_binary_needs_only_the_system(macos):
    data, image, commands = macos
    assert (image.header.cputype, image.filetype) == (0x0100000C, "dylib")  # arm64
    assert [path for _, _, path in image.walkRelocatables()] == ["/usr/lib/libSystem.B.dylib"]
    assert commands["LC_BUILD_VERSION"].minos == 11 << 16
    info = commands["LC_DYLD_INFO_ONLY"]
    assert b"PyInit__native\0" in data[info.export_off :][: info.export_size]
    binds = (
        data[info.bind_off :][: info.bind_size] + data[info.lazy_bind_off :][: info.lazy_bind_size]
    )
    # The opcodes name a symbol (0x40), perhaps its type, and "in any loaded library" (0x3E).
    assert set(re.findall("\x40_(\\w+)\0\x51?\x3e", binds.decode("latin-1"))) == FROM_PYTHON


@pytest.mark.packaging
def test_the_macos_binary_is_signed_page_by_page(macos):
    """Apple's processors run no code without a signature, though an anonymous one will do."""
    data, _, commands = macos
    start = int(commands["LC_CODE_SIGNATURE"].dataoff)
    magic, _, _, slot, offset = struct.unpack_from(">5I", data, start)
    assert (magic, slot) == (0xFADE0CC0, 0)
    directory = data[start + offset :]
    fields = struct.unpack_from(">9I4B", directory)
    magic, _, _, flags, hashes, _, _, count, limit, size, kind, _, power = fields
    assert (magic, flags & 2, limit, size, kind) == (0xFADE0C02, 2, start, 32, 2)  # ad hoc, SHA-256
    pages = [data[:limit][at : at + 2**power] for at in range(0, limit, 2**power)]
    digests = b"".join(hashlib.sha256(page).digest() for page in pages)
    assert directory[hashes : hashes + count * size] == digests
