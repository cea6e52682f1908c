"""What the sidebar shows beside an entry's fields: units, readings, and values for unset keys."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

from ...editing.defaults import Hints
from ...embodiment.proportions import proportions_of
from ...geometry.arrays import Array
from ...geometry.cams.disc import CamDisc
from ...model import units
from ...model.documents import Path, locate
from ...solver.mass.masses import MassProperties
from ..data import storage
from ..data.timing import timing_of
from .status import solved


def _quantity(root: bpy.types.Object, name: object) -> Any:
    state = solved(root)
    return state.embodiment.poses.quantities.get(str(name)) if state else None


def unit_of(root: bpy.types.Object, path: Path) -> str:
    """Return the unit of the value at `path`. A driver's or a limit's is that of what moves."""
    document = storage.record_of(root).mechanism
    spot = locate(document, path)
    unit = units.unit_of(str(path[0]), spot.key.name if spot.key else "", spot.form)
    if units.MOVE in unit and path[0] != "cams":
        unit = unit.replace(units.MOVE, "length" if units.slides(document, str(path[1])) else "deg")
    elif units.MOVE in unit:
        state = solved(root)
        cam = state and state.embodiment.poses.assembly.gearing.wheels.get(str(path[1]))
        unit = ""
        if cam and isinstance(cam.form, CamDisc):
            unit = "deg" if cam.form.curve.follower.sense else "length"
    unit = unit.replace("^2", "\N{SUPERSCRIPT TWO}").replace("^3", "\N{SUPERSCRIPT THREE}")
    return unit.replace("length", str(document.get("units", "mm")))


def _tidy(value: Any) -> Any:
    """Round away floating-point noise, and make whole numbers into integers."""
    if isinstance(value, np.ndarray | list | tuple):
        return [_tidy(each) for each in value]
    if not isinstance(value, float):
        return value
    number = float(f"{round(value, 9):.10g}")
    return int(number) if number.is_integer() else number


def hints_for(root: bpy.types.Object, path: Path) -> Hints:
    """Return values for an entry's unset keys that leave the mechanism as it is, if possible."""
    state = solved(root)
    if state is None:
        return Hints()
    poses, name = state.embodiment.poses, str(path[1]) if len(path) > 1 else ""
    assembly, design = poses.assembly, poses.assembly.design
    size = max(
        assembly.size, 2 * max((w.radius for w in assembly.gearing.wheels.values()), default=0)
    )
    length = (
        float(f"{0.1 * size:.1g}")
        if state.embodiment.pieces and size != 1
        else 0.01 / design.metres
    )
    values: dict[str, Any] = {}
    if path[0] == "run":
        down = [0, -9.80665] if design.up == "y" else [0, 0, -9.80665]
        values = {"duration": poses.duration, "gravity": down}
    elif path[0] == "loads":
        values = {"force": [0, -1], "torque": -0.1}
    elif path[0] == "targets" and name in assembly.pivots:
        at = assembly.pivots[name].at
        values = {"at": at, "center": at, "from": at, "to": at + np.array([length, 0, 0])}
        values["positions"] = [at, at]
        values["height"] = getattr(design.targets.get(name), "radius", None)
    elif path[0] == "joints" and name in design.joints:
        values = {"between": list(design.between(name)) or None}
        values["pin"] = float(f"{2 * proportions_of(poses).pin_at(design, name):.2g}")
    elif path[0] == "links" and name in design.links:
        points = [assembly.pivots[joint].at for joint in design.links[name].joints]
        sides = [math.dist(a, b) for a, b in zip(points, [*points[1:], points[0]], strict=True)]
        values = {"length": sides[0], "lengths": sides, "center_of_mass": np.mean(points, axis=0)}
        proportions, pins = (
            proportions_of(poses),
            [design.joints[j].pin or 0 for j in design.links[name].joints],
        )
        values["width"] = float(f"{2 * max(proportions.radius, *pins):.2g}")
        values["thickness"] = float(f"{proportions.thickness:.2g}")
    elif path[0] != "drivers" and (wheel := assembly.gearing.wheels.get(name)):
        values = {"at": wheel.center, "center_of_mass": wheel.center, "axis": wheel.axis}
        values |= {"bore": wheel.bore, "width": wheel.extent[1] - wheel.extent[0], "backlash": 0}
        values |= {"hub": 2 * wheel.bore or None} | state.report.get("gears", {}).get(name, {})
        values |= assembly.fits[name].settled if name in assembly.fits else {}
    if quantity := _quantity(root, name):
        reach = 45 if quantity.kind == "angle" else 2 * length
        values["limits"] = [float(f"{quantity.zero + side:.3g}") for side in (-reach, reach)]
        if path[0] == "drivers":
            values |= dict.fromkeys(("start", "center"), quantity.zero)
            values["values"] = [quantity.zero, quantity.zero + reach]
            driver = design.drivers.get(name)
            if (rpm := getattr(driver, "rpm", None)) is not None:
                values["speed"] = float(6 * rpm)
            elif (speed := getattr(driver, "speed", None)) is not None:
                values["rpm"] = float(speed / 6)
    values = {k: _tidy(v) for k, v in values.items() if v is not None}
    if path[0] != "drivers" and (mass_properties := poses.mass_of(name)):
        values |= _mass_values(
            mass_properties, np.linalg.inv(assembly.moved.get(mass_properties.body, np.eye(4)))
        )
    return Hints(_tidy(length), values)


def _mass_values(mass_properties: MassProperties, to_drawing: Array) -> dict[str, Any]:
    """Return the effective values of a part's mass keys, to six digits."""
    turn = to_drawing[:3, :3]
    tensor, size = turn @ mass_properties.tensor @ turn.T, np.trace(mass_properties.tensor) or 1.0
    rows = ((tensor + tensor.T) / 2).round(6 - math.floor(math.log10(size))) + 0.0
    return {
        "mass": float(f"{mass_properties.mass:.6g}") or 1,
        "center_of_mass": _tidy((to_drawing @ [*mass_properties.center, 1])[:3].round(6)),
        "inertia": float(
            f"{mass_properties.axis @ mass_properties.tensor @ mass_properties.axis:.6g}"
        ),
        "tensor": rows.tolist(),
    }


def readings(root: bpy.types.Object, name: str) -> list[tuple[str, str]]:
    """Return where a joint or part is at the current frame, as captions and values."""
    state, scene = solved(root), storage.scene_of(root)
    if state is None:
        return []
    poses = state.embodiment.poses
    assembly = poses.assembly
    timing = timing_of(scene, storage.record_of(root).options)
    time = timing.time_at(scene.frame_current_final)
    time = time % poses.period if poses.period and time < 0 and not timing.waits else max(time, 0.0)
    times = np.array([time if poses.period else min(time, poses.duration)])
    found, place = [], None
    if name in assembly.pivots:
        place = assembly.design.holders[name][0], assembly.pivots[name].at
    elif wheel := assembly.gearing.wheels.get(name):
        place = wheel.body, wheel.center
    if place is not None:
        at = poses.matrices(place[0], times)[0] @ np.append(place[1], 1)
        digits = max(0, 3 - math.floor(math.log10(max(np.abs(at[:3]).max(), assembly.size))))
        x, y, z = (f"{round(each, digits) + 0.0:g}" for each in at[:3])
        rows = {"Position": f"{x}, {y}"} if z == "0" else {"Position X": x, "Y": y, "Z": z}
        found += [(caption, f"{text} {assembly.design.units}") for caption, text in rows.items()]
    if quantity := poses.quantities.get(name):
        value = round(poses.quantity_at(name, times[0]), 2 if quantity.kind == "angle" else 4) + 0.0
        found.append((quantity.kind.title(), f"{value:.6g} {poses.unit_of(name)}"))
    return found
