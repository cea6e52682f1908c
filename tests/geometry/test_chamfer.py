import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from molen_addon.geometry.chamfer import chamfered, width_for
from molen_addon.geometry.piece import Loop, Slab, Solid
from molen_addon.geometry.solids import circle, extrude
from molen_addon.geometry.topology import components, normals_of, twins
from molen_addon.geometry.unwrap import unwrapped
from tests.support.solids import volume


def box(x, y, z):
    return extrude([Slab((Loop(np.array([[0, 0], [x, 0], [x, y], [0, y]], float)),), 0, z)])


def test_a_cube_loses_what_its_chamfers_hold():
    # Twelve prisms of w^2 / 2, and at each corner a cube of w of which a sixth stays.
    w = 0.1
    cut = chamfered(box(1, 1, 1), w)
    assert len(cut.vertices) == 24
    assert volume(cut) == pytest.approx(1 - 6 * w**2 * (1 - 2 * w) - 8 * w**3 * 5 / 6)


def test_a_washer_loses_four_rings():
    washer = extrude([Slab((circle(10, segments=400), circle(4, hole=True, segments=400)), 0, 3)])
    # Pappus: each is a triangle of w^2 / 2, whose centre lies w / 3 inside the material.
    assert volume(washer) - volume(chamfered(washer, 0.2)) == pytest.approx(
        2 * 0.02 * 2 * np.pi * (10 + 4), rel=1e-3
    )


@pytest.mark.parametrize("sides", [(1, 1, 0.01), (0.01, 1, 1), (0.02, 0.01, 1)])
def test_a_chamfer_narrows_where_there_is_no_room(sides):
    thin = box(*sides)
    cut = chamfered(thin, 0.3)
    assert 0.5 < volume(cut) / volume(thin) < 1
    centre = cut.vertices.mean(axis=0)
    outward = (cut.vertices[cut.triangles[:, 0]] - centre) * normals_of(cut.vertices, cut.triangles)
    assert (outward.sum(axis=1) > 0).all()


def test_an_open_surface_stays_as_it_is():
    cube = box(1, 1, 1)
    open_box = Solid(cube.vertices, cube.triangles[2:])
    assert chamfered(open_box, 0.1) is open_box


@pytest.mark.parametrize("example", ["geared_fourbar", "worm_drive", "differential"])
@pytest.mark.slow
def test_parts_stay_closed_and_unfolded_and_get_even_uvs(example):
    for piece in embodiment_of(molen.load(example)).pieces:
        solid = piece.solid()
        cut = chamfered(solid, width_for(piece, solid))
        assert 0.95 < volume(cut) / volume(solid) < 1, piece.name
        normals = normals_of(cut.vertices, cut.triangles)
        areas = np.linalg.norm(normals, axis=1)
        normals /= areas[:, None]
        twin = twins(cut.triangles.astype(np.intp))
        assert (normals.repeat(3, axis=0) * normals[twin // 3]).sum(axis=1).min() > -0.99

        uvs = unwrapped(cut).astype(float)
        assert 0 < uvs.min() < uvs.max() < 1
        (a, b), (c, d) = (uvs[:, 1:] - uvs[:, :1]).transpose(1, 2, 0)
        density = ((a * d - b * c) / areas)[areas > 1e-3 * areas.max()]
        assert density.min() > 0.4 * density.max(), piece.name  # none mirrored, none collapsed


def test_components_of_a_shuffled_chain():
    order = np.random.default_rng(0).permutation(1000)
    links = np.delete(np.column_stack([order[:-1], order[1:]]), 399, axis=0)
    found = components(1000, *links.T)
    assert set(found[order[:400]]) == {order[:400].min()}
    assert set(found[order[400:]]) == {order[400:].min()}
