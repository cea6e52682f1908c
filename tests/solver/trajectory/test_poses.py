"""A PoseSampler answers its users' questions, so that they need not know the solver's insides."""

import ast
from pathlib import Path

import pytest

import molen_addon as molen

PACKAGE = Path(molen.__file__).parent


def test_nothing_outside_the_solver_reaches_through_to_the_model_or_the_plan():
    reaches = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if PACKAGE / "solver" not in path.parents
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and node.attr in ("model", "plan", "sampler")
        and getattr(node.value, "attr", None) == "trajectory"
    ]
    assert reaches == []


def test_it_tells_of_a_crank():
    crank = molen.Mechanism().joint("A", (0, 0), ground=True).joint("B", (0, 10))
    poses = crank.link("crank", ["A", "B"]).driver("crank", rpm=60).simulate()._poses
    assert (poses.mobility, poses.is_spatial, poses.unit_of("crank")) == (1, False, "deg")
    assert poses.quantity_at("crank", 0.125) == pytest.approx(135)
