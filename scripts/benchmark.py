#!/usr/bin/env python3
"""Time Molen beside other tools, in one run, and say whether each goal holds.

    python3 scripts/benchmark.py [WORD ...]     # only the jobs whose names hold one of the words
    python3 scripts/benchmark.py --blender      # editing and baking, on Blender's module

Every figure is the best of several runs, in CPU time, through the public API. The results are read
as arrays and checked against closed forms. It sets up its own environment, as scripts/test.py does.
"""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent


def main() -> int:
    # Blender's module pins an older NumPy, so its jobs are a run of their own.
    in_blender = "--blender" in sys.argv[1:]
    words = [word for word in sys.argv[1:] if word != "--blender"]
    needs = ("bpy",) if in_blender else ("numba", "pylinkage", "roboticstoolbox")
    if not all(map(importlib.util.find_spec, needs)):
        extra = "blender" if in_blender else "benchmark"
        setup = [sys.executable, str(SCRIPTS / "environment.py"), extra]
        python = subprocess.run(setup, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        return subprocess.run([python, __file__, *sys.argv[1:]], check=False).returncode
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, and would count as CPU time
    sys.path.insert(0, str(SCRIPTS.parent))
    from benchmarks import timing

    if in_blender:
        from benchmarks import baking, editing, undoing

        return timing.report([*editing.JOBS, *undoing.JOBS, *baking.JOBS], words)
    from benchmarks import arms, linkages, series, sweeps

    return timing.report([*linkages.JOBS, *series.JOBS, *sweeps.JOBS, *arms.JOBS], words)


if __name__ == "__main__":
    sys.exit(main())
