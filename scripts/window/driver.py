"""Blender with the extension installed, and a hand on its pointer and keyboard.

with opened(Path("out")) as window:
    window.click("Examples")                # whatever the screen shows these words on
    window.ask("len(bpy.data.objects)")     # Python inside Blender; see agent.py
    window.shot("examples")
"""

from __future__ import annotations

import json
import os
import select
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from fetch_wheels import fetch_wheels

from .screen import Box, Screen, matches, save_png

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ("blender", "Xvfb", "xdotool")
PATIENCE = 120  # seconds; a busy machine that draws with its processor is slow
Place = str | Sequence[int]  # words on the screen, or a pixel


class StepError(Exception):
    """Blender did not do what was expected."""


class Window:
    def __init__(self, screen: Screen, scratch: Path, folder: Path, size: tuple[int, int]) -> None:
        self.screen, self.folder, self.scratch = screen, folder, scratch
        self.log = folder / "blender.log"
        self._environment = os.environ | {"DISPLAY": screen.display, "WAYLAND_DISPLAY": ""}
        self._environment["BLENDER_USER_RESOURCES"] = str(scratch)
        (asked, asking), (hearing, answering) = os.pipe(), os.pipe()
        command = ["blender", "--factory-startup", "-noaudio", "-p", "0", "0", *map(str, size)]
        command += ["--python", str(Path(__file__).with_name("agent.py"))]
        with self.log.open("wb") as log:
            self._blender = subprocess.Popen(
                [*command, "--", str(asked), str(answering)],
                env=self._environment,
                pass_fds=[asked, answering],
                stdout=log,
                stderr=log,
            )
        os.close(asked)
        os.close(answering)
        self._questions, self._answers = os.fdopen(asking, "w"), os.fdopen(hearing)

    def close(self) -> None:
        self._blender.kill()
        self._blender.wait()
        self._questions.close()
        self._answers.close()

    def ask(self, source: str) -> Any:
        """Run Python in Blender, and return the value of its last expression as plain data."""
        print(json.dumps(source), file=self._questions, flush=True)
        ready = select.select([self._answers], [], [], PATIENCE)[0]
        if not (line := ready and self._answers.readline()):
            raise StepError(f"Blender {'ended' if ready else 'hangs'}; see {self.log}")
        answer = json.loads(line)
        if "error" in answer:
            raise StepError(f"{source}\n{answer['error']}")
        return answer["value"]

    def until(self, condition: str, seconds: float = 30) -> None:
        """Wait for an expression to be true."""
        end = time.monotonic() + seconds
        while not self.ask(f"bool({condition})"):
            if time.monotonic() > end:
                raise StepError(f"this did not come true: {condition}")
            time.sleep(0.1)
        self.rest()

    def rest(self) -> None:
        """Let Blender handle its events and draw: it does both between two answers."""
        for _ in range(3):
            self.ask("None")

    def settle(self) -> None:
        """Wait until every mechanism is solved and shown."""
        self.until("idle()", PATIENCE)

    def expect(self, expression: str, wanted: Any, within: float = 0) -> None:
        """Numbers may be off by `within`."""
        self.settle()
        found = self.ask(expression)
        if not (np.allclose(found, wanted, 0, within) if within else found == wanted):
            raise StepError(f"{expression} is {found!r}, not {wanted!r}")

    def tracebacks(self) -> str:
        """Blender's output from the first Python error on; empty if there was none."""
        return "".join(self.log.read_text(errors="replace").partition("Traceback (most")[1:])

    def box(self, region: str = "UI") -> Box:
        """That of a region of the viewport: "UI" is the sidebar."""
        left, top, right, bottom = self.ask(f"box(region({region!r}))")
        return left, top, right, bottom

    def find_all(self, text: str, within: Box | None = None) -> list[tuple[int, int]]:
        """Where the screen shows these words, whole and set apart from others."""
        lettering = np.array(self.ask(f"lettering({text!r})"), dtype=np.float64)
        left, top, right, bottom = within or (0, 0, None, None)
        found = matches(self.screen.pixels()[top:bottom, left:right], lettering)
        return [(x + left, y + top) for x, y in found]

    def find(self, text: str, within: Box | None = None) -> tuple[int, int]:
        """The topmost such place. Without `within`, the sidebar is tried first, and scrolled."""
        sidebar = None if within else self.box()
        for _ in range(3):
            for box in (within,) if within else (sidebar, None):
                if found := self.find_all(text, box):
                    return found[0]
            self.rest()
        if sidebar:
            for notches in (-60, *[8] * 10):
                self.scroll(notches)
                if found := self.find_all(text, sidebar):
                    return found[0]
        raise StepError(f"the screen does not show {text!r}")

    def xdotool(self, *words: object) -> None:
        subprocess.run(["xdotool", *map(str, words)], env=self._environment, check=True)
        self.rest()

    def move(self, place: Place, within: Box | None = None) -> tuple[int, int]:
        x, y = self.find(place, within) if isinstance(place, str) else place
        self.xdotool("mousemove", x + 1, y)  # a button wakes only once the pointer moves on it
        self.xdotool("mousemove", x, y)
        return x, y

    def click(self, place: Place, hold: str = "", within: Box | None = None) -> None:
        """`hold` is a key to keep down meanwhile, such as "shift"."""
        self.move(place, within)
        if hold:
            self.xdotool("keydown", hold)
        self.xdotool("click", 1)
        if hold:
            self.xdotool("keyup", hold)

    def drag(self, start: Place, end: Sequence[int], steps: int = 6) -> None:
        x, y = self.move(start)
        self.xdotool("mousedown", 1)
        for share in np.linspace(0, 1, steps + 1)[1:]:
            self.xdotool(
                "mousemove", *(round(a + share * (b - a)) for a, b in zip((x, y), end, strict=True))
            )
        self.xdotool("mouseup", 1)

    def key(self, *keys: str) -> None:
        """Press keys, such as "ctrl+z". Blender gives them to what is under the pointer."""
        for key in keys:
            self.xdotool("key", key)

    def fill(self, label: str, text: object, within: Box | None = None) -> None:
        """Type into the field that stands to the right of a label; by default in the sidebar."""
        _, y = self.find(label, within)
        left, _, right, _ = within or self.box()
        self.move((left + round(0.62 * (right - left)), y))
        self.key("Return", "ctrl+a")
        self.xdotool("type", "--", text)
        self.key("Return")

    def scroll(self, notches: int) -> None:
        """Scroll the sidebar down; or up, by a negative number."""
        left, top, _, _ = self.box()
        self.move((left + 12, top + 60))
        self.xdotool("click", "--repeat", abs(notches), "--delay", 1, 5 if notches > 0 else 4)

    def shot(self, name: str, box: Box | None = None) -> Path:
        """Save the screen, or a part of it."""
        self.ask("C.preferences.system.viewport_aa = 'FXAA'")
        self.rest()
        left, top, right, bottom = box or (0, 0, None, None)
        path = self.folder / f"{name}.png"
        save_png(path, self.screen.pixels()[top:bottom, left:right])
        self.ask("C.preferences.system.viewport_aa = 'OFF'")
        return path

    def install(self, archive: Path) -> None:
        options = f"filepath={str(archive)!r}, repo='user_default', enable_on_install=True"
        self.ask(f"bpy.ops.extensions.package_install_files({options})")
        if not self.ask("PACKAGE in C.preferences.addons"):
            raise StepError(f"the extension did not start\n{self.tracebacks()}")

    def show_tab(self) -> None:
        self.ask("area().spaces.active.show_region_ui = True")
        self.until("region('UI').active_panel_category not in ('', 'UNSUPPORTED')")
        self.ask("region('UI').active_panel_category = 'Molen'; area().tag_redraw()")
        self.rest()


def zip_checkout(archive: Path) -> Path:
    """The package as it stands, with nothing compiled: quick, for trying a change."""
    package = ROOT / "molen_addon"
    with zipfile.ZipFile(archive, "w") as file:
        file.write(ROOT / "blender_manifest.toml", "blender_manifest.toml")
        for wheel in fetch_wheels():
            file.write(wheel, wheel.relative_to(ROOT))
        for path in package.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                file.write(path, path.relative_to(package))
    return archive


@contextmanager
def opened(
    folder: Path, archive: Path | None = None, size: tuple[int, int] = (1600, 900)
) -> Iterator[Window]:
    """A new Blender with its default scene and the Molen tab in view. Pictures go to `folder`.

    Raises StepError at the end if Blender printed a traceback. The user's settings are not touched.
    """
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        raise StepError(f"install {' and '.join(missing)}, which must be on the PATH")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        screen = Screen(scratch, size)
        stack.callback(screen.close)
        window = Window(screen, scratch, folder, size)
        stack.callback(window.close)
        try:
            window.install((archive or zip_checkout(scratch / "molen.zip")).resolve())
            window.show_tab()
            yield window
            if found := window.tracebacks():
                raise StepError(f"Blender printed an error:\n{found[:4000]}")
        except StepError:
            save_png(folder / "failure.png", screen.pixels())
            raise
