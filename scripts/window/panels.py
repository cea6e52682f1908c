"""Opening every panel of the tab, for every kind of entry, to see that each draws."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .driver import StepError, Window
from .screen import matches, save_png
from .tour import clear

EXAMPLES = ("geared_fourbar", "arm_waypoints", "windmill", "bicycle", "cam")
_NOTCHES = 19  # of the wheel: most of a page


def _closed_mark(window: Window) -> NDArray[np.float64]:
    """The arrow of a closed panel, as it looks on the Start panel."""
    x, y = window.find("Start")
    window.click((x, y))
    window.move((x, y + 200))
    left = window.box()[0]
    mark = window.screen.pixels()[y - 8 : y + 8, left + 7 : left + 22].mean(axis=2)
    window.click((x, y))
    return np.asarray(mark)


def _open_all(window: Window, mark: NDArray[np.float64], name: str) -> None:
    """From the top down. The pages are saved side by side."""
    left, top, right, bottom = window.box()
    window.scroll(-200)
    pages = []
    for _ in range(80):
        page = window.screen.pixels()[top:bottom, left:right]
        if closed := matches(page[:, :50], mark):
            window.click((left + closed[0][0], top + closed[0][1]))
            continue
        pages.append(page)
        before = window.ask("region('UI').view2d.region_to_view(0, 0)")
        window.scroll(_NOTCHES)
        if window.ask("region('UI').view2d.region_to_view(0, 0)") == before:
            save_png(window.folder / f"panels-{name}.png", np.hstack(pages))
            return
    raise StepError("a panel does not open")


def panels(window: Window) -> None:
    """Every panel opened, on several examples, with each kind of entry selected in turn."""
    mark = _closed_mark(window)
    window.ask("undrawn = watch_panels()")
    for example in EXAMPLES:
        clear(window)
        window.ask(f"bpy.ops.molen.example(example={example!r})")
        window.expect("problems()", "")
        sections = window.ask("module('model.documents').declared_names(document())")
        for name in {section: name for name, section in reversed(sections.items())}.values():
            window.ask(f"module('scene.live').select(C, root(), [{name!r}]); area().tag_redraw()")
            window.rest()
        moved = "[*document().get('drivers', ()), *document().get('targets', ())][:1]"
        window.ask(f"module('scene.live').select(C, root(), {moved}); area().tag_redraw()")
        _open_all(window, mark, example)
        if found := window.tracebacks():
            raise StepError(f"with {example}:\n{found[:4000]}")
    window.ask("_ = [each.data.uv_layers.new() for each in root().children if each.type == 'MESH']")
    window.ask("root().molen_bevel = 2")  # which lists those meshes as kept
    window.scroll(-200)
    window.expect("sorted(undrawn)", [])


def preferences(window: Window) -> None:
    """The add-on's preferences, which a new mechanism follows; then disabling it while drawing."""
    window.ask("area().type = 'PREFERENCES'; C.preferences.active_section = 'ADDONS'")
    window.ask("bpy.ops.preferences.addon_expand(module=PACKAGE); area('PREFERENCES').tag_redraw()")
    for label in ("Millimetres", "Inches", "Coarse"):
        window.click(label, within=window.screen.box)
    window.shot("preferences")
    window.ask("area('PREFERENCES').type = 'VIEW_3D'")
    window.show_tab()
    window.click("New Mechanism")
    window.expect(
        "[document()['units'], module('scene.data.preferences').detail()]", ["in", "coarse"]
    )
    window.click("Draw Linkage")
    window.click(window.ask("spot(0, 0)"))
    window.ask("bpy.ops.preferences.addon_disable(module=PACKAGE)")
    window.click((400, 400))
    window.key("Escape")
    window.ask("bpy.ops.preferences.addon_enable(module=PACKAGE)")
    window.show_tab()
    window.expect("document()['units']", "in")
