"""Cams and Geneva drives to test, their laws from the textbook, and their outlines as shown."""

import numpy as np
import shapely

import molen_addon as molen
from tests.support.embodiments import placement

PI = np.pi
# Each gives a rise of 1 over u from 0 to 1, and its two derivatives.
LAWS = {
    "harmonic": lambda u: (
        (1 - np.cos(PI * u)) / 2,
        PI / 2 * np.sin(PI * u),
        PI**2 / 2 * np.cos(PI * u),
    ),
    "cycloidal": lambda u: (
        u - np.sin(2 * PI * u) / (2 * PI),
        1 - np.cos(2 * PI * u),
        2 * PI * np.sin(2 * PI * u),
    ),
    "polynomial": lambda u: (
        10 * u**3 - 15 * u**4 + 6 * u**5,
        30 * u**2 * (1 - u) ** 2,
        60 * u * (1 - u) * (1 - 2 * u),
    ),
    "polynomial7": lambda u: (
        35 * u**4 - 84 * u**5 + 70 * u**6 - 20 * u**7,
        140 * u**3 * (1 - u) ** 3,
        420 * u**2 * (1 - u) ** 2 * (1 - 2 * u),
    ),
}
FOLLOWERS = [(motion, face) for motion in ("sliding", "swinging") for face in ("roller", "flat")]


def segments(law="harmonic", back=None, lift=10):
    return [
        {"rise": lift, "over": 120, "law": law},
        {"dwell": 30},
        {"return": lift, "over": 135, "law": back or law},
        {"dwell": 75},
    ]


def levels(listed, degrees, way=1):
    """The level and its derivatives by a degree. At a corner, the side that `way` leads to."""
    found, start, level = np.zeros((3, len(degrees))), 0, 0
    ahead = (degrees + way * 1e-6) % 360
    for segment in listed:
        width = segment.get("dwell") or segment["over"]
        lift = segment.get("rise", 0) - segment.get("return", 0)
        inside = (start <= ahead) & (ahead < start + width)
        jets = LAWS[segment.get("law", "cycloidal")](((ahead - way * 1e-6)[inside] - start) / width)
        found[:, inside] = lift * np.array(jets) / [[1], [width], [width**2]] + [[level], [0], [0]]
        start, level = start + width, level + lift
    return found


def cam(motion="sliding", face="roller", offset=0, rpm=60, **keys):
    """The follower is above the cam, and a positive move lifts it."""
    mechanism = molen.Mechanism().joint("tip", [offset, 50])
    if motion == "sliding":
        mechanism.joint("guide", [offset, 110])
        mechanism.link("follower", ["guide", "tip"], slides={"along": [0, 1]})
    else:
        mechanism.joint("pivot", [-90, 50], ground=True).link("follower", ["pivot", "tip"])
    mechanism.cam("cam", **{"follower": "tip", "face": face, "segments": segments()} | keys)
    return mechanism.driver("cam", rpm=rpm) if rpm else mechanism


def geneva(slots=4, rpm=60, phase=None, **keys):
    mechanism = molen.Mechanism().geneva("crank", kind="crank", phase=phase)
    mechanism.geneva("wheel", slots=slots, crank="crank", **keys)
    return mechanism.driver("crank", rpm=rpm) if rpm else mechanism


def stepping(slots, degrees, way=1):
    """The wheel's angle and its derivatives by a degree, for the pin so far past the wheel."""
    k, turns = np.sin(PI / slots), np.round(degrees / 360)
    within = degrees - 360 * turns
    a, engaged = np.radians(within), np.abs(within + way * 1e-6) < 90 - 180 / slots
    square = 1 + k * k - 2 * k * np.cos(a)
    angle = np.degrees(np.arcsin(k * np.sin(a) / np.sqrt(square)))
    return -np.array(
        [
            turns * 360 / slots + np.where(engaged, angle, np.sign(within) * 180 / slots),
            engaged * k * (np.cos(a) - k) / square,
            engaged * np.radians(k * (k * k - 1) * np.sin(a) / square**2),
        ]
    )


def jets_of(result, name):
    first = "angle" if f"{name}.angle" in result else "travel"
    return np.array([result[f"{name}.{word}"] for word in (first, "speed", "accel")])


def outlines(embodiment, name, times):
    """A piece's outer edge in the XY plane, at each time."""
    piece = next(piece for piece in embodiment.pieces if piece.name == name)
    edge = piece.slabs[0].loops[0].whole()
    poses = embodiment.poses.matrices(piece.body, times) @ placement(piece)
    return shapely.polygons(edge @ poses[:, :2, :2].transpose(0, 2, 1) + poses[:, None, :2, 3])
