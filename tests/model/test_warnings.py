"""What users are told of keys that have no effect, and that the sidebar's edits leave none."""

import tomllib

import pytest

import molen_addon as molen
from molen_addon.cli import main
from molen_addon.editing.drafts import draft_of
from molen_addon.model import renaming
from molen_addon.model.validation import read_design
from molen_addon.solver.assembly.assembly import assemble
from molen_addon.solver.autodiff.backends import choose_backend

PAIR = """
drivers.a.rpm = 30
[gears]
a = { teeth = 20, at = [0, 0] }
"""
LEVER = """
joints.A = { at = [0, 0], ground = true }
joints.B = { at = [20, 10] }
links.arm.joints = ["A", "B"]
drivers.arm.rpm = 1
[gears]
"""
BEVELS = """
drivers.a.rpm = 30
[gears]
a = { kind = "bevel", teeth = 20, at = [0, 0, 0], axis = [0, 0, 1] }
b = { kind = "bevel", teeth = 20, at = [10, 0, 10], axis = [1, 0, 0], meshes = "a", faces = 1 }
"""
STACKED = """b = { teeth = 20, meshes = "a", at = [20, 0, 1] }
c = { teeth = 20, on = "b", offset = 9, at = [20, 0, 30] }
"""


def unused(document):
    warnings = assemble(read_design(document), choose_backend(None)).warnings
    return [text.partition(":")[0] for text in warnings if ": this has no effect: " in text]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (PAIR + 'b = { teeth = 20, meshes = "a", at = [20, 0], toward = 90 }', "gears.b.toward"),
        (
            PAIR + 'b = { teeth = 20, meshes = "a", helix = 0, herringbone = true }',
            "gears.b.herringbone",
        ),
        (PAIR + STACKED, "gears.c.at"),
        (
            PAIR
            + STACKED.replace("20, 0, 30", "20, 0")
            + 'd = { teeth = 20, meshes = "c", at = [40, 0, 12] }',
            None,
        ),
        (BEVELS, "gears.b.faces"),
        ("run.gravity = [0, -9.8]" + PAIR, "run.gravity"),
    ],
)
def test_a_key_that_another_overrules_is_named(text, path):
    assert unused(tomllib.loads(text)) == [path] * bool(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            PAIR + 'b = { teeth = 20, helix = 45, meshes = "a", shaft_angle = 90 }',
            "gears.b.shaft_angle: .*no crossed helical pairs",
        ),
        (LEVER + 'a = { teeth = 20, coaxial = "arm", at = [50, 0] }', "gears.a.coaxial: .*no pin"),
        (LEVER + 'a = { teeth = 20, coaxial = "arm", axis = [1, 0, 0] }', "gears.a.coaxial"),
        (
            LEVER
            + 'a = { teeth = 20, at = [90, 0] }\nb = { teeth = 9, on = "a", carrier = "arm" }',
            "gears.b.carrier: it turns with 'a', whose axle is not on 'arm'",
        ),
    ],
)
def test_a_key_that_asks_for_another_mechanism_is_refused(text, message):
    with pytest.raises(molen.InputError, match=message):
        molen.Mechanism(**tomllib.loads(text)).check()


def test_the_warning_reaches_every_kind_of_user(tmp_path, capsys):
    file, said = tmp_path / "pair.toml", "gears.a.faces: this has no effect: without a `hub`"
    file.write_text(PAIR.replace("at =", "faces = -1, at ="))
    mechanism = molen.load(file)
    poses = draft_of(mechanism.to_dict(), choose_backend(None)).poses
    for warnings in (
        mechanism.check()["warnings"],
        mechanism.simulate().warnings,
        poses.warnings(),  # the sidebar's status
    ):
        assert [text for text in warnings if text.startswith(said)]
    with pytest.warns(molen.MolenWarning, match=said):
        molen.cut(mechanism, tmp_path / "parts.svg")
    assert main(["run", str(file), "-o", str(tmp_path / "out.csv")]) == 0
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("name", molen.examples())
def test_no_example_has_an_unused_key_even_after_a_part_is_removed(name):
    whole = molen.load(name)
    assert unused(whole.to_dict()) == []
    for part in read_design(whole.to_dict()).wheels:
        document = whole.to_dict()
        renaming.remove(document, part)
        try:
            left = unused(document)
        except molen.MolenError:  # what is left need not go together
            continue
        assert left == [], part


def test_a_sweep_says_which_designs_ran_with_warnings():
    with pytest.warns(molen.MolenWarning, match=r"1 of 2 designs \(1\) ran with .*'B'"):
        arm = molen.Mechanism().joint("A", [0, 0], ground=True).joint("B", [50, 0])
        arm.link("arm", ["A", "B"]).target("B", at=[30, 40])
        molen.sweep(arm, {"links.arm.length": [50, 20]}, ["B.x.max"], duration=1)
    with pytest.warns(molen.MolenWarning, match=r"2 of 2 .* gears.a.toward: this has no effect"):
        lone = molen.Mechanism(**tomllib.loads(PAIR))
        molen.sweep(lone, {"gears.a.toward": [10, 20]}, ["a.angle.max"])


def test_gravity_goes_with_the_last_mass_even_if_a_joint_is_left_loose():
    document = tomllib.loads("links.arm.mass = 1\nrun.gravity = [0, -9.8]" + LEVER)
    renaming.remove(document, "arm")
    assert "gravity" not in document.get("run", {})
