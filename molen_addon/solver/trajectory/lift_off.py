"""Whether a follower stays on its cam throughout a trajectory, and the speed at which it lets go.

If all speeds are scaled by k, the contact force is S + k^2 D, where S is what loads and weights
press with and D is inertia's part. The follower lets go at the least k that brings this to zero
anywhere in the motion.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ..autodiff.calculus import rate
from ..autodiff.expr import divide
from ..dynamics.contacts import contact_force, one_sided_contacts
from ..dynamics.inverse import Efforts
from .base import Trajectory
from .extremes import find_extremes

_ROUNDING = 1e-9  # of the greatest force


@dataclass(frozen=True)
class CamContact:
    """The range of a cam's contact force over a run, in newtons, and its margin to lift-off."""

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
    """Return each cam's contact figures up to `duration`; none without masses or loads.

    The trajectory must have been followed that far.
    """
    model, found = trajectory.model, {}
    if not (model.assembly.couplings and model.assembly.design.is_loaded):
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
    sections = trajectory.model.assembly.design.sections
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
            f"{sections[name]}.{name}: it would have to pull {contact.follower!r}, with up to"
            f" {-contact.least:.4g} N, so {when} the follower on with a spring's force in [loads]"
        )
