"""Lays out a gear train as the data of a mechanism file."""

from __future__ import annotations

import math
from typing import Any

from ...model.values import exact
from .rules import Stages
from .search import ratio_of

_MOST_SHIFT = 60  # hundredths; more would leave little of the tips of the few teeth that need it
_STEP = 10  # modules from one stage to the next: a gear is 6 wide, and its axle stands proud
_FASTEST_RPM = 60
_RUN = 10  # seconds; a train's own period can be years


def _length(modules: int, module: float) -> float:
    return float(modules * exact(module))


def _least_shift(teeth: int) -> int:
    """Return the profile shift, in hundredths, that avoids undercut: 1 - z sin²(20°) / 2."""
    needed = math.ceil(100 * (1 - teeth * math.sin(math.radians(20)) ** 2 / 2))
    return min(max(needed, 0), _MOST_SHIFT)


def _shifts(stages: Stages, coaxial: bool) -> list[list[int]]:
    """Return each gear's profile shift. Coaxial stages get equal sums, for equal distances."""
    shifts = [[_least_shift(teeth) for teeth in stage] for stage in stages]
    if coaxial:
        total = max(map(sum, shifts))
        for (pinion, wheel), pair in zip(stages, shifts, strict=True):
            pair[pinion <= wheel] += total - sum(pair)  # the larger gear has more to spare
    return shifts


def declaration(stages: Stages, module: float, coaxial: bool, shifted: bool) -> dict[str, Any]:
    """Return the train's mechanism data. `pinion1` is the input, and the last wheel the output."""
    gears: dict[str, dict[str, Any]] = {}
    shifts = _shifts(stages, coaxial)
    # One size of axle, which the smallest gear can take and every wheel then clears.
    bore = _length(min(map(min, stages)) // 4, module)
    for number, stage in enumerate(stages, 1):
        pinion: dict[str, Any] = {"teeth": stage[0], "module": module}
        wheel: dict[str, Any] = {"teeth": stage[1], "meshes": f"pinion{number}"}
        if number > 1:
            # Each stage stands above the last, so a large gear may overhang earlier axles. It
            # cannot reach later ones, because the stages are in rising order of their wheels.
            pinion |= {"on": f"wheel{number - 1}", "offset": _length(_STEP, module)}
        pinion["bore"] = wheel["bore"] = bore
        if coaxial and number == len(stages):
            wheel["coaxial"] = "pinion1"
        elif coaxial:  # the shafts stand at the corners of a regular polygon
            wheel["toward"] = 360 * (number - 1) / len(stages)
        if shifted:
            pinion["shift"], wheel["shift"] = (each / 100 for each in shifts[number - 1])
        gears |= {f"pinion{number}": pinion, f"wheel{number}": wheel}
    slowing = min(ratio_of(stages[:number]) for number in range(len(stages) + 1))
    return {
        "name": "Train " + " ".join(f"{pinion}:{wheel}" for pinion, wheel in stages),
        "description": f"The input turns {ratio_of(stages)} times for a turn of the output",
        "gears": gears,
        "drivers": {"pinion1": {"rpm": _FASTEST_RPM * slowing}},
        "run": {"duration": _RUN},
    }
