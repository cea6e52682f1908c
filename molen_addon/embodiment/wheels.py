"""The pieces that show gears, pulleys and belts."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache

from ..geometry.detail import slack
from ..geometry.gears.form import Form
from ..geometry.piece import Piece, Slab, Solid
from ..solver.multibody.placed_wheels import BeltRun
from ..solver.trajectory.poses import PoseSampler


def wheel_pieces(poses: PoseSampler) -> list[Piece]:
    """A piece for every gear, pulley and belt. Equal wheels share their slabs and their solid."""
    design, gearing = poses.assembly.design, poses.assembly.gearing
    shapes: dict[Form, tuple[tuple[Slab, ...], Callable[[], Solid]]] = {}
    pieces = []
    for name, wheel in gearing.wheels.items():
        form = wheel.form
        if form not in shapes:
            shapes[form] = _slabs(form, slack()), cache(form.solid)
        pieces.append(
            Piece(
                name,
                wheel.body,
                "pulley" if wheel.entry in design.pulleys else "gear",
                wheel.center,
                wheel.rotation,
                *shapes[form],
                color=design.wheels[wheel.entry].color,
            )
        )
    return pieces + [_belt(poses, name, run) for name, run in gearing.belts.items()]


@lru_cache(maxsize=256)  # an edit leaves most wheels as they were
def _slabs(form: Form, slack: float) -> tuple[Slab, ...]:
    return form.slabs()


def _belt(poses: PoseSampler, name: str, run: BeltRun) -> Piece:
    strap, color = run.strap, poses.assembly.design.belts[name].color
    shape = strap.slabs(), strap.solid, strap.band()
    body = poses.belt_body(name)
    return Piece(name, body, "belt", run.origin, run.rotation, *shape, color, metal=strap.metal)
