"""The columns of a run's table: their names, units and formulas."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ...model.keys import GROUND
from ..autodiff.calculus import rate
from ..autodiff.collector import collector_paused
from ..autodiff.expr import Value
from ..dynamics.contacts import contact_force, one_sided_contacts
from ..dynamics.inverse import Efforts
from ..dynamics.joint_reactions import JointReactions, determined_pins
from ..trajectory.base import Trajectory
from .transmission import transmission_angles


@dataclass(frozen=True, eq=False)
class Column:
    """The derivative of the given `order` of a traced value."""

    owner: str  # the joint or part
    role: str  # what it says of that: "x", "angle", "torque"
    unit: str
    group: str
    value: Value | Callable[[], Value]  # the latter where tracing it can wait
    order: int = 0

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.role}"


def _columns(trajectory: Trajectory) -> Iterator[Column]:
    model = trajectory.model
    tree, units = model.tree, model.assembly.design.units
    axes = "xyz" if tree.is_spatial else "xy"
    transmission = transmission_angles(model)

    def quantity_columns(name: str) -> Iterator[Column]:
        if (quantity := model.quantities.get(name)) is not None:
            value, unit = quantity.zero + quantity.gain * quantity.move, model.unit_of(name)
            for order, word in enumerate((quantity.kind, "speed", "accel")):
                yield Column(name, word, unit + ("", "/s", "/s^2")[order], "angles", value, order)

    wheels = tree.body_graph.wheels
    for name in (*model.assembly.design.links, *wheels):
        yield from quantity_columns(name)
        attitude = tree.frames[wheels[name].body if name in wheels else name].attitude
        if (attitude.base or attitude).body != GROUND:  # no fixed axis: one angle is not its pose
            for letter, value in zip("wxyz", attitude.quaternion, strict=True):
                yield Column(name, f"q{letter}", "1", "angles", value)
    for name in tree.body_graph.pins:
        position = tree.joint(name)
        for order, prefix in enumerate(("", "v", "a")):
            for axis, value, origin in zip(
                axes, position, tree.body_graph.origin.tolist(), strict=False
            ):
                unit = units + ("", "/s", "/s^2")[order]
                yield Column(name, f"{prefix}{axis}", unit, "positions", origin + value, order)
        yield from quantity_columns(name)
        if name in transmission:
            yield Column(name, "transmission", "deg", "angles", transmission[name])
        for axis, value in zip(axes, trajectory.targets.get(name, ()), strict=False):
            yield Column(name, f"target_{axis}", units, "positions", value)
        for word, value in trajectory.ik_columns.get(name, {}).items():
            yield Column(name, word, units if word == "ik_error" else "1", "positions", value)


def _force_columns(trajectory: Trajectory) -> Iterator[Column]:
    model = trajectory.model
    efforts = Efforts(model)
    for name in filter(model.quantities.__contains__, model.moves):
        word, unit = ("torque", "N m") if model.quantities[name].kind == "angle" else ("force", "N")
        yield Column(name, word, unit, "efforts", partial(efforts.effort, name))
        yield Column(name, "power", "W", "efforts", partial(efforts.power, name))
    for name, coupling in one_sided_contacts(model).items():
        yield Column(name, "contact_force", "N", "pins", partial(contact_force, efforts, coupling))
    pins = JointReactions(efforts)
    for name in determined_pins(trajectory.model, trajectory.meets_change_point):
        for axis, letter in enumerate("xy"):
            yield Column(name, f"f{letter}", "N", "pins", partial(pins.component, name, axis))
        yield Column(name, "load", "N", "pins", partial(pins.greatest, name))


class Columns:
    """All the columns of a trajectory; with `forces`, those of inverse dynamics too.

    Columns come in groups, and a group's formulas are traced when one of them is first wanted.
    """

    def __init__(self, trajectory: Trajectory, forces: bool = False) -> None:
        self.trajectory = trajectory
        self.by_name = {each.name: each for each in _columns(trajectory)}
        if forces and trajectory.model.assembly.design.is_loaded:
            self.by_name |= {each.name: each for each in _force_columns(trajectory)}
        self._groups: dict[str, dict[str, Value]] = {}
        self.units = {"time": "s"} | {name: each.unit for name, each in self.by_name.items()}

    def group_of(self, name: str) -> dict[str, Value]:
        """The formulas of the columns that are solved together with this one."""
        group = self.by_name[name].group
        if group not in self._groups:
            members = ((key, each) for key, each in self.by_name.items() if each.group == group)
            with collector_paused():
                self._groups[group] = {key: self._formula(each) for key, each in members}
        return self._groups[group]

    def _formula(self, column: Column) -> Value:
        value = column.value() if callable(column.value) else column.value
        value = self.trajectory.model.system.reduce([value])[0]
        for _ in range(column.order):
            value = rate(value)
        return value
