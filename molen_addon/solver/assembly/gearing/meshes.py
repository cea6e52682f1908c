"""Checks that placed gears stand where they can mesh, and measures each mesh.

The contact ratio is the length of the path of contact over the base pitch, plus the overlap ratio
of helical teeth. Bevels and crowns are measured as their equivalent spur gears.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from ....geometry.arrays import Array, cross, norm, parallel
from ....geometry.gears.bevel import Bevel
from ....geometry.gears.cogs import Cogged
from ....geometry.gears.form import Toothed
from ....geometry.gears.internal import Internal
from ....geometry.gears.involute import path_of_contact
from ....geometry.gears.lantern import Lantern
from ....geometry.gears.rack import Rack
from ....geometry.gears.spur import Spur
from ....geometry.gears.worm import Worm
from ....model.errors import MechanismError
from .angled import angle_between, apex_distance, hand_of, nearest_points, skew_angle
from .parallel import SLACK
from .placement import Placement, across
from .train import Axes, Pair, cannot_mesh, pair

LOOSE = 0.1  # in modules: how much too far apart parallel gears may stand, and still run
FLAT = 1e9  # in modules: the radius that stands in for a rack's


@dataclass(frozen=True)
class MeshGeometry:
    """A mesh's centre distance, working pressure angle (radians) and contact ratio."""

    distance: float
    pressure: float
    contact_ratio: float
    warnings: tuple[str, ...] = ()


def point_text(point: Array) -> str:
    scale = norm(point) or 1.0
    return f"[{', '.join(f'{x:.6g}' if abs(x) > 1e-9 * scale else '0' for x in point)}]"


def toothed(placement: Placement, name: str) -> Toothed:
    form = placement.forms[name]
    assert isinstance(form, Toothed)
    return form


def check_shafts(placement: Placement) -> None:
    """Raise if a wheel's declared centre or axis is off the shaft that it shares."""
    train = placement.train
    for name in train.names:
        point, parent = placement.given[name].point, train.parent.get(name)
        off = (
            0.0
            if point is None
            else norm(across(point - placement.lines[name], placement.axes[name]))
        )
        askew = parent is not None and not parallel(placement.axes[name], placement.axes[parent])
        if askew or off > 1e-4 * placement.forms[name].radius:
            other = parent or train.shaft[name][0]
            what, mend = ("axis", "`axis`") if askew else ("centre", "`at` or `joint`")
            text = (
                f"its {what} is off the shaft that it shares with {other!r}; leave out its {mend}"
            )
            raise MechanismError(f"{train.path(name)}: {text}", (name, other))


def shaft_angles(placement: Placement) -> dict[Pair, float]:
    """Return the shaft angle of each non-parallel mesh as it is placed, in radians."""
    angles = {}
    for (a, b), axes in placement.train.meshes.items():
        if axes is Axes.MEETING:
            angle = angle_between(
                *(placement.axes[each] * placement.facing[each] for each in (a, b))
            )
        elif axes is Axes.SKEW:
            feet = nearest_points(
                placement.centers[a], placement.axes[a], placement.centers[b], placement.axes[b]
            )
            if norm(line := feet[1] - feet[0]) < toothed(placement, a).module:
                distance = placement.fitting.working(a, b)[0]
                raise cannot_mesh(a, b, f"their axes meet, and must pass {distance:.6g} apart")
            angle = skew_angle(placement.axes[a], placement.axes[b], line, hand_of(placement, a, b))
        else:
            continue
        planned = placement.fitting.shaft_angles[a, b]
        if abs(angle - planned) > 1e-3 and any(
            placement.train.gears[n].shaft_angle for n in (a, b)
        ):
            text = f"their axes make {math.degrees(angle):.6g} degrees; leave out `shaft_angle`"
            raise cannot_mesh(a, b, f"{text}, or an `axis`")
        angles[a, b] = planned if abs(angle - planned) < 1e-9 else angle
    return angles


def measure(placement: Placement, a: str, b: str) -> MeshGeometry:
    """Measure one mesh. Raises if the two gears cannot mesh where they stand."""
    axes = placement.train.meshes[a, b]
    # The message blames the gear that names the mesh.
    if a not in placement.train.named[b] or b in placement.train.named[a]:
        return _MEASURES[axes](placement, a, b)
    return _MEASURES[axes](placement, b, a)


def _wrong_distance(
    placement: Placement, a: str, b: str, actual: float, needed: float
) -> Exception:
    text = f"they stand {actual:.6g} apart, and need {needed:.6g}"
    mend = "move one, or leave out its position and Molen places it"
    kinds = {placement.train.kind(a), placement.train.kind(b)}
    teeth = (
        2 * (actual - needed) * math.cos(toothed(placement, a).helix) / toothed(placement, a).module
    )
    if not kinds & {"rack", "worm"} and abs(teeth - round(teeth)) < 2 * SLACK:
        other = a if placement.train.kind(a) == "internal" else b if "internal" in kinds else a
        if (count := toothed(placement, other).teeth + round(teeth)) > 2:
            mend = f"give {other!r} {count} teeth, or move one"
    return cannot_mesh(a, b, f"{text}; {mend}")


def _parallel(placement: Placement, a: str, b: str) -> MeshGeometry:
    first, second = toothed(placement, a), toothed(placement, b)
    axis, line, m = placement.axes[a], placement.centers[b] - placement.centers[a], first.module
    if not parallel(axis, placement.axes[b]):
        text = "their axes are not parallel; bevels, a crown or a worm turn a corner"
        if a in placement.normals or b in placement.normals:
            text = "a rack's `axis` is that of its pinion; `toward` sets the way that it runs"
        raise cannot_mesh(a, b, text)
    needed, pressure = placement.fitting.working(a, b)
    actual = placement.apart(a, b)
    for rack, form, sense in ((a, first, 1), (b, second, -1)):
        if isinstance(form, Rack):
            actual = sense * float(line @ placement.normals[rack])
            if actual < 0:
                text = f"the pinion stands behind the teeth of {rack!r}; move it, or turn the rack"
                raise cannot_mesh(a, b, f"{text} with `toward`")
            if abs(line @ cross(axis, placement.normals[rack])) > form.length / 2:
                raise cannot_mesh(a, b, f"the pinion stands past the end of {rack!r}; lengthen it")
    inside = isinstance(first, Internal) or isinstance(second, Internal)
    loose = (needed - actual) if inside else (actual - needed)
    play = min((first.backlash + second.backlash) / (2 * math.tan(pressure)), 0.2 * m)
    if not -SLACK * m - play <= loose <= LOOSE * m:
        raise _wrong_distance(placement, a, b, actual, needed)
    warnings = []
    if loose > SLACK * m:
        warnings.append(f"stand {actual:.6g} apart, where {needed:.6g} would leave no play")
    height, half = abs(float(line @ axis)), (first.width + second.width) / 2
    if half < SLACK * m:
        raise cannot_mesh(a, b, f"their faces are too narrow for a module of {m:g}; widen them")
    staves = isinstance(first, Lantern) or isinstance(second, Lantern)
    allowed = abs(first.width - second.width) / 2 if staves else 0 if first.herringbone else half
    if height > allowed + (SLACK if staves or first.herringbone else -SLACK) * m:
        text = (
            f"their faces are {height:.6g} out of line along the axis; move one, or leave out its"
        )
        raise cannot_mesh(a, b, f"{text} `offset` or its z")
    if staves:
        return MeshGeometry(actual, *_cog_action(first, second), tuple(warnings))
    if engagement := first.engagement(second):
        return MeshGeometry(actual, *engagement, tuple(warnings))
    path = 0.0
    for name, own, mate, other in ((a, first, b, second), (b, second, a, first)):
        reach = _reach(own, other, needed, pressure)
        if isinstance(other, Spur):
            room = other.base_radius * math.tan(pressure)
            # The rack that cut the roots has made room for any mate whose shift cancels its own.
            deep = own.shift + other.shift != 0 and reach > room - max(other.tool_roll, 0)
            if deep and isinstance(own, Spur) and other.fouled_by(own, actual):
                text = f"foul: the tips of {name!r} dig into the roots of {mate!r}; raise a `shift`"
                warnings.append(text)
            reach = min(reach, room - other.first_roll)
        path += reach
    face = min(first.width, second.width, half - height) / (2 if first.herringbone else 1)
    overlap = face * abs(math.sin(first.helix)) / (math.pi * m)
    path -= max(loose, 0) / math.sin(pressure)
    ratio = path / (first.pitch * math.cos(first.transverse))
    if ratio <= 0:
        raise cannot_mesh(a, b, "their flanks never touch; give more teeth, or shifts nearer 0")
    return MeshGeometry(actual, pressure, ratio + overlap, tuple(warnings))


def _reach(own: Toothed, mate: Toothed, distance: float, pressure: float) -> float:
    """Return the part of the path of contact that a gear's tips add, from the pitch point on."""
    if isinstance(own, Rack):
        return (own.tip_radius + mate.pitch_radius - distance) / math.sin(pressure)
    rolling = own.pitch_radius * math.cos(own.transverse) / math.cos(pressure)
    sense = -1 if isinstance(own, Internal) else 1
    return path_of_contact(sense * rolling, sense * (own.tip_radius - rolling), pressure)


def _cog_action(first: Toothed, second: Toothed) -> tuple[float, float]:
    """Return the greatest pressure angle of cogs on staves, and their contact ratio.

    The push runs from the pitch point to the stave's centre: along a chord of the lantern's pitch
    circle, which leans from the tangent by half the angle that it spans.
    """
    cogs, lantern = (first, second) if isinstance(first, Cogged) else (second, first)
    assert isinstance(cogs, Cogged)
    ratio, radius = cogs.action(lantern)[1], lantern.pitch_radius
    stave = lantern.tip_radius - radius + lantern.backlash / 2
    return math.asin(stave / (2 * radius)) + ratio * cogs.pitch / (2 * radius), ratio


def _virtual_reach(form: Toothed) -> float:
    """Return `_reach` for the spur gear of the same curvature (Tredgold's approximation)."""
    if isinstance(form, Bevel | Cogged):
        cos = math.cos(form.cone if isinstance(form, Bevel) else form.lean)
        radius = form.pitch_radius / cos if abs(cos) > 1 / FLAT else FLAT * form.module
        return path_of_contact(radius, form.addendum, form.pressure)
    return path_of_contact(form.pitch_radius, form.tip_radius - form.pitch_radius, form.pressure)


def _meeting(placement: Placement, a: str, b: str) -> MeshGeometry:
    first, second = toothed(placement, a), toothed(placement, b)
    angle = placement.fitting.shaft_angles[pair(a, b)]
    radii = first.pitch_radius, second.pitch_radius
    ups = [placement.axes[each] * placement.facing[each] for each in (a, b)]
    apex = placement.centers[b] + ups[1] * apex_distance(radii[1], radii[0], angle)
    place = apex - ups[0] * apex_distance(*radii, angle)
    # A cylinder may slide along its axis, as far as its face allows.
    miss = placement.centers[a] - place
    for form, up, other in ((first, ups[0], second), (second, ups[1], first)):
        if isinstance(form, Spur):
            spare = max(form.width - other.width, 0) / 2
            miss = miss - up * min(max(float(miss @ up), -spare), spare)
    if norm(miss) > SLACK * first.module:
        text = f"their pitch circles miss each other by {norm(miss):.4g}; with these axes it must"
        raise cannot_mesh(a, b, f"{text} stand at {point_text(place)}, or leave out its position")
    if isinstance(first, Lantern) or isinstance(second, Lantern):
        pressure, ratio = _cog_action(first, second)
    else:
        pressure = first.pressure
        path = _virtual_reach(first) + _virtual_reach(second)
        ratio = path / (first.pitch * math.cos(first.pressure))
    return MeshGeometry(norm(placement.centers[a] - placement.centers[b]), pressure, ratio)


def _skew(placement: Placement, a: str, b: str) -> MeshGeometry:
    if isinstance(placement.forms[a], Worm):
        a, b = b, a
    wheel, worm = toothed(placement, a), toothed(placement, b)
    feet = nearest_points(
        placement.centers[a], placement.axes[a], placement.centers[b], placement.axes[b]
    )
    actual, needed, m = norm(feet[1] - feet[0]), placement.fitting.working(a, b)[0], wheel.module
    if not -SLACK * m <= actual - needed <= LOOSE * m:
        raise _wrong_distance(placement, a, b, actual, needed)
    for name, foot, allowed in ((a, feet[0], SLACK * m), (b, feet[1], worm.width / 2)):
        if norm(placement.centers[name] - foot) > allowed:
            text = f"{name!r} is off the line between their axes; centre it at {point_text(foot)}"
            raise cannot_mesh(a, b, text)
    # In the wheel's middle plane the worm is a rack.
    angle = wheel.transverse
    path = path_of_contact(wheel.pitch_radius, wheel.tip_radius - wheel.pitch_radius, angle)
    path += (worm.tip_radius + wheel.pitch_radius - actual) / math.sin(angle)
    return MeshGeometry(actual, wheel.pressure, path / (wheel.pitch * math.cos(angle)))


_MEASURES = {Axes.PARALLEL: _parallel, Axes.MEETING: _meeting, Axes.SKEW: _skew}
