"""Mechanisms that do something late, slowly or very fast."""

from pathlib import Path

import molen_addon as molen

FOLDER = Path(__file__).parent.parent / "long_motions"


def long_motion(name):
    return molen.load(FOLDER / f"{name}.toml")


def geared_pair(slow_crank=30, limits=None, **driver):
    """Two four-bars on one motor: one at its speed, and one geared down 1000 to 1."""
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True)
    mechanism.joint("A2", [660, 0], ground=True, limits=limits)
    for tag, x, crank in (("", 0, 30), ("2", 660, slow_crank)):
        mechanism.joint(f"B{tag}", [x + crank, 0]).joint(f"C{tag}", [x + 90, 60])
        mechanism.joint(f"D{tag}", [x + 100, 0], ground=True)
        mechanism.link(f"crank{tag}", [f"A{tag}", f"B{tag}"])
        mechanism.link(f"coupler{tag}", [f"B{tag}", f"C{tag}"], length=90)
        mechanism.link(f"rocker{tag}", [f"D{tag}", f"C{tag}"], length=70)
    mechanism.gear("p0", teeth=20, module=2, joint="A", on="crank")
    for embodiment in (1, 2):
        mechanism.gear(f"w{embodiment}", teeth=200, meshes=f"p{embodiment - 1}", toward=0)
        mechanism.gear(f"p{embodiment}", teeth=20, module=2, on=f"w{embodiment}")
    mechanism.gear("w3", teeth=200, meshes="p2", joint="A2", on="crank2")
    return mechanism.driver("crank", **(driver or {"rpm": 60}))


def five_bar(left, right, rods=75):
    """Its cranks start parallel. With rods under 80, it jams before they point apart."""
    return molen.Mechanism(
        joints={
            "A": {"at": [0, 0], "ground": True},
            "E": {"at": [100, 0], "ground": True},
            "B": {"at": [30, 0]},
            "D": {"at": [130, 0]},
            "C": {"at": [80, 55]},
        },
        links={
            "left": {"joints": ["A", "B"]},
            "right": {"joints": ["E", "D"]},
            "p": {"joints": ["B", "C"], "length": rods},
            "q": {"joints": ["D", "C"], "length": rods},
        },
        drivers={"left": left, "right": right},
    )
