"""A part whose solid is hidden is selected by its row, and by what is attached to it."""

import pytest

from tests.support.editing import studio  # noqa: F401

pytestmark = pytest.mark.blender


@pytest.fixture
def skin(studio):  # noqa: F811
    """The user's mesh, attached to the pinion in place of Molen's solid."""
    from molen_addon.scene.build import attaching

    studio.create()
    studio.bpy.ops.mesh.primitive_cube_add(size=0.01)
    skin = studio.bpy.context.active_object
    attaching.attach(skin, studio.part("pinion"))
    studio.part("pinion").molen_hide_solid = True
    studio.bpy.ops.molen.select(name="wheel")
    return skin


def chosen(studio):  # noqa: F811
    return studio.live.selected(studio.bpy.context)[1]


def test_its_row_selects_it_and_it_can_be_edited(studio, skin):  # noqa: F811
    context = studio.bpy.context
    context.scene.molen_part.index = 1
    assert chosen(studio) == ["pinion"] and context.selected_objects == [skin]
    studio.teeth(24)
    context.scene.molen_part.title = "small"
    assert chosen(studio) == ["small"] and not studio.part("small").visible_get()
    studio.bpy.ops.molen.select(name="wheel", extend=True)
    assert chosen(studio) == ["small", "wheel"]
    studio.bpy.ops.molen.select(name="small")
    studio.bpy.ops.molen.add_meshing_gear()
    gears = studio.live.document_of(studio.root)["gears"]
    assert gears["small"]["teeth"] == 24 and gears["gear"]["meshes"] == ["small"]


def test_a_click_on_what_is_attached_selects_it(studio, skin):  # noqa: F811
    bpy = studio.bpy
    bpy.ops.mesh.primitive_cube_add(size=0.002)
    bolt = bpy.context.active_object
    assert chosen(studio) == []
    bolt.parent = skin
    for item in (bolt, skin):
        bpy.ops.object.select_all(action="DESELECT")
        item.select_set(True)
        bpy.context.view_layer.objects.active = item
        assert chosen(studio) == ["pinion"] and bpy.context.scene.molen_part.index == 1


def test_its_row_selects_it_with_nothing_in_sight(studio, skin):  # noqa: F811
    skin.hide_set(True)
    studio.bpy.context.scene.molen_part.index = 1
    assert chosen(studio) == ["pinion"]
