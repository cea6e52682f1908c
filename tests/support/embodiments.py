"""Stages to test, and a measure of overlap that shares nothing with Molen's own."""

import itertools

import numpy as np

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from tests.support.solids import manifold_of


def embodiment_for(source):
    """The stage of an example's name, a path, or plain data."""
    return embodiment_of(
        molen.Mechanism(**source) if isinstance(source, dict) else molen.load(source)
    )


def placement(piece):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = piece.rotation, piece.origin
    return matrix


def posed(embodiment, times):
    """For each time, every piece's solid where it then is."""
    solids = [manifold_of(piece.solid()) for piece in embodiment.pieces]
    poses = [
        embodiment.poses.matrices(piece.body, times) @ placement(piece)
        for piece in embodiment.pieces
    ]
    for index in range(len(times)):
        yield [solid.transform(pose[index, :3]) for solid, pose in zip(solids, poses, strict=True)]


def near_pairs(solids, margin):
    boxes = np.array([solid.bounding_box() for solid in solids])
    near = (boxes[:, None, :3] < boxes[:, 3:] + margin).all(axis=2)
    return np.argwhere(np.triu(near & near.T, 1)).tolist()


def overlaps(embodiment, samples=48):
    """The pairs of pieces on different bodies that share any volume at some time of the cycle.

    Gears in mesh and belts on their pulleys are left to their own tests.
    """
    poses, pieces, gearing = embodiment.poses, embodiment.pieces, embodiment.poses.assembly.gearing
    mates = [{constraint.first, constraint.second} for constraint in gearing.ratio_constraints]
    mates += [{name, pulley} for name, run in gearing.belts.items() for pulley in run.pulleys]
    times = np.linspace(0, min(poses.period or np.inf, poses.duration), samples, endpoint=False)
    found, seen, volumes = set(), set(), []
    for solids in posed(embodiment, times):
        volumes = volumes or [solid.volume() for solid in solids]
        for i, j in near_pairs(solids, 0.0):
            a, b = pieces[i], pieces[j]
            if a.body == b.body:
                # One body's pieces may be let into each other, but a pin must have its hole.
                if (i, j) in seen or {a.role, b.role} != {"pin", "link"}:
                    continue
                seen.add((i, j))
            if (a.name, b.name) in found or {a.name, b.name} in mates:
                continue
            if (solids[i] ^ solids[j]).volume() > 1e-4 * min(volumes[i], volumes[j]):
                found.add((a.name, b.name))
    return found


def loose_pieces(embodiment, reach):
    """The pieces that no chain of pieces, each within `reach` of the next, ties to the frame."""
    solids = next(posed(embodiment, np.zeros(1)))
    touching = [
        {i, j}
        for i, j in near_pairs(solids, reach)
        if solids[i].min_gap(solids[j], 2 * reach) < reach
    ]
    held = {index for index, piece in enumerate(embodiment.pieces) if piece.name == "ground.frame"}
    for _, pair in itertools.product(solids, touching):
        held |= pair if held & pair else set()
    return [piece.name for index, piece in enumerate(embodiment.pieces) if index not in held]


def random_linkage(seed):
    """A crank and two to four dyads, some with a slider or a third joint. It may well jam."""
    chance = np.random.default_rng(seed)

    def place(reach):
        return chance.uniform(-reach, reach, 2).round(1).tolist()

    joints = {"O": {"at": [0, 0], "ground": True}, "J0": {"at": [chance.uniform(10, 50), 0]}}
    links = {"crank": {"joints": ["O", "J0"]}}
    moving = ["J0"]
    for k in range(1, chance.integers(3, 6)):
        joints[f"J{k}"] = {"at": place(120)}
        links[f"rod{k}"] = {"joints": [str(chance.choice(moving)), f"J{k}"]}
        if chance.random() < 0.25:
            joints[f"J{k}"]["slides"] = {"along": place(9)}
        else:
            joints[f"G{k}"] = {"at": place(chance.choice([20, 100])), "ground": True}
            links[f"lever{k}"] = {"joints": [f"G{k}", f"J{k}"]}
        moving.append(f"J{k}")
        if chance.random() < 0.5:
            joints[f"P{k}"] = {"at": place(100)}
            links[str(chance.choice(list(links)))]["joints"].append(f"P{k}")
            moving.append(f"P{k}")
    return {"joints": joints, "links": links, "drivers": {"crank": {"motion": "rock"}}}


def walker(pairs, spacing):
    """The example's first pair of legs, repeated along one crankshaft at even phases."""
    example = molen.load("walker")
    data, result = example.to_dict(), example.simulate(rate=pairs / 3)
    joints = {"axle": {"at": [0, 0, -spacing / 2], "ground": True}}
    links = {"crankshaft": {"joints": ["axle", *(f"pin1_{k}" for k in range(pairs))]}}
    for k in range(pairs):
        for name, joint in data["joints"].items():
            if name[-1] in "12" and name != "pin2":
                at = [result[f"{name}.x"][k], result[f"{name}.y"][k], k * spacing]
                joints[f"{name}_{k}"] = {"at": at, "ground": joint.get("ground", False)}
        for name, link in data["links"].items():
            if name[-1] in "12":
                links[f"{name}_{k}"] = {"joints": [f"{joint}_{k}" for joint in link["joints"]]}
    return {"joints": joints, "links": links, "drivers": data["drivers"]}
