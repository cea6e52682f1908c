"""Changing the units converts every length, and nothing else."""

import copy
import functools
import json
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.editing.drafts import draft_of
from molen_addon.editing.units import keeping_size
from molen_addon.editing.waypoints import points_of
from molen_addon.model.design import METRES, Design
from molen_addon.model.keys import Section, Table, Variants, keys_of
from molen_addon.model.units import unit_of
from molen_addon.model.values import Direction, Either, Interval, ListOf, Number, Position, Whole
from molen_addon.solver.autodiff.backends import choose_backend
from tests.support.motions import arm

TESTS = Path(__file__).parents[1]
FILES = [
    *sorted((Path(molen.__file__).parent / "examples").glob("*.toml")),
    *sorted((TESTS / "embodiment" / "mechanisms").glob("*.toml")),
]


def in_units(document, units):
    document = copy.deepcopy(document)
    keeping_size(lambda each: each.update(units=units))(document)
    return json.loads(json.dumps(document))


def numbers_in(kind, section="", key=""):
    """Every key under a type that holds a number or a vector."""
    if isinstance(kind, Table | Variants):
        for cls in [kind.cls] if isinstance(kind, Table) else kind.classes.values():
            for name, declared in (
                keys_of(cls).items() if cls.__module__.startswith("molen") else ()
            ):
                yield from numbers_in(declared.type, section or name, name)
    elif isinstance(kind, Either):
        yield from (*numbers_in(kind.first, section, key), *numbers_in(kind.second, section, key))
    elif isinstance(kind, Section | ListOf) and not isinstance(kind, Interval):
        yield from numbers_in(kind.entry if isinstance(kind, Section) else kind.item, section, key)
    elif isinstance(kind, Number | Position | Interval) and not isinstance(kind, Whole | Direction):
        yield key, kind, unit_of(section, key, kind)


def test_every_number_has_a_unit_or_is_known_to_have_none():
    """A new key fails this until its unit is declared, or it is listed here."""
    found = list(numbers_in(Table(Design)))
    assert {key for key, _, unit in found if not unit} == {"ratio", "shift", "damping_ratio"}
    places = {key for key, kind, unit in found if isinstance(kind, Position) and unit == "length"}
    assert places == {"at", "center", "center_of_mass", "from", "to", "positions"}
    assert {key for key, _, unit in found if unit.startswith("move")} == {
        *("limits", "rise", "return", "start", "speed", "speeds"),
        *("values", "amplitude", "center", "step"),
    }


def in_metres(document):
    """Each piece's place through the run, and the extents of its solid."""
    draft = draft_of(document, choose_backend(None))
    embodiment, found = draft.embodiment(), {}
    poses, metres = embodiment.poses, draft.poses.assembly.design.metres
    assert not draft.error
    for piece in embodiment.pieces:
        points = piece.solid().vertices
        middle = piece.rotation @ (points.min(axis=0) + points.max(axis=0)) / 2 + piece.origin
        matrices = poses.matrices(piece.body, poses.duration * np.array([0, 0.17, 0.43, 0.8]))
        found[piece.name] = metres * np.append(
            matrices @ [*middle, 1] * [1, 1, 1, 0], np.ptp(points, 0)
        )
    return found, poses.duration, poses.assembly.size * metres


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_mechanism_keeps_its_size_and_motion_and_comes_back(file):
    document = json.loads(json.dumps({"units": "mm"} | molen.load(file).to_dict()))
    converted = in_units(document, "in")
    (before, duration, size), (after, later, _) = in_metres(document), in_metres(converted)
    assert later == pytest.approx(duration, rel=1e-9) and after.keys() == before.keys()
    for name, corners in before.items():
        np.testing.assert_allclose(after[name], corners, rtol=0, atol=1e-5 * size, err_msg=name)
    for units in (*METRES, document["units"]):
        converted = in_units(converted, units)
    assert to_15_digits(converted) == to_15_digits(document)


def to_15_digits(document):
    return json.loads(json.dumps(document), parse_float=lambda text: float(f"{float(text):.15g}"))


SLIDE = {
    "joints": {"A": {"at": [10, 0]}},
    "links": {
        "cart": {"joints": ["A"], "slides": {"along": [2, 1]}, "limits": [-90, 90], "mass": 2}
    },
    "loads": {"cart": {"force": [3, 1]}},
    "run": {"gravity": [0, -9.8], "duration": 2, "rate": 20},
}


@pytest.mark.parametrize(
    "motion",
    [
        {"speed": 30, "start": 5},
        {"motion": "sine", "amplitude": 20, "center": 7, "period": 2},
        {"motion": "steps", "step": 12},
        {"motion": "rock"},
        {"motion": "keys", "times": [0, 2], "values": [3, "100/3"], "speeds": [10, -4]},
    ],
)
def test_a_slide_keeps_its_travel_and_its_force(motion):
    document = SLIDE | {"drivers": {"cart": motion}, "units": "mm"}
    before, after = (molen.Mechanism(**d).simulate() for d in (document, in_units(document, "in")))
    np.testing.assert_allclose(25.4 * after["A.x"], before["A.x"], rtol=0, atol=1e-7)
    np.testing.assert_allclose(after["cart.force"], before["cart.force"], rtol=1e-9)
    assert in_units(in_units(document, "in"), "mm") == document


def test_angles_stay_and_targets_and_tolerances_convert():
    keys = {"times": [0, 1], "positions": [[150, 20], [90, 70]], "velocities": [[10, 0], [0, 5]]}
    document = arm({}, shoulder=[-80, 80]).target("tip", motion="keys", **keys).to_dict()
    converted = in_units(document | {"ik": {"tolerance": 0.5, "epsilon": 0.01}}, "cm")
    assert converted["joints"]["shoulder"]["limits"] == [-80, 80]
    assert converted["targets"]["tip"]["positions"] == [[15, 2], [9, 7]]
    assert converted["targets"]["tip"]["velocities"] == [[1, 0], [0, 0.5]]
    assert converted["ik"] == {"tolerance": 0.05, "epsilon": 0.01}


@pytest.mark.parametrize("text", ["x,y\n150,20\n90,70\n", "x (cm),y (cm)\n15,2\n9,7\n"])
def test_a_path_file_stays_linked_and_keeps_its_size(tmp_path, text):
    (tmp_path / "path.csv").write_text(text)
    mechanism = arm({}).target("tip", motion="waypoints", file=str(tmp_path / "path.csv"))
    document = mechanism.to_dict() | {"units": "mm"}
    converted = in_units(document, "m")
    result = molen.Mechanism(**converted).simulate(2, 1)
    np.testing.assert_allclose(result["tip.x"][:3], [0.18, 0.15, 0.09][: len(result["time"])])
    assert in_units(converted, "mm") == document
    assert [each["at"] for each in points_of(converted, "tip")] == [[0.15, 0.02], [0.09, 0.07]]
    assert converted["targets"]["tip"].keys() == {"motion", "points"}


def test_faulty_values_stay_and_the_rest_converts():
    document = molen.load("cam").to_dict()
    (name, cam), sound = *document["cams"].items(), in_units(document, "cm")
    document["joints"]["stray"] = {"at": ["left", 20], "nonsense": 5}
    document["links"]["broken"] = 7
    converted = in_units(document, "cm")
    assert converted["joints"]["stray"] == {"at": ["left", 2], "nonsense": 5}
    assert converted["cams"][name] == sound["cams"][name] != cam


def test_any_short_number_comes_back_from_any_units():
    random = np.random.default_rng(0)
    values = [round(x, int(k)) for x, k in random.uniform((-900, 0), (900, 6), (3000, 2))]
    document = {"units": "mm", "joints": {f"J{k}": {"at": [x, 0]} for k, x in enumerate(values)}}
    for units in METRES:
        assert in_units(in_units(document, units), "mm") == document
    assert functools.reduce(in_units, ("in", "cm", "in", "m", "mm"), document) == document
