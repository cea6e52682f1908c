"""Install the zip that is named in this `bpy`, and edit a mechanism through its worker process.

`check_windows.py` runs this under Wine. Each check that holds prints a line that begins "ok".
"""

from __future__ import annotations

import importlib
import sys
import time
from typing import Any

import bpy

PACKAGE = "bl_ext.user_default.molen"


def module(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{name}")


def passed(what: str, holds: object) -> None:
    if not holds:
        sys.exit(f"FAILED {what}")
    print(f"ok {what}", flush=True)


def main() -> None:
    operators: Any = bpy.ops
    operators.extensions.package_install_files(
        filepath=sys.argv[1], repo="user_default", enable_on_install=True
    )
    passed(f"the zip installs in bpy {bpy.app.version_string}", sys.platform == "win32")
    passed("the C module loads", module("solver.autodiff.backends").choose_backend("native"))

    live, pool = module("scene.live"), module("scene.workers.pool")
    live.scheduler.uses_workers = True  # as with a window; `settle` stands in for the timer
    operators.molen.example(example="fourbar")
    live.settle()
    (root,) = module("scene.data.storage").roots_in(bpy.context.scene)
    passed("a worker process starts", any(w.ready and w.purpose == "edit" for w in pool._workers))
    live.edit(root, lambda document: document["drivers"]["crank"].update(rpm=60))
    live.settle()
    passed("it solves an edit", live.solved(root).report["period"] == 1 and root.children)

    def endless(job: Any) -> None:
        while True:
            job.step("Waiting", 0.5)
            time.sleep(0.01)

    live.run(root, "Starting", endless, print)
    job = live.tasks.job_of(root)
    deadline = time.monotonic() + 300
    while job.doing != "Waiting" and time.monotonic() < deadline:
        job.wait(0.1)
    passed("a task reports its progress", job.doing == "Waiting" and not job.done)
    (worker,) = (each for each in pool._workers if each.job is job)
    live.cancel(root)
    job.wait(30)
    passed("it is cancelled, and its worker stays", job.done and worker.process.poll() is None)

    lost = next(each.process for each in pool._workers if each.purpose == "edit")
    lost.kill()
    lost.wait()
    live.edit(root, lambda document: document["drivers"]["crank"].update(rpm=20))
    live.settle()
    passed("a killed worker is replaced", live.solved(root).report["period"] == 3)
    processes = [each.process for each in pool._workers if each.ready]
    operators.preferences.addon_disable(module=PACKAGE)
    ended = len(processes) >= 2 and all(each.poll() is not None for each in processes)
    passed("the workers end with the extension", ended)


if __name__ == "__main__":
    main()
