"""Undo stays Blender's own, however late a build arrives."""

# ruff: noqa: F811 (fixtures are imported)
import random
from itertools import pairwise

import pytest

import molen_addon as molen
from tests.support.editing import deferred  # noqa: F401

pytestmark = pytest.mark.blender


@pytest.fixture
def s(deferred, capfd):
    """A pair of gears and a cube of the user's, in an undo step."""
    deferred.create()
    deferred.bpy.ops.mesh.primitive_cube_add()
    deferred.push("Start")
    yield deferred
    assert "Traceback" not in "".join(capfd.readouterr())


def names(s):
    """Those of the active step and the one before, and whether there are any after."""
    stack = s.steps.read_stack()
    return stack.previous and stack.previous.name, stack.active.name, stack.can_redo


def edit(s, count):
    s.teeth(count)
    s.push("Teeth")


def move(s, x):
    s.bpy.data.objects["Cube"].location.x = x
    s.push("Move")
    s.bpy.context.view_layer.update()


def cube_x(s):
    graph = s.bpy.context.evaluated_depsgraph_get()
    return s.bpy.data.objects["Cube"].evaluated_get(graph).matrix_world.translation.x


def marked(s):
    return [each.name for each in s.bpy.data.user_map() if s.marks.KEY in each]


@pytest.mark.parametrize("name", ["Teeth", "Zähne: 24 'x'", "two\nlines", "x" * 63])
def test_a_late_build_joins_the_step_of_its_edit(s, name):
    s.teeth(24)
    s.push(name)
    s.pose()
    s.live.settle()
    assert names(s) == ("Start", name, False)
    s.bpy.ops.ed.undo()
    assert s.storage.record_of(s.root).baked
    assert s.shown_teeth() == 18
    s.bpy.ops.ed.redo()
    assert s.storage.record_of(s.root).baked
    assert s.shown_teeth() == 24


def test_a_users_step_between_an_edit_and_its_build_keeps_its_name_and_its_place(s):
    edit(s, 24)
    s.live.scheduler.pump()
    move(s, 5)
    s.live.settle()
    assert names(s) == ("Teeth", "Move", False)
    undo, redo = s.bpy.ops.ed.undo, s.bpy.ops.ed.redo
    for step, teeth, x in ((undo, 24, 0), (undo, 18, 0), (redo, 24, 0), (redo, 24, 5)):
        step()
        assert (s.shown_teeth(), cube_x(s)) == (teeth, x)
        assert names(s)[2] == (x == 0)


def test_a_step_that_was_joined_still_has_its_changes_evaluated(s):
    def seen():
        shown = s.bpy.data.objects["Cube"].evaluated_get(s.bpy.context.evaluated_depsgraph_get())
        return len(shown.data.vertices), shown.matrix_world.translation.z

    cube = s.bpy.data.objects["Cube"]
    cube.modifiers.new("Array", "ARRAY")
    cube.keyframe_insert("location", index=2)
    s.push()
    edit(s, 24)
    cube.modifiers[0].count = 3
    cube.location.z = 7
    cube.keyframe_insert("location", index=2)
    s.push()
    s.pose()
    s.live.settle()
    assert seen() == (24, 7)
    s.bpy.ops.ed.undo()
    assert seen() == (16, 0)
    s.bpy.ops.ed.redo()
    assert seen() == (24, 7)


def test_a_build_that_removes_a_part_is_taken_back_with_what_pointed_to_it(s):
    s.live.edit(s.root, lambda d: d["gears"].update(third={"teeth": 20, "meshes": "pinion"}))
    s.live.settle()
    s.bpy.data.objects["Cube"].constraints.new("TRACK_TO").target = s.part("third")
    s.push()
    s.live.edit(s.root, lambda d: d["gears"].pop("third"))
    s.push()
    edit(s, 24)
    s.live.settle()
    s.bpy.ops.ed.undo()
    assert s.shown_teeth() == 18
    assert "third" not in s.storage.made_under(s.root)
    s.bpy.ops.ed.undo()
    assert s.bpy.data.objects["Cube"].constraints[0].target == s.part("third")
    assert s.part("third").name in s.bpy.context.view_layer.objects


def test_a_build_that_would_end_redo_waits(s):
    """Two steps in one breath, as a script makes them, leave Molen no moment between them."""
    edit(s, 24)
    s.push("Next")
    s.live.settle()
    s.bpy.ops.ed.undo()
    status = s.status()
    assert not status.busy and "ends Redo" in status.stale
    assert names(s) == ("Start", "Teeth", True)
    move(s, 1)
    assert s.shown_teeth() == 24
    assert names(s) == ("Teeth", "Move", False)


def test_an_edit_with_no_step_is_what_the_next_undo_takes_back(s):
    move(s, 5)
    s.teeth(24)
    s.live.settle()
    s.bpy.ops.ed.undo()
    assert (s.shown_teeth(), cube_x(s)) == (18, 5)


def test_a_drag_adds_nothing_to_the_step_before_it(s):
    for count in (20, 22):
        s.teeth(count)
        s.live.settle()
    edit(s, 24)
    s.live.settle()
    assert names(s) == ("Start", "Teeth", False)
    s.bpy.ops.ed.undo()
    assert s.shown_teeth() == 18


def test_a_cancelled_drag_makes_no_step(s):
    move(s, 5)
    for count in (24, 18):
        s.teeth(count)
        s.live.settle()
    s.bpy.ops.ed.undo()
    assert (s.shown_teeth(), cube_x(s)) == (18, 0)


def test_a_build_waits_while_the_user_drags_a_slider(s):
    edit(s, 24)
    s.live.scheduler.pump()
    for x in (1, 2, 3):
        s.bpy.data.objects["Cube"].location.x = x
        s.bpy.context.view_layer.update()
    s.live.scheduler.state_of(s.root).job.wait()
    s.bpy.data.objects["Cube"].location.x = 4
    s.bpy.context.view_layer.update()
    s.live.scheduler.pump()
    assert s.live.status_of(s.root).busy
    move(s, 5)
    s.live.scheduler.pump()
    assert not s.live.status_of(s.root).busy
    s.bpy.ops.ed.undo()
    assert (s.shown_teeth(), cube_x(s)) == (24, 0)


def test_a_build_waits_until_edit_mode_is_left(s):
    edit(s, 24)
    s.bpy.ops.object.editmode_toggle("EXEC_DEFAULT", True)
    s.bpy.ops.mesh.subdivide("EXEC_DEFAULT", True)
    before = names(s)
    assert s.status().busy
    assert names(s) == before
    s.bpy.ops.object.editmode_toggle("EXEC_DEFAULT", True)
    assert s.shown_teeth() == 24
    assert len(s.bpy.data.objects["Cube"].data.vertices) == 26
    for _ in range(4):
        s.bpy.ops.ed.undo()
        s.live.settle()
    assert (s.shown_teeth(), len(s.bpy.data.objects["Cube"].data.vertices)) == (18, 8)


def test_a_saved_file_holds_no_marks(s, tmp_path):
    edit(s, 24)
    assert marked(s)
    s.bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False)
    assert s.marks.KEY.encode() not in (tmp_path / "a.blend").read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_a_storm_of_edits_moves_and_undos(s, seed):
    """Every step is as it was made, whichever builds had arrived by the next."""
    chance, states, at = random.Random(seed), [(18, False, 0)], 0

    def with_third(document):
        if not document["gears"].pop("third", None):
            document["gears"]["third"] = {"teeth": 20, "meshes": "pinion"}

    for _ in range(45):
        teeth, third, x = states[at]
        action = chance.choice(["teeth", "third", "move", "undo", "undo", "redo"])
        if action == "undo" and at > 0:
            s.bpy.ops.ed.undo()
            at -= 1
        elif action == "redo" and at + 1 < len(states):
            s.bpy.ops.ed.redo()
            at += 1
        elif action == "teeth":
            edit(s, teeth := chance.choice([n for n in range(18, 26) if n != teeth]))
        elif action == "third":
            s.live.edit(s.root, with_third)
            s.push()
            third = not third
        elif action == "move":
            move(s, x := x + 1)
        if action in ("teeth", "third", "move"):
            states[at + 1 :], at = [(teeth, third, x)], at + 1
        s.live.scheduler.pump()
        if chance.random() < 0.4:
            s.pose()
        if chance.random() < 0.4:
            assert not s.status().stale
            assert (s.shown_teeth(), "third" in s.bpy.data.objects, cube_x(s)) == states[at]
            assert names(s)[2] == (at + 1 < len(states))


def simulate_drift(bpy):
    """An unbaked simulation that lifts the cube's points by 1 at each frame."""
    tree = bpy.data.node_groups.new("Drift", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeSimulationInput", "GeometryNodeSetPosition")
    kinds += ("GeometryNodeSimulationOutput", "NodeGroupOutput")
    nodes = [tree.nodes.new(kind) for kind in kinds]
    nodes[1].pair_with_output(nodes[3])
    nodes[2].inputs["Offset"].default_value = 0, 0, 1
    for first, second in pairwise(nodes):
        tree.links.new(first.outputs["Geometry"], second.inputs["Geometry"])
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.modifiers.new("Drift", "NODES").node_group = tree
    return bpy.context.object


def test_a_simulations_cache_and_pythons_references_survive_undo(s):
    bpy = s.bpy
    plane = simulate_drift(bpy)
    mesh = plane.data
    for count in (24, 30):
        edit(s, count)
        s.live.settle()
    for frame in range(1, 21):
        bpy.context.scene.frame_set(frame)

    def lift():
        return plane.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[0].co.z

    for x in (1, 2, 3):
        move(s, x)
    assert lift() == 20
    bpy.ops.ed.undo()
    assert (plane.name, len(mesh.vertices), cube_x(s)) == ("Plane", 4, 2)
    bpy.context.scene.frame_set(12)
    assert lift() == 12


def test_every_build_makes_its_objects_differ_from_the_step_before(s):
    """A new mesh may lie at the address of an old one, so that its object would look unchanged."""
    seen = []
    for count in (20, 22):
        edit(s, count)
        s.live.settle()
        seen.append({item[s.marks.KEY] for item in s.root.children_recursive})
    assert seen[0].isdisjoint(seen[1])
    assert "Cube" not in marked(s)
    molen.unregister()
    assert not marked(s)
