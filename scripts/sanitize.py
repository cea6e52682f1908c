"""Run pytest on a copy of Molen whose C is compiled with AddressSanitizer and UBSan.

    .venv/bin/python scripts/sanitize.py [pytest arguments]

`scripts/test.py --sanitize` starts this. It needs Linux and GCC.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from environment import ROOT, must

# The module's own tests, and those that run real mechanisms through it.
TESTS = (
    "tests/solver/autodiff",
    "tests/export/series/test_lines.py",
    "tests/solver/multibody/test_constraints.py",
    "tests/test_cases.py",
    "tests/test_gear_examples.py",
)
FLAGS = (
    *("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"),
    *("-O1", "-g", "-fno-omit-frame-pointer", "-fno-math-errno", "-fno-trapping-math"),
)


def main(*arguments: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        work, autodiff = Path(scratch), Path(scratch, "molen_addon", "solver", "autodiff")
        leftovers = shutil.ignore_patterns("_native.*", "__pycache__")
        shutil.copytree(ROOT / "molen_addon", work / "molen_addon", ignore=leftovers)
        sources, headers = sorted(autodiff.glob("native/*.c")), sysconfig.get_path("include")
        output = ("-shared", "-fPIC", "-o", autodiff / "_native.abi3.so")
        must("gcc", *FLAGS, "-I", headers, *output, *sources, "-lm")

        # Python is not built with them, so their libraries must be loaded before it starts.
        libraries = ("libasan.so", "libstdc++.so.6")
        preload = [must("gcc", f"-print-file-name={name}").strip() for name in libraries]
        log = f"log_path={work / 'report'}"  # pytest would swallow a dying process's last words
        environment = os.environ | {
            "LD_PRELOAD": " ".join(preload),
            "ASAN_OPTIONS": f"{log}:detect_leaks=0:quarantine_size_mb=16",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
            "PYTHONMALLOC": "malloc",  # so that each small buffer has guarded ends too
            "PYTHONPATH": scratch,
        }
        path = ("-o", f"pythonpath='{scratch}' .", f"--copy={scratch}")
        command = [sys.executable, "-P", "-m", "pytest", *path, "--capture=sys", *arguments, *TESTS]
        status = subprocess.call(command, cwd=ROOT, env=environment)
        reports = [path.read_text(errors="replace") for path in work.glob("report.*")]
        print(*reports, sep="\n", end="", file=sys.stderr)
        return status or int(bool(reports))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
