"""Chooses the kind of course that a machine takes."""

from __future__ import annotations

from .course import Course
from .driven import DrivenCourse
from .ik.steered import SteeredCourse
from .machine import Machine
from .waiting import waiting_course


def course_of(machine: Machine) -> Course:
    design = machine.assembly.design
    kind = SteeredCourse if design.targets else DrivenCourse
    return waiting_course(lambda: kind(machine), [design.drivers[name] for name in machine.driven])
