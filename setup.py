"""The C back end. Everything else about the package is in pyproject.toml.

The module is optional: where it cannot be compiled, Molen installs and runs on NumPy.
`python setup.py build_ext --strict` makes a failure, or any warning, an error.
"""

from pathlib import Path
from typing import ClassVar

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("molen_addon/solver/autodiff/native")

# These let loops with sqrt and comparisons vectorize, and change no result. -ffast-math would
# change results, and -march=native would tie the binary to the processor that built it.
FAST = {"unix": ["-O3", "-fno-math-errno", "-fno-trapping-math"], "msvc": ["/O2"]}
STRICT = {"unix": ["-Wall", "-Wextra", "-Werror"], "msvc": ["/W3", "/WX"]}


class BuildNative(build_ext):
    user_options: ClassVar = [*build_ext.user_options, ("strict", None, "fail on any warning")]
    strict = False

    def build_extensions(self):
        family = "msvc" if self.compiler.compiler_type == "msvc" else "unix"
        for extension in self.extensions:
            extension.extra_compile_args = FAST[family] + (STRICT[family] if self.strict else [])
            extension.libraries = ["m"] if family == "unix" else []
            extension.optional = not self.strict
        super().build_extensions()


def files(pattern):
    return sorted(path.as_posix() for path in SOURCES.glob(pattern))


setup(
    ext_modules=[
        Extension(
            "molen_addon.solver.autodiff._native",
            sources=files("*.c"),
            depends=files("*.h"),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            optional=True,
        )
    ],
    cmdclass={"build_ext": BuildNative},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
