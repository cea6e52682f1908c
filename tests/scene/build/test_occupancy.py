"""The user's frame range, view, selection and unkeyed poses stay as they are."""

# ruff: noqa: F811 (fixtures are imported)
import pytest

from tests.support.blender import press_i, select_only
from tests.support.editing import studio  # noqa: F401

pytestmark = pytest.mark.blender


def cube(bpy):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.active_object.name = "Mine"
    return bpy.context.active_object


def views(bpy):
    areas = (area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    spaces = [area.spaces.active for area in areas]
    assert spaces
    return [
        (view.view_location[:], view.view_rotation[:], view.view_distance, space.clip_start)
        for space in spaces
        for view in [space.region_3d]
    ]


OWN = {
    "keys": lambda bpy: press_i(bpy, cube(bpy), 1),
    "a keyed material": lambda bpy: bpy.data.materials.new("M").keyframe_insert("roughness"),
    "a driver": lambda bpy: cube(bpy).driver_add("location", 0),
    "a simulation": lambda bpy: cube(bpy).modifiers.new("Cloth", "CLOTH"),
    "a marker": lambda bpy: bpy.context.scene.timeline_markers.new("Cut"),
    "a start": lambda bpy: setattr(bpy.context.scene, "frame_start", 5),
    "a preview range": lambda bpy: setattr(bpy.context.scene, "use_preview_range", True),
}


@pytest.mark.parametrize("own", OWN)
def test_only_the_button_sets_the_range_of_a_scene_in_use(studio, own):
    bpy, scene = studio.bpy, studio.bpy.context.scene
    OWN[own](bpy)
    bpy.ops.molen.example(example="fourbar")
    studio.type(("drivers", "crank", "rpm"), 20)
    assert scene.frame_end == 250
    bpy.ops.molen.fit_range()
    studio.type(("drivers", "crank", "rpm"), 10)
    assert (scene.frame_start, scene.frame_end) == (1, 72)


@pytest.mark.parametrize("take_over", ["keys on a part", "250 again", "Make Loop", "Fit Range"])
def test_the_range_stops_following_once_the_user_takes_over(studio, take_over):
    bpy, scene, _ = studio.bpy, studio.bpy.context.scene, studio.create()
    studio.type(("drivers", "wheel", "rpm"), 20)
    assert scene.frame_end == 72
    {
        "keys on a part": lambda: press_i(bpy, studio.part("pinion"), 1),
        "250 again": lambda: setattr(scene, "frame_end", 250),
        "Make Loop": bpy.ops.molen.fit_speed,
        "Fit Range": bpy.ops.molen.fit_range,
    }[take_over]()
    end = scene.frame_end
    studio.type(("drivers", "wheel", "rpm"), 10)
    assert scene.frame_end == end


def test_a_new_mechanism_keeps_the_view_and_the_selection_and_gets_the_next_part(studio):
    bpy, first = studio.bpy, studio.create()
    select_only(bpy, pinion := studio.part("pinion"))
    before = views(bpy)
    bpy.ops.molen.new(title="Second")
    assert views(bpy) == before
    assert (bpy.context.selected_objects, bpy.context.active_object) == ([pinion], pinion)
    bpy.ops.molen.add_gear()
    assert bpy.context.active_object.parent.name == "Second"
    assert views(bpy) != before  # there is nothing of the user's to lose sight of
    select_only(bpy, pinion)
    assert studio.storage.current_root(bpy.context) == first


def test_another_mechanism_can_be_chosen_over_an_empty_one(studio):
    bpy, first = studio.bpy, studio.create()
    for choose in (
        lambda: bpy.ops.molen.choose(name=first.name),
        lambda: select_only(bpy, studio.part("wheel", first)),
    ):
        bpy.ops.molen.new()
        assert studio.storage.current_root(bpy.context) != first
        choose()
        assert studio.storage.current_root(bpy.context) == first


def test_only_the_button_moves_the_view_of_a_scene_in_use(studio):
    bpy, mine = studio.bpy, cube(studio.bpy)
    before = views(bpy)
    bpy.ops.molen.new()
    assert (bpy.context.selected_objects, bpy.context.active_object) == ([mine], mine)
    bpy.ops.molen.add_gear()
    bpy.ops.molen.example(example="fourbar")
    assert views(bpy) == before
    bpy.ops.molen.view()
    assert views(bpy)[0][2] < 1 < before[0][2]


def test_framing_keeps_an_unkeyed_pose_and_the_subframe(studio):
    bpy, mine = studio.bpy, cube(studio.bpy)
    press_i(bpy, mine, 1)
    bpy.context.scene.frame_set(5, subframe=0.5)
    mine.location.x = 3
    for example in ("fourbar", "geneva"):
        bpy.ops.molen.example(example=example)
    bpy.ops.molen.set_up_render()
    assert (mine.location.x, bpy.context.scene.frame_current_final) == (3, 5.5)


@pytest.mark.parametrize(("size", "covers"), [(2, True), (0.02, False)])
def test_only_a_cube_round_the_mechanism_is_offered_for_hiding(studio, size, covers):
    from molen_addon.scene.ui.places import covering_cube

    bpy, root = studio.bpy, studio.create()
    bpy.ops.mesh.primitive_cube_add(size=size, location=(0, 0.06, 0))
    assert (covering_cube(bpy.context, root) is not None) == covers
