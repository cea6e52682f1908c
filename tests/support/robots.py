"""Robots with closed loops, and what tells their assemblies apart."""

import numpy as np

import molen_addon as molen


def spun(point, degrees):
    """About the z axis."""
    turned = complex(*point[:2]) * np.exp(1j * np.radians(degrees))
    return [turned.real, turned.imag, point[2]]


def delta():
    """Its hand hangs level under three arms, with the elbows out."""
    robot, wrists = molen.Mechanism().joint("tip", [0, 0, -280]), []
    for leg in range(3):
        turn = 120 * leg
        robot.joint(f"M{leg}", spun([100, 0, 0], turn), ground=True, axis=spun([0, 1, 0], turn))
        for side, y in (("a", -25), ("b", 25)):
            elbow, wrist = f"E{leg}{side}", f"W{leg}{side}"
            robot.joint(elbow, spun([220, y, -30], turn), type="ball")
            robot.joint(wrist, spun([40, y, -280], turn), type="ball")
            robot.link(f"rod{leg}{side}", [elbow, wrist])
            wrists.append(wrist)
        robot.link(f"arm{leg}", [f"M{leg}", f"E{leg}a", f"E{leg}b"])
    return robot.link("hand", ["tip", *wrists])


def delta_bends(at):
    """For joints' positions (n, 3): each elbow's bend, positive as drawn, as (3, n)."""
    return np.array(
        [
            np.cross(at(f"E{leg}a") - at(f"M{leg}"), at(f"W{leg}a") - at(f"E{leg}a"))
            @ spun([0, 1, 0], 120 * leg)
            for leg in range(3)
        ]
    ) / (np.hypot(120, 30) * np.hypot(180, 250))


def stewart(**rod):
    robot = molen.Mechanism().joint("tip", [0, 0, 250])
    for leg in range(6):
        turn, way = 120 * (leg // 2), (-1) ** leg
        foot, head = spun([200, 0, 0], turn + 15 * way), spun([120, 0, 250], turn + 45 * way)
        robot.joint(f"foot{leg}", foot, ground=True, type="ball")
        robot.joint(f"head{leg}", head, type="ball").link(f"barrel{leg}", [f"foot{leg}"])
        slides = {"on": f"barrel{leg}", "along": np.subtract(head, foot).tolist()}
        robot.link(f"rod{leg}", [f"head{leg}"], slides=slides, **rod)
    return robot.link("platform", ["tip", *(f"head{leg}" for leg in range(6))])


def bend(at, first, middle, last):
    """The sine of the turn at a planar elbow."""
    a, b, c = (at(name)[:, :2] @ [1, 1j] for name in (first, middle, last))
    return np.sin(np.angle((c - b) / (b - a)))


def jumping(mechanism, joint, spots):
    """The target stays a tenth of a second at each spot."""
    points = [{"at": list(at), "seconds": s} for at in spots.tolist() for s in (0, 0.1)]
    return mechanism.set(f"targets.{joint}", {"motion": "waypoints", "points": points})
