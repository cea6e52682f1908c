"""The shapes for a real viewport. Without a window, nothing can draw them."""

import contextlib

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.export.overlay import shapes
from molen_addon.export.overlay.shapes import Fill, Label, Line
from tests.support.driving import in_world, opened, undoable
from tests.support.motions import arm

pytestmark = pytest.mark.blender


@pytest.fixture
def live(bpy):
    molen.register()
    from molen_addon.scene import live

    yield live
    molen.unregister()


@contextlib.contextmanager
def inside(bpy, kind="VIEW_3D"):
    window = bpy.data.window_managers[0].windows[0]
    area = next(area for area in window.screen.areas if area.type == kind)
    region = next(region for region in area.regions if region.type == "WINDOW")
    with bpy.context.temp_override(window=window, area=area, region=region):
        yield bpy.context


def drawn(bpy, kind, color=None):
    from molen_addon.scene.ui.overlay import viewport

    with inside(bpy) as context:
        found = [each for each in viewport.shapes_of(context) if isinstance(each, kind)]
    return [each for each in found if color is None or each.color[:3] == color[:3]]


def pixel(bpy, point):
    from bpy_extras.view3d_utils import location_3d_to_region_2d

    with inside(bpy) as context:
        return np.array(
            location_3d_to_region_2d(context.region, context.space_data.region_3d, point)
        )


def test_arrows_trails_and_handles_lie_on_the_objects(bpy, live):
    from molen_addon.scene.ui.overlay.sight import Handle, sight_of

    root = opened(bpy, "fourbar")
    root().location, root().scale = (0.5, -1, 0), (30, 30, 30)
    for mark in ("trails", "velocities"):
        undoable(bpy.ops.molen.mark, name="B", mark=mark)
    pin, axle = in_world(bpy, "B", 60), in_world(bpy, "A")  # in the second lap
    assert np.abs(drawn(bpy, Line, shapes.TRAILS[0])[-1].points[-1] - pixel(bpy, pin)).max() < 0.1

    words = [each.words for each in drawn(bpy, Label)]
    assert "94.2 mm/s" in words  # 30 mm at 30 rpm
    worth = float(next(each for each in words if each.startswith("1 mm = ")).split()[3])
    velocity = np.pi * np.cross(np.array(root().matrix_world)[:3, 2] / 30, pin - axle)
    tip = drawn(bpy, Fill, shapes.VELOCITY)[0].points[0]
    np.testing.assert_allclose(tip, pixel(bpy, pin + velocity / worth), atol=0.1)

    with inside(bpy) as context:
        sight, (x, y) = sight_of(context.scene, root()), pixel(bpy, pin)
        assert sight.handle_at(context, x + 4, y, 1) == Handle("JOINT", "B")
        assert sight.handle_at(context, x + 500, y, 1) is None
    bpy.ops.ed.undo()
    assert not drawn(bpy, Fill, shapes.VELOCITY) and drawn(bpy, Line, shapes.TRAILS[0])
    bpy.ops.molen.mark(name="B", mark="trails")
    assert not drawn(bpy, Line, shapes.TRAILS[0])


def test_the_plots_read_the_selected_part_at_the_current_frame(bpy, live, tmp_path):
    root = opened(bpy, "fourbar")
    bpy.context.scene.molen_view.plots = True
    live.select(bpy.context, root(), ["rocker"])
    bpy.context.scene.frame_set(13)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "study.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "study.blend"))
    result, words = molen.load("fourbar").simulate(0.5, 2), [e.words for e in drawn(bpy, Label)]
    assert {"rocker", "0.50 s"} <= set(words)
    for column, unit in (("angle", "°"), ("speed", "°/s"), ("accel", "°/s²")):
        assert shapes.figure(result[f"rocker.{column}"][-1]) + unit in words


def test_parts_at_fault_are_marked_until_they_are_mended(bpy, live):
    root = opened(bpy, "fourbar")
    assert not drawn(bpy, Line, shapes.FAULT)
    for length in (65, 500):  # it jams; it will not assemble
        live.edit(root(), lambda document, x=length: document["links"]["crank"].update(length=x))
        faults = set(live.status_of(root()).faults)
        assert faults and {each.words for each in drawn(bpy, Label)} == faults
    live.edit(root(), lambda document: document["links"]["crank"].update(length=30))
    assert not drawn(bpy, Line, shapes.FAULT)


def test_a_target_out_of_reach_says_so(bpy, live):
    root = opened(bpy, "waving_arm")
    live.edit(root(), lambda doc: doc.update(drivers={}, targets={"tip": {"at": [300, 0]}}))
    verdict, figures = (each.words for each in drawn(bpy, Label))
    assert verdict == "Not converged" and figures.endswith("iterations, error 65 mm")


def test_of_two_waypoints_on_one_spot_the_upper_is_caught(bpy, live):
    from molen_addon.scene.ui.overlay.sight import Handle, sight_of

    points = [{"at": [100, 60]}, {"at": [60, 100]}, {"at": [100, 60]}]
    mechanism = arm({}).set("run.duration", 0.1).target("tip", motion="waypoints", points=points)
    root = opened(bpy, mechanism.to_dict())
    for chosen, caught in ((0, 0), (1, 2)):
        bpy.context.scene.molen_view.waypoint = chosen
        with inside(bpy) as context:
            sight = sight_of(context.scene, root())
            x, y = sight.pixels(context, sight.handles()[Handle("WAYPOINT", "tip", 0)])
            assert sight.handle_at(context, x, y, 1) == Handle("WAYPOINT", "tip", caught)


def test_waypoints_stand_on_their_frames(bpy, live):
    from molen_addon.scene.ui.overlay import timeline

    live.set_options(opened(bpy, "five_bar_plotter")(), start_frame=11)
    with inside(bpy, "DOPESHEET_EDITOR") as context:
        labels = [each for each in timeline.shapes_of(context) if isinstance(each, Label)]
        frames = [context.region.view2d.region_to_view(each.x, 0)[0] for each in labels]
    assert [each.words for each in labels[:7]] == list("5123451")
    np.testing.assert_allclose(frames[:7], 11 + 24 * np.arange(7), atol=0.01)


def test_every_handler_goes_with_the_add_on(bpy):
    from molen_addon.scene.live import following
    from molen_addon.scene.ui import overlay

    molen.register()
    handlers = list(overlay._handlers)
    molen.unregister()
    assert len(handlers) == 2
    for space, handler in handlers:
        with pytest.raises(ValueError, match="already removed"):
            space.draw_handler_remove(handler, "WINDOW")
    assert following._updated not in bpy.app.handlers.depsgraph_update_post


def test_the_last_trail_stays_while_the_next_is_worked_out(bpy, live, monkeypatch):
    from molen_addon.scene.ui.overlay import studies

    opened(bpy, "fourbar")
    bpy.ops.molen.mark(name="B", mark="trails")
    before = drawn(bpy, Line, shapes.TRAILS[0])[-1].points
    monkeypatch.setattr(studies, "trails_of", lambda *_: None)
    np.testing.assert_array_equal(drawn(bpy, Line, shapes.TRAILS[0])[-1].points, before)
