"""The force with which a cam pushes its follower, and the speed at which it lets go.

The force is the Lagrange multiplier of the cam's row: the work that it takes to open the contact by
a unit, with every input held. It is S + k^2 D when all speeds are scaled by k, where S is what
loads and weights press with and D is inertia's part. So the follower lets go at the least k that
brings this to zero anywhere in the motion.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ..autodiff.calculus import Substitution, directional, partials, rate
from ..autodiff.expr import Value, divide
from ..multibody.couplings import Coupling
from ..planning.compiled_model import CompiledModel
from ..trajectory.extremes import find_extremes
from .inverse import Efforts

if TYPE_CHECKING:
    from ..trajectory.base import Trajectory

_ROUNDING = 1e-9  # of the greatest force


def one_sided_contacts(model: CompiledModel) -> dict[str, Coupling]:
    """By cam, where statics determines the force: not where two cams hold one follower."""
    couplings = model.assembly.couplings
    followers = [each.follow.body for each in couplings]
    solved = {equation.parts for block in model.plan.blocks for equation in block.equations}
    return {
        each.parts[0]: each
        for each in couplings
        if each.leverage and followers.count(each.follow.body) == 1 and each.parts in solved
    }


def contact_force(efforts: Efforts, coupling: Coupling) -> Value:
    """In newtons along the contact's normal; negative where the cam would have to pull."""
    model, tree = efforts.model, efforts.model.tree
    assert coupling.leverage is not None
    moves = [move.views(tree)[coupling.frame] for move in (coupling.lead, coupling.follow)]
    lead, follow = model.system.reduce(moves)
    (row,) = next(each.rows for each in model.system.equations if each.parts == coupling.parts)
    work = efforts.work(partial(directional, speeds=model.plan.opening(row)))
    turn = tree.graph.variable(0)
    (slope,) = Substitution({turn: lead})(partials([coupling.law(turn)], turn))
    return divide(work, model.assembly.design.metres * coupling.leverage(follow, slope))


@dataclass(frozen=True)
class CamContact:
    """Figures over a run. Forces are in newtons."""

    follower: str
    least: float
    greatest: float
    rpm: float  # the cam's greatest speed
    # The factor on all speeds at which the follower lets go. It is 0 if nothing holds it on, and
    # infinite if it never does.
    margin: float

    @property
    def lets_go(self) -> bool:
        return self.least < -_ROUNDING * abs(self.greatest)

    def facts(self) -> dict[str, float | None]:
        """Plain data for `molen check`."""
        rpm = self.margin * self.rpm if math.isfinite(self.margin) else None
        return {"least_force": self.least, "greatest_force": self.greatest, "lift_off_rpm": rpm}


def cam_contacts(trajectory: Trajectory, duration: float) -> dict[str, CamContact]:
    """Up to `duration`, which must be scouted. There are none without masses or loads."""
    model, found = trajectory.model, {}
    if not (model.assembly.design.cams and model.assembly.design.is_loaded):
        return {}
    moving, still = Efforts(model), Efforts(model, inertial=False)
    for name, coupling in one_sided_contacts(model).items():
        force, static = contact_force(moving, coupling), contact_force(still, coupling)
        (turn,) = model.system.reduce([coupling.lead.views(model.tree)[coupling.frame]])
        seen = find_extremes(trajectory, [force, static, rate(turn)], duration)
        (least, weakest, back), (greatest, _, forth) = seen.least.tolist(), seen.greatest.tolist()
        noise = _ROUNDING * max(-least, greatest)
        if not noise:
            continue
        margin = 0.0 if weakest < -noise else math.inf
        if margin:
            # -D / S, which is 1 / k^2. The noise keeps it finite where nothing presses.
            pull = find_extremes(trajectory, [divide(static - force, static + 2 * noise)], duration)
            margin = pull.greatest[0] ** -0.5 if pull.greatest[0] > _ROUNDING else math.inf
            margin = 0.0 if margin < 1e-3 and weakest <= noise else float(margin)
        rpm = max(abs(back), abs(forth)) * 60 / math.tau
        found[name] = CamContact(coupling.parts[1], least, greatest, rpm, margin)
    return found


def lift_off_warnings(trajectory: Trajectory, duration: float) -> Iterator[str]:
    for name, contact in cam_contacts(trajectory, duration).items():
        if not contact.lets_go:
            continue
        when = (
            f"it lets go above {contact.margin * contact.rpm:.4g} rpm, {contact.margin:.1%} of its"
            f" {contact.rpm:.4g} rpm; run it slower, or press"
            if contact.margin
            else "it lets go at any speed, as no load or weight holds the two together; press"
        )
        yield (
            f"cams.{name}: it would have to pull {contact.follower!r}, with up to"
            f" {-contact.least:.4g} N, so {when} the follower on with a spring's force in [loads]"
        )
