# ruff: noqa: F811 (fixtures are imported)
import pytest

import molen_addon as molen
from molen_addon.model.documents import declared_names, faults_at
from tests.support.editing import FOURBAR, PAIR, deferred, either, studio  # noqa: F401

pytestmark = pytest.mark.blender


def test_the_list_and_the_viewport_keep_step(studio):
    from molen_addon.operators.parts import listed, matches

    root, context = studio.create(FOURBAR), studio.bpy.context
    entries = listed(context, root).entries
    assert [each.name for each in entries] == [*FOURBAR["joints"], *FOURBAR["links"]]
    assert [e.name for e in entries if matches("LINK c r", e.name, e.section)] == [
        *FOURBAR["links"]
    ]
    assert [e.name for e in entries if matches("ock", e.name, e.section)] == ["rocker"]
    context.scene.molen_part.index = entries.find("rocker")
    assert context.selected_objects == [context.active_object] == [studio.part("rocker")]
    studio.bpy.ops.molen.select(name="B", extend=True)
    assert studio.live.selected(context) == (root, ["rocker", "B"])
    studio.bpy.ops.molen.select(name="rocker", extend=True)
    post = next(item for name, item in studio.storage.made_under(root).items() if name[:2] == "D.")
    post.select_set(True)
    context.view_layer.objects.active = post
    assert studio.live.selected(context) == (root, ["B", "D"])
    assert entries[context.scene.molen_part.index].name == "D"
    studio.bpy.ops.object.select_all(action="DESELECT")
    assert context.scene.molen_part.index == -1


def test_an_entry_without_an_object_can_be_chosen(studio):
    root = studio.create()
    studio.live.edit(root, lambda document: document["gears"].update(odd={"teeth": 0}))
    studio.bpy.ops.molen.select(name="odd")
    assert studio.live.selected(studio.bpy.context)[1] == ["odd"]
    studio.bpy.ops.molen.remove()
    assert studio.live.document_of(root) == PAIR
    assert studio.status() == studio.live.Status()


def test_a_selected_joint_tells_where_it_is(studio):
    from molen_addon.scene.live.hints import readings

    root = studio.create(FOURBAR)
    studio.bpy.context.scene.frame_set(13)
    result = molen.load("fourbar").simulate(0.5, 2)
    found = dict(readings(root, "C"))
    x, y = (float(each) for each in found["Position"].removesuffix("mm").split(","))
    assert (x, y) == pytest.approx((result["C.x"][-1], result["C.y"][-1]), abs=0.05)
    assert float(found["Angle"].split()[0]) == pytest.approx(result["C.angle"][-1], abs=0.005)


def test_a_renamed_entry_keeps_its_object(either):
    root, context = either.create(), either.bpy.context
    either.live.set_options(root, trails=["wheel"])
    either.bpy.ops.molen.select(name="wheel")
    either.part("wheel").modifiers.new("mine", "TRIANGULATE")
    either.push()
    context.scene.molen_part.title = "big"
    either.push()
    assert either.status() == either.live.Status()
    assert either.live.document_of(root)["drivers"] == {"big": {"rpm": 30}}
    assert either.live.options_of(root) == {"trails": ["big"]}
    assert (either.part("big").name, either.part("big").modifiers.keys()) == ("big", ["mine"])
    assert context.scene.molen_part.title == "big"
    context.scene.molen_part.title = "pinion"
    assert "taken" in context.window_manager.molen_error
    either.bpy.ops.ed.undo()
    assert either.live.document_of(either.root) == PAIR
    assert either.shown_teeth() == 18


def test_any_kind_of_entry_can_be_added(studio):
    from molen_addon.operators.parts import _kinds

    pulleys = {name: {"diameter": 9} for name in "pq"}
    root = studio.create(FOURBAR | PAIR | {"pulleys": pulleys, "fault": 1})
    for kind, _, _ in _kinds(None, None):
        if not kind.startswith("constraints"):
            studio.bpy.ops.molen.add_entry(kind=kind)
            document, (name,) = (
                studio.live.document_of(root),
                studio.live.selected(studio.bpy.context)[1],
            )
            assert declared_names(document)[name] == kind.partition(".")[0]
            assert not faults_at(document, (kind.partition(".")[0], name))


@pytest.mark.parametrize(
    ("operator", "keys"),
    [
        ("add_entry", {"kind": "shapes.ball"}),
        ("remove", {}),
        ("field", {"path": '["gears", "pinion", "helix"]', "action": "set"}),
        ("field", {"path": '["loads", "pinion"]', "action": "set"}),
        ("field", {"path": '["drivers", "wheel"]', "action": "reset"}),
    ],
)
def test_each_action_is_one_undo_step(either, operator, keys):
    either.create()
    either.bpy.ops.molen.select(name="pinion")
    either.push()
    getattr(either.bpy.ops.molen, operator)("EXEC_DEFAULT", True, **keys)
    assert not either.status().error
    after = either.live.document_of(either.root)
    assert after != PAIR
    either.bpy.ops.ed.undo()
    assert either.live.document_of(either.root) == PAIR
    assert either.shown_teeth() == 18
    either.bpy.ops.ed.redo()
    assert either.live.document_of(either.root) == after
    assert not either.status().stale


def test_the_status_gives_the_figures(studio):
    from molen_addon.panels.readout import lines_of

    root = studio.create()
    figures = "Mobility 1  ·  Period 2 s, 48 frames  ·  pinion × -2"  # noqa: RUF001
    assert [text for text, _ in lines_of(root)] == [figures]
    studio.teeth(0)
    assert lines_of(root)[1][0].startswith("gears.pinion.teeth")


def test_the_viewport_says_that_it_is_behind_while_solving(deferred):
    from molen_addon.panels.readout import lines_of

    root = deferred.create()
    deferred.teeth(20)
    assert lines_of(root)[1][0].endswith("...")
    deferred.live.settle(collisions=True)
    assert len(lines_of(root)) == 1
