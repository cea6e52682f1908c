"""The proportions of links, pins and posts, which follow the size of the mechanism."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, vector
from ..model.design import Design
from ..model.keys import GROUND
from ..model.parts.linkage import PIN_SHARE
from ..solver.trajectory.poses import PoseSampler

FIT = 1.04  # a hole's radius over its pin's


@dataclass(frozen=True)
class Proportions:
    """The default sizes of links and pins, all as multiples of one boss radius."""

    radius: float  # of the boss round a pin
    flat: bool = False  # every link must be a flat plate, so no slide becomes a rod in a barrel

    @property
    def bar(self) -> float:
        """Half the width of a link between its bosses."""
        return 0.7 * self.radius

    @property
    def pin(self) -> float:
        return 0.42 * self.radius

    @property
    def collar(self) -> float:
        """The radius of a pin's head, and of the spacers between its links."""
        return 0.6 * self.radius

    @property
    def thickness(self) -> float:
        return 0.85 * self.radius

    @property
    def gap(self) -> float:
        """The space between layers, in which the heads of two pins can pass each other."""
        return 0.36 * self.radius

    @property
    def head(self) -> float:
        return 0.16 * self.radius

    def pin_at(self, design: Design, joint: str) -> float:
        """The radius of a joint's pin: as declared, or else to suit its narrowest link."""
        if declared := design.joints[joint].pin:
            return declared / 2
        widths = [design.links[name].width for name in design.holders[joint] if name != GROUND]
        return min((PIN_SHARE * w / 2 if w else self.pin for w in widths), default=self.pin)


def proportions_of(poses: PoseSampler) -> Proportions:
    """Choose the boss radius: about 1/15 of a typical link, or 1/7 of a typical wheel's radius."""
    assembly, design = poses.assembly, poses.assembly.design
    points = {name: list(link.joints) for name, link in design.links.items()}
    for name, joint in design.joints.items():
        if joint.slides and joint.slides.on in points:
            points[joint.slides.on].append(name)
    spans = []
    for joints in points.values():
        places = np.array([assembly.pivots[joint].at for joint in joints])
        spans.append(float(np.linalg.norm(places[:, None] - places, axis=2).max()))
    spans = [span for span in spans if span > 1e-6 * assembly.size]
    radii = [wheel.radius for wheel in assembly.gearing.wheels.values() if not wheel.slides]
    choices = []
    if spans:
        # Many short cranks do not make the long rods between them thin.
        longer = sorted(spans)[3 * len(spans) // 4]
        choices.append(0.065 * max(statistics.median(spans), 0.4 * longer))
    choices += [0.14 * statistics.median(radii)] if radii else []
    if len(choices) == 2:
        # Beside large wheels links grow stouter, but by 40% at most.
        return Proportions(min(max(choices), 1.4 * choices[0]))
    if choices:
        return Proportions(choices[0])
    # Nothing has a length: there are only links of one joint, and blocks that slide.
    poses = poses.whole
    times = np.linspace(0, poses.duration, 101) ** 2 / (poses.duration or 1)
    shifts = [
        poses.matrices(name, times)[:, :3, 3] for name in assembly.guides if name in design.links
    ]
    # The size of a single point is one unit, which must not decide how large it looks.
    lone = shifts and not np.ptp([each.at for each in assembly.pivots.values()], axis=0).any()
    size = 0.001 / design.metres if lone else assembly.size
    reach = max([size, *(float(np.ptp(shift, axis=0).max()) for shift in shifts)])
    return Proportions(0.05 * reach)


def up_of(design: Design) -> Array:
    return vector([0, 1, 0] if design.up == "y" else [0, 0, 1])
