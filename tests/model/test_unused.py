"""No key is dropped in silence: it changes the result, or is refused, or gets a warning.

The keys, kinds and pairings come from their declarations, so a new one is tried without any edit
here. If it has no effect in some case, it fails until it declares a `Precondition`; if it has an
effect in none, until it gets a case or a value in `SAMPLES`.
"""

import copy
import tomllib
from functools import cache

import pytest

import molen_addon as molen
from molen_addon.editing import defaults
from molen_addon.model.design import DRIVERS, TARGETS, Design
from molen_addon.model.documents import keys_in, locate, names_for
from molen_addon.model.keys import Section, Table, Variants, keys_of
from molen_addon.model.parts.shapes import SHAPES, Color
from molen_addon.model.parts.wheels import KINDS
from molen_addon.model.values import Choice, Either, Flag, Interval, ListOf, Name, Number, Position
from molen_addon.solver.assembly.gearing.train import PAIRS
from tests.support.outcomes import Outcome

# Values to try, by "section.key" or by key, where the key's type does not suggest a usable one.
SAMPLES = {
    **{"teeth": [23], "ratio": [1.5], "module": [1.3], "diametral_pitch": [21], "helix": [14, 83]},
    **{"pressure_angle": [24], "shift": [0.2], "backlash": [0.1], "shaft_angle": [80]},
    **{"faces": [-1, 1], "diameter": [13], "axial_module": [1.2], "copies": [2], "width": [9.5]},
    **{"bore": [2.7], "hub": [6], "spokes": [3], "toward": [40], "axis": [[1, 0, 0], [0, 0, -1]]},
    **{"size": ["GT2", "05B"], "belts.links": [60], "belts.teeth": [90], "belts.width": [4]},
    **{"links.length": [23], "lengths": [[64, 33, 55]], "joints": [["B", "P", "C"]]},
    **{
        "between": [["crank", "ground"]],
        "around": [["b", "a"]],
        "outside": ["c"],
        "density": [900],
    },
    **{"along": [[1, 0.1]], "base_radius": [33], "roller_radius": [7], "over": [110]},
    **{"dwell": [50], "rise": [0.3], "return": [3], "slots": [5], "distance": [70]},
    **{"clearance": [0.2], "times": [[0, 1, 3]], "values": [[25, 40, 25]], "speeds": [[1, 2, 3]]},
    **{"positions": [[[70, 30], [60, 50], [70, 30]]], "velocities": [[[1, 2]] * 3]},
    **{"points": [[{"at": [65, 45]}]], "max_iterations": [1], "epsilon": [0.3], "damping": [0.4]},
    **{"gears.at": [[3, 4], [0, 0, 5]], "joints.at": [[21, 12]], "open": [2], "sides": [5]},
    **{"ik.damping": [30], "run.gravity": [[1, -5]], "period": [3], "seconds": [3]},
}
# Tables and lists of them have their own keys tried. The others are no part of what is solved.
NOT_TRIED = {"format", "name", "description", "segments", "slides", "file", "run", "ik"}

SWAY = {"motion": "sine", "amplitude": 2, "period": 2}
FOUR_BAR = """
joints.A = { at = [0, 0], ground = true }
joints.B = { at = [20, 10] }
joints.C = { at = [70, 50] }
joints.D = { at = [80, 0], ground = true }
joints.P = { at = [40, 60] }
links.crank = { joints = ["A", "B"], mass = 1 }
links.rod = { joints = ["B", "C", "P"] }
links.rocker = { joints = ["D", "C"] }
drivers.crank = { motion = "sine", amplitude = 20, period = 2 }
"""
SLIDER = """
joints.A = { at = [0, 0], ground = true }
joints.B = { at = [20, 10], type = "ball" }
joints.C = { at = [90, 0], type = "ball" }
links.crank = { joints = ["A", "B"] }
links.rod = { joints = ["B", "C"] }
links.ram = { joints = ["C"], slides = { along = [1, 0] }, mass = 1 }
drivers.crank = { rpm = 10 }
"""
LEVER = """
joints.A = { at = [2, 1], ground = true }
joints.B = { at = [20, 10] }
links.crank = { joints = ["A", "B"] }
"""
ARM = f"""{LEVER}
joints.C = {{ at = [70, 40] }}
links.boom = {{ joints = ["B", "C"] }}
""".replace("[20, 10]", "[50, 0]")
CAM = """
joints.tip = { at = [0, 40] }
joints.top = { at = [0, 60] }
links.follower = { joints = ["tip", "top"], slides = { along = [0, 1] } }
drivers.cam = { motion = "sine", amplitude = 90, period = 2 }
[cams.cam]
at = [0, 0]
follower = "tip"
segments = [
  { rise = 6, over = 120, law = "harmonic" },
  { dwell = 40 },
  { return = 2, law = "harmonic" },
  { return = "all", law = "harmonic" },
]
"""
# What a variant needs beside its tag. One that is missing here is tried with its defaults alone.
VARIANTS = {
    "drivers.constant": {"rpm": 10},
    "drivers.sine": {"amplitude": 20, "period": 2},
    "drivers.steps": {"step": 20},
    "drivers.keys": {"times": [0, 1, 2], "values": [20, 170, 30], "wait": True},
    "targets.point": {"at": [60, 50]},
    "targets.orbit": {"center": [60, 30], "radius": 9, "period": 2},
    "targets.sweep": {"from": [60, 30], "to": [50, 50], "period": 2},
    "targets.waypoints": {"points": [{"at": [60, 30]}, {"at": [50, 50], "seconds": 0.7}]},
    "targets.keys": {"times": [0, 1, 2], "positions": [[70, 40], [50, 50], [70, 40]]},
    "shapes.shaft": {"to": 9},
    "shapes.beam": {"from": [1, 2, 3], "to": [9, 5, 3], "width": 4},
    "shapes.ball": {"diameter": 20},
    "shapes.sail": {"length": 50},
    **{f"shapes.{kind}": {"to": 9, "diameter": 40} for kind in ("disc", "tower", "dome")},
}


def gear(kind, teeth):
    return {"kind": kind, "teeth": {"worm": 1, "internal": 70}.get(kind, teeth)}


def declared(text="", **sections):
    document = tomllib.loads(text)
    for title, entries in sections.items():
        document[title] = document.get(title, {}) | entries
    if {"gears", "pulleys"} & set(document):  # so that keys that name a part have a choice
        document["gears"] = document.get("gears", {}) | {"spare": {"teeth": 18, "at": [400, 0]}}
        document["drivers"] |= {"spare": {"rpm": 1}}
    return document


def drive(a, b, **belt):
    belts = {"belt": {"around": ["a", "b"], **belt}}
    document = declared(pulleys={"a": a, "b": b}, belts=belts, drivers={"a": SWAY})
    return document, "pulleys.a pulleys.b belts.belt"


def cases():
    """Each mechanism, with the tables whose keys are tried in it."""
    for a, b in PAIRS:
        gears = {"a": gear(a, 36), "b": gear(b, 18) | {"meshes": "a"}}
        yield f"{a}-{b}", declared(gears=gears, drivers={"b": SWAY}), "gears.a gears.b"
    for kind in KINDS:
        yield kind, declared(gears={"a": gear(kind, 30)}, drivers={"a": SWAY}), "gears.a"
    gears = {"a": {"teeth": 20, "at": [0, 0]}, "b": {"teeth": 20, "at": [20, 0], "meshes": "a"}}
    gears["c"] = {"teeth": 30, "on": "b", "hub": 9}
    yield "placed", declared(gears=gears, drivers={"a": SWAY}), "gears.b gears.c"
    gears = {"a": {"teeth": 30}, "b": {"teeth": 15, "meshes": "a", "carrier": "crank", "copies": 3}}
    gears["a"] |= {"on": "ground"}
    yield "planets", declared(LEVER, gears=gears, drivers={"crank": SWAY}), "gears.a gears.b"
    gears = {"a": {"teeth": 20, "on": "crank", "mass": 1}}
    yield "on a link", declared(LEVER, gears=gears, drivers={"crank": SWAY}), "gears.a"
    yield "flat belt", *drive({"diameter": 40, "hub": 9, "mass": 1}, {"diameter": 60})
    yield "chain", *drive({"teeth": 12}, {"teeth": 18}, size="04B")
    yield "timing belt", *drive({"teeth": 22}, {"diameter": 18}, size="GT2")
    places = {"a": [0, 0], "b": [200, 0], "c": [100, 35]}
    pulleys = {name: {"diameter": 40, "at": at} for name, at in places.items()}
    belts = {"belt": {"around": ["a", "b", "c"]}}
    yield "idler", declared(pulleys=pulleys, belts=belts, drivers={"a": SWAY}), "belts.belt"
    pulleys = {"a": {"diameter": 22}}
    yield "lone pulley", declared(pulleys=pulleys, drivers={"a": SWAY}), "pulleys.a"
    yield "cam", declared(CAM), "cams.cam cams.cam.segments.0 cams.cam.segments.1"
    flat = declared(CAM.replace(', law = "harmonic"', "") + 'face = "flat"\nhub = 9\nmass = 1')
    yield "flat cam", flat, "cams.cam cams.cam.segments.2"
    more = {"hub": 4, "mass": 1}
    genevas = {"a": {"kind": "crank", **more}, "b": {"slots": 4, "crank": "a", **more}}
    yield (
        "geneva",
        declared(genevas=genevas, drivers={"a": SWAY | {"amplitude": 170}}),
        "genevas.a genevas.b",
    )
    genevas = {"a": {"kind": "crank", "at": [0, 0]}, "b": {"slots": 4, "crank": "a", "toward": 90}}
    genevas |= {"c": {"slots": 4, "crank": "d"}, "d": {"kind": "crank", "at": [300, 0]}}
    genevas |= {"e": {"slots": 4, "crank": "d", "toward": 180}}
    drivers = {"a": {"rpm": 20}, "d": {"rpm": 9}}
    yield "two genevas", declared(genevas=genevas, drivers=drivers), "genevas.c"
    yield "four-bar", declared(FOUR_BAR), "joints.A joints.B joints.P links.crank links.rod run ."
    yield "slider", declared(SLIDER), "joints.B links.rod links.ram links.ram.slides"
    for part in ("A", "B", "crank", "rod", "ram"):
        yield f"load on {part}", declared(SLIDER, loads={part: {}}), f"loads.{part}"
    glide = {"motion": "waypoints", "response": 0.5} | VARIANTS["targets.waypoints"]
    yield "gliding", declared(ARM, targets={"C": glide}), "targets.C targets.C.points.0"
    yield "massless", declared(LEVER, drivers={"crank": SWAY}), "run ik"
    yield (
        "steered",
        declared(ARM, targets={"C": {"motion": "orbit"} | VARIANTS["targets.orbit"]}),
        "ik joints.B",
    )
    yield "hanging", declared(LEVER, drivers={"crank": {"motion": "pendulum"}}), "run links.crank"
    yield "centred", declared(LEVER, drivers={"crank": SWAY | {"center": 9}}), "drivers.crank"
    for title, name, variants, text in (
        ("drivers", "crank", DRIVERS, LEVER.replace("true", "true, limits = [-400, 160]")),
        ("targets", "C", TARGETS, ARM),
        ("shapes", "thing", SHAPES, LEVER + "drivers.crank.rpm = 1"),
    ):
        for word, cls in variants.classes.items():
            if cls.__module__.startswith("molen_addon."):
                entry = {variants.tag: word} | VARIANTS.get(f"{title}.{word}", {})
                yield f"{title}.{word}", declared(text, **{title: {name: entry}}), f"{title}.{name}"


CASES = {name: (document, tables) for name, document, tables in cases()}


def samples(document, path, key):
    """The values to try, and whether they are all the choices that there are."""
    kind = key.type.first if isinstance(key.type, Either) else key.type
    kind = kind.item if isinstance(kind, ListOf) and kind.bare else kind
    for name in (".".join((*path[:1], key.name)), key.name):
        if name in SAMPLES:
            return SAMPLES[name], key.name in ("faces", "axis", "size")
    if isinstance(kind, Name):
        return [name for name in names_for(document, kind) if name != path[1]], True
    if isinstance(kind, Flag | Choice):
        return ([True, False] if isinstance(kind, Flag) else kind.options), True
    by_type = {Color: "#123456", Interval: [-900, 900], Position: [3, 4, 5], Number: 2}
    return [next(value for cls, value in by_type.items() if isinstance(kind, cls))], False


def verdict(base, path, value):
    document = copy.deepcopy(base.document)
    defaults.assign(
        document, path, value, defaults.Hints()
    )  # which ousts the keys that it excludes
    try:
        outcome = Outcome(document)
        changed = outcome.differs_from(base)
    except molen.MolenError:
        return "refused"
    named = [".".join(map(str, path[:depth])) + ": this has no effect" for depth in (1, len(path))]
    if any(text.startswith(tuple(named)) for text in outcome.assembly.warnings):
        return "warned in error" if changed and not _is_a_load(path) else "warned"
    return "effective" if changed else "dropped"


def _is_a_load(path):
    """Any mass or load brings the columns of efforts with it, though they may be all zero."""
    return path[0] == "loads" or path[-1] in ("mass", "inertia", "density")


@cache
def trials(case):
    """For each key: its class, its path, whether its values are choices, and their verdicts."""
    document, tables = CASES[case]
    bare = {title: entries for title, entries in document.items() if title != "loads"}
    base, found = Outcome(bare), []
    assert base.motion and not [each for each in base.assembly.warnings if "no effect" in each]
    for table in tables.split():
        path = tuple(int(step) if step.isdigit() else step for step in table.split(".") if step)
        spot = locate(document, path)
        form, raw = spot.form, spot.raw or {}
        cls = form.cls if isinstance(form, Table) else type(form.read(raw))
        for name, key in keys_in(form, raw).items():
            if name in NOT_TRIED or name not in keys_of(cls) or isinstance(key.type, Section):
                continue
            values, choices = samples(document, path, key)
            values = [value for value in values if value != raw.get(name, key.default)]
            verdicts = {str(value): verdict(base, (*path, name), value) for value in values}
            found.append((cls, (*path, name), choices, verdicts))
    return found


@pytest.mark.parametrize("case", CASES)
def test_each_key_takes_effect_or_is_refused_or_warned_of(case):
    wrong = {}
    for _, path, choices, verdicts in trials(case):
        seen = set(verdicts.values())
        # One choice may say what holds anyway, provided that another would be heard.
        if "warned in error" in seen or (seen == {"dropped"} if choices else "dropped" in seen):
            wrong[".".join(map(str, path))] = verdicts
    assert not wrong


def classes_in(kind):
    if isinstance(kind, Section | ListOf):
        yield from classes_in(kind.entry if isinstance(kind, Section) else kind.item)
    elif isinstance(kind, Table | Variants):
        for cls in [kind.cls] if isinstance(kind, Table) else kind.classes.values():
            if cls.__module__.startswith("molen_addon."):
                yield cls
                for key in keys_of(cls).values():
                    yield from classes_in(key.type)


def test_every_declared_key_is_seen_to_take_effect():
    def owner(cls, name):
        """The class that declares a key."""
        field = keys_of(cls)[name].attribute
        return next(each for each in cls.__mro__ if field in vars(each).get("__annotations__", ()))

    effective = {
        (owner(cls, path[-1]).__name__, path[-1])
        for case in CASES
        for cls, path, _, verdicts in trials(case)
        if "effective" in verdicts.values()
    }
    keys = {
        (owner(cls, name).__name__, name)
        for cls in classes_in(Table(Design))
        for name, key in keys_of(cls).items()
        if name not in NOT_TRIED and not isinstance(key.type, Section)
    }
    assert not keys - effective, str(sorted(keys - effective))
