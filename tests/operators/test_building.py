"""The operators of the Build panel. Clicking in the viewport is in scripts/drive_window.py."""

import math

import numpy as np
import pytest

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


class Studio:
    def __init__(self, bpy):
        from molen_addon.scene import live
        from molen_addon.scene.data import storage

        self.bpy, self.ops, self.live, self.storage = bpy, bpy.ops.molen, live, storage

    @property
    def root(self):
        return self.storage.current_root(self.bpy.context)

    @property
    def document(self):
        return self.live.document_of(self.root)

    def select(self, *names):
        self.live.select(self.bpy.context, self.root, names)

    def matrix(self, name, frame=None):
        scene = self.bpy.context.scene
        scene.frame_set(scene.frame_current if frame is None else frame)
        return self.storage.made_under(self.root)[name].matrix_world.copy()

    def at(self, name, frame=None):
        """x and y in the mechanism's millimetres."""
        place = self.matrix(name, frame).translation
        return 1000 * np.array(self.root.matrix_world.inverted() @ place)[:2]

    def turn(self, name):
        """Degrees from one frame to the next."""
        change = self.matrix(name, 2) @ self.matrix(name, 1).inverted()
        return math.degrees(change.to_euler().z)

    def is_sound(self):
        status = self.live.status_of(self.root)
        assert (status.error, status.wanting, status.stale) == ("", "", "")
        return True


@pytest.fixture
def studio(bpy):
    return Studio(bpy)


def clicks(*points):
    """A text is an existing joint, and a third number a new one on the ground."""
    usual = {"name": "", "at": (0, 0, 0), "joint": "", "ground": False, "starts": False}
    return [
        usual | ({"joint": p} if isinstance(p, str) else {"at": (*p[:2], 0), "ground": len(p) > 2})
        for p in points
    ]


FOURBAR = clicks((0, 0, 1), (15, 26), (95, 70), (100, 0, 1))


def test_two_clicks_make_a_turning_pair(studio):
    assert studio.ops.add_gear() == studio.ops.add_meshing_gear() == {"FINISHED"}
    assert studio.is_sound()
    assert studio.at("gear2") == pytest.approx([54, 0], abs=1e-3)
    assert [studio.turn("gear"), studio.turn("gear2")] == pytest.approx([3.75, -1.875], abs=1e-2)


def test_a_meshing_gear_takes_its_kind_teeth_and_side(studio):
    studio.ops.add_gear(teeth=20, module=0.3)
    studio.ops.add_meshing_gear(teeth=40, toward=math.radians(90))
    assert studio.document["gears"]["gear"]["module"] == 0.3
    assert studio.at("gear2") == pytest.approx([0, 9], abs=1e-3)
    # As the redo panel calls it, once the kind is changed there.
    studio.ops.add_meshing_gear(kind="worm", teeth=20, sized_for="spur")
    assert studio.document["gears"]["worm"]["teeth"] == 1
    studio.ops.add_meshing_gear()
    assert "kind" not in studio.document["gears"]["gear3"]
    before = studio.document
    with pytest.raises(RuntimeError, match="not 'bevel'"):
        studio.ops.add_meshing_gear(kind="bevel")
    assert studio.document == before


def test_mesh_brings_the_first_selected_to_the_active(studio):
    studio.ops.add_gear()
    studio.ops.add_gear(teeth=30, module=1, at=(0, -90, 0))
    studio.select("gear", "gear2")
    studio.ops.mesh()
    assert studio.is_sound()
    assert studio.at("gear") == pytest.approx([0, -66], abs=1e-3)
    assert studio.turn("gear2") == pytest.approx(-0.6 * studio.turn("gear"), abs=1e-2)


def test_a_belt_runs_from_a_pulley_on_a_gears_shaft(studio):
    studio.ops.add_gear(module=3)
    studio.ops.add_to_shaft()
    assert studio.document["gears"]["gear2"] == {"teeth": 36, "module": 3, "on": "gear"}
    studio.ops.add_to_shaft(part="PULLEY", diameter=30)
    studio.ops.add_pulley(diameter=60)
    studio.select("pulley", "pulley2")
    studio.ops.add_belt(crossed=True)
    assert studio.ops.add_belt.poll()  # or Blender would show no redo panel
    assert studio.is_sound()
    assert studio.turn("pulley2") == pytest.approx(-studio.turn("gear") / 2, abs=1e-2)


def test_joints_go_to_the_cursor_of_a_root_that_is_moved_and_turned(studio, bpy):
    from mathutils import Vector

    studio.ops.new()
    studio.root.location, studio.root.rotation_euler = (1, 2, 3), (1.1, 0.2, 0.7)
    studio.root.scale = (2, 2, 2)
    bpy.context.view_layer.update()
    for x, y, *ground in ((0, 0, 1), (15, 26), (95, 70), (100, 0, 1)):
        bpy.context.scene.cursor.location = studio.root.matrix_world @ (Vector((x, y, 7)) / 1000)
        studio.ops.add_joint(ground=bool(ground))
    assert [each["at"] for each in studio.document["joints"].values()] == [
        *([0, 0], [15, 26], [95, 70], [100, 0])
    ]
    for pair in ("BA", "BC", "CD"):
        studio.select(*pair)
        studio.ops.add_link()
    assert studio.is_sound()
    assert studio.at("B", 49) == pytest.approx([-15, -26], abs=0.02)


def test_a_second_joint_does_not_hide_in_the_first(studio):
    studio.ops.add_joint(ground=True)
    studio.ops.add_joint()
    assert studio.document["joints"]["B"]["at"] == [40, 0]


def test_a_gear_on_a_crank_is_driven_with_it(studio):
    studio.ops.draw_linkage(clicks=FOURBAR)
    studio.select("link")
    studio.ops.add_to_shaft()
    assert studio.is_sound()
    assert studio.turn("gear") == pytest.approx(3.75, abs=1e-2)
    studio.select("D")
    studio.ops.add_gear()
    assert studio.at("gear2") == pytest.approx([100, 0], abs=1e-3)


@pytest.mark.parametrize("start", [1, 12])
def test_what_is_added_later_in_the_run_stays_where_it_was_put(studio, bpy, start):
    studio.ops.draw_linkage(clicks=FOURBAR)
    studio.live.set_options(studio.root, start_frame=start)
    bpy.context.scene.frame_set(40)
    studio.ops.draw_linkage(clicks=clicks("C", (150, 120), (200, 30, 1)))
    studio.select("link2")
    studio.ops.add_point(at=(20, 70, 0))
    assert studio.is_sound()
    assert bpy.context.scene.frame_current == 40
    assert studio.at("E") == pytest.approx([150, 120], abs=0.03)
    assert studio.at("G") == pytest.approx([20, 70], abs=0.03)


@pytest.mark.parametrize(
    ("name", "plea"),
    [
        ("add_meshing_gear", "Select a gear"),
        ("mesh", "Select two gears"),
        ("add_to_shaft", "Select a wheel or a link"),
        ("add_belt", "Select two pulleys"),
        ("add_link", "Select two joints"),
        ("add_point", "Select a link"),
    ],
)
def test_a_grey_button_says_what_to_select(studio, name, plea):
    studio.ops.add_joint()
    with pytest.raises(RuntimeError, match=plea):
        getattr(studio.ops, name)()


def test_each_is_one_undo_step(studio, bpy):
    steps = [
        ((), "new", {}),
        ((), "add_gear", {}),
        (("gear",), "add_meshing_gear", {}),
        ((), "add_gear", {"at": (0, 90, 0)}),
        (("gear3", "gear"), "mesh", {}),
        (("gear",), "add_to_shaft", {"part": "PULLEY"}),
        ((), "add_pulley", {}),
        (("pulley", "pulley2"), "add_belt", {}),
        ((), "draw_linkage", {"clicks": clicks((0, -200, 1), (20, -200))}),
        ((), "add_joint", {"at": (60, -150, 0)}),
        (("B", "C"), "add_link", {}),
        (("link",), "add_point", {"at": (0, -180, 0)}),
    ]
    bpy.ops.ed.undo_push()
    states = []
    for names, operator, options in steps:
        if states:
            studio.select(*names)
        assert getattr(studio.ops, operator)("EXEC_DEFAULT", True, **options) == {"FINISHED"}
        states.append((studio.document, sorted(bpy.data.objects.keys())))
    for state in reversed(states):
        assert (studio.document, sorted(bpy.data.objects.keys())) == state
        bpy.ops.ed.undo()
    assert not bpy.data.objects


def test_a_broken_mechanism_is_left_as_it_is(studio):
    studio.ops.draw_linkage(clicks=FOURBAR)
    studio.live.edit(studio.root, lambda document: document["links"].update(link2=7))
    before = studio.document
    with pytest.raises(RuntimeError, match=r"mend this first: links\.link2"):
        studio.ops.draw_linkage(clicks=clicks("C", (150, 120)))
    assert studio.document == before


@pytest.mark.parametrize(
    ("family", "diameter", "size", "teeth"),
    [("CHAIN", 40, "ANSI-25", 20), ("CHAIN", 70, "ANSI-40", 17), ("TIMING", 15, "GT2", 24)],
)
def test_a_chain_or_a_timing_belt_suits_its_pulleys(studio, family, diameter, size, teeth):
    for x, share in ((0, 1), (5, 2), (-5, 3)):
        studio.ops.add_pulley(diameter=share * diameter, at=(x * diameter, 0, 0))
    studio.select("pulley", "pulley2")
    studio.ops.add_belt(family=family)
    assert studio.is_sound()
    assert studio.document["pulleys"]["pulley"]["teeth"] == teeth
    studio.select("pulley2", "pulley3")  # larger, but one of them has its teeth already
    studio.ops.add_belt(family=family)
    assert [belt["size"] for belt in studio.document["belts"].values()] == [size, size]


def test_a_new_driver_takes_over_from_molens_but_not_from_the_users(studio):
    studio.ops.add_gear()
    studio.ops.add_meshing_gear()
    studio.ops.add_driver(name="gear2")
    assert studio.document["drivers"] == {"gear2": {"rpm": 30}}
    assert studio.turn("gear") == pytest.approx(-15, abs=1e-2)
    studio.ops.add_driver(name="gear")
    assert list(studio.document["drivers"]) == ["gear2", "gear"]


def test_a_target_takes_over_an_arm_that_was_drawn_link_by_link(studio):
    studio.ops.add_gear(at=(-200, 0, 0))
    studio.ops.draw_linkage(clicks=clicks((0, 0, 1), (20, 60)))
    studio.ops.add_joint(at=(90, 50, 0))
    studio.select("B", "C")
    studio.ops.add_link(motor=False)
    assert list(studio.document["drivers"]) == ["gear", "link"]
    studio.ops.add_target(name="C")
    assert list(studio.document["drivers"]) == ["gear"]
    assert studio.at("C", 40) == pytest.approx([90, 50], abs=0.02)


def test_one_mechanism_is_chosen_among_several(studio, bpy):
    for title in ("One", "Two"):
        studio.ops.new(title=title)
    bpy.context.view_layer.objects.active = None
    assert studio.root is None
    studio.ops.choose(name="One")
    assert studio.root.name == "One"
    with pytest.raises(RuntimeError, match="no mechanism 'Three'"):
        studio.ops.choose(name="Three")
