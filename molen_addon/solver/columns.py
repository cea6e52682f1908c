"""The columns that a course has: their names, units and formulas."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ..geometry.arrays import parallel, vector
from ..model.keys import GROUND
from .course import Course
from .forces.contacts import contact_force, one_sided_contacts
from .forces.efforts import Efforts
from .forces.pins import Pins, determined_pins
from .machine import Machine
from .trace.calculus import rate
from .trace.collector import collector_paused
from .trace.expr import Value, is_zero
from .transmission import transmission_angles


@dataclass(frozen=True, eq=False)
class Column:
    """The derivative of the given `order` of a traced value."""

    unit: str
    group: str
    value: Value | Callable[[], Value]  # the latter where tracing it can wait
    order: int = 0


def is_spatial(machine: Machine) -> bool:
    """Whether anything leaves the XY plane."""
    rig, z = machine.rig, vector([0, 0, 1])
    return bool(
        rig.skeleton.origin[2]
        or any(not is_zero(rig.joint(name)[2]) for name in rig.skeleton.pins)
        or any(hub.kind == "revolute" and not parallel(hub.axis, z) for hub in rig.skeleton.hubs)
    )


def _columns(course: Course) -> Iterator[tuple[str, Column]]:
    machine = course.machine
    rig, units = machine.rig, machine.assembly.design.units
    axes = "xyz" if is_spatial(machine) else "xy"
    transmission = transmission_angles(machine)

    def quantity_columns(name: str) -> Iterator[tuple[str, Column]]:
        if (quantity := machine.quantities.get(name)) is not None:
            value, unit = quantity.zero + quantity.gain * quantity.move, machine.unit_of(name)
            for order, word in enumerate((quantity.kind, "speed", "accel")):
                yield (
                    f"{name}.{word}",
                    Column(unit + ("", "/s", "/s^2")[order], "angles", value, order),
                )

    wheels = rig.skeleton.wheels
    for name in (*machine.assembly.design.links, *wheels):
        yield from quantity_columns(name)
        attitude = rig.frames[wheels[name].body if name in wheels else name].attitude
        if (attitude.base or attitude).body != GROUND:  # no fixed axis: one angle is not its pose
            for letter, value in zip("wxyz", attitude.quaternion, strict=True):
                yield f"{name}.q{letter}", Column("1", "angles", value)
    for name in rig.skeleton.pins:
        position = rig.joint(name)
        for order, prefix in enumerate(("", "v", "a")):
            for axis, value, origin in zip(
                axes, position, rig.skeleton.origin.tolist(), strict=False
            ):
                unit = units + ("", "/s", "/s^2")[order]
                yield f"{name}.{prefix}{axis}", Column(unit, "positions", origin + value, order)
        yield from quantity_columns(name)
        if name in transmission:
            yield f"{name}.transmission", Column("deg", "angles", transmission[name])
        for axis, value in zip(axes, course.targets.get(name, ()), strict=False):
            yield f"{name}.target_{axis}", Column(units, "positions", value)
        for word, value in course.ik_columns.get(name, {}).items():
            yield f"{name}.{word}", Column(units if word == "ik_error" else "1", "positions", value)


def _force_columns(course: Course) -> Iterator[tuple[str, Column]]:
    machine = course.machine
    efforts = Efforts(machine)
    for name in filter(machine.quantities.__contains__, machine.moves):
        word, unit = (
            ("torque", "N m") if machine.quantities[name].kind == "angle" else ("force", "N")
        )
        yield f"{name}.{word}", Column(unit, "efforts", partial(efforts.effort, name))
        yield f"{name}.power", Column("W", "efforts", partial(efforts.power, name))
    for name, coupling in one_sided_contacts(machine).items():
        yield (
            f"{name}.contact_force",
            Column("N", "pins", partial(contact_force, efforts, coupling)),
        )
    pins = Pins(efforts)
    for name in determined_pins(course):
        for axis, letter in enumerate("xy"):
            yield f"{name}.f{letter}", Column("N", "pins", partial(pins.component, name, axis))
        yield f"{name}.load", Column("N", "pins", partial(pins.greatest, name))


class Columns:
    """A group's formulas are differentiated when it is first wanted."""

    def __init__(self, course: Course, forces: bool = False) -> None:
        self.course = course
        self._columns = dict(_columns(course))
        if forces and course.machine.assembly.design.is_loaded:
            self._columns.update(_force_columns(course))
        self._groups: dict[str, dict[str, Value]] = {}
        self.units = {"time": "s"} | {name: each.unit for name, each in self._columns.items()}

    def group_of(self, name: str) -> dict[str, Value]:
        """The formulas of the columns that are solved together with this one."""
        group = self._columns[name].group
        if group not in self._groups:
            members = ((key, each) for key, each in self._columns.items() if each.group == group)
            with collector_paused():
                self._groups[group] = {key: self._formula(each) for key, each in members}
        return self._groups[group]

    def _formula(self, column: Column) -> Value:
        value = column.value() if callable(column.value) else column.value
        value = self.course.machine.system.reduce([value])[0]
        for _ in range(column.order):
            value = rate(value)
        return value
