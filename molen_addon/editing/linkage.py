"""Adding joints and links to a mechanism that may be shown in any pose."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, norm, vector
from ..model.documents import Document
from ..model.errors import InputError, listing
from ..solver.trajectory.poses import PoseSampler
from .documents import add, joint_name, position, tidy

_STEPS = 240  # on the way back from the moment shown to the assembled pose


@dataclass(frozen=True)
class Shown:
    """The mechanism as the user sees it: its last good motion, if any, at one time."""

    poses: PoseSampler | None = None
    time: float = 0.0

    def _paths(self, document: Document, names: Sequence[str], times: Array) -> dict[str, Array]:
        """Return the positions (times, 3) of those of these joints that the last solution has."""
        if self.poses is None:
            return {}
        assembly = self.poses.assembly
        moving = (name for name in names if name in assembly.pivots and is_held(document, name))
        found = {}
        for name in moving:
            matrices = self.poses.matrices(assembly.design.holders[name][0], times)
            found[name] = matrices[:, :3] @ np.append(assembly.pivots[name].at, 1)
        return found

    def joints(self, document: Document, names: Sequence[str] | None = None) -> dict[str, Array]:
        """Return where the joints are seen now; by default all of them."""
        names = list(document.get("joints", ())) if names is None else names
        paths = self._paths(document, names, vector([self.time]))
        return {name: paths[name][0] if name in paths else drawn(document, name) for name in names}

    def ways_back(self, document: Document, names: Sequence[str]) -> dict[str, Array]:
        """Return the joints' paths from now back to time 0, and on to the assembled pose."""
        if self.poses is None:
            return {}
        time = self.time % self.poses.period if self.poses.period else self.time
        paths = self._paths(document, names, np.linspace(time, 0, _STEPS))
        rest = self.poses.assembly.pivots
        return {
            name: np.concatenate([path, np.linspace(path[-1], rest[name].at, _STEPS // 8)])
            for name, path in paths.items()
        }


def drawn(document: Document, joint: str) -> Array:
    """Return a joint's sketched position."""
    return vector([*document["joints"][joint].get("at", ()), 0, 0, 0][:3])


def is_ground(document: Document, joint: str) -> bool:
    return bool(document["joints"][joint].get("ground"))


def is_held(document: Document, joint: str) -> bool:
    """Return whether a joint is on the ground or on any link."""
    links = document.get("links", {}).values()
    return is_ground(document, joint) or any(joint in link.get("joints", ()) for link in links)


def add_joint(document: Document, at: Sequence[float], ground: bool = False) -> str:
    name = joint_name(document)
    entry = {"at": position(at)} | ({"ground": True} if ground else {})
    document.setdefault("joints", {})[name] = entry
    return name


def add_links(document: Document, bodies: Sequence[Sequence[str]], shown: Shown) -> list[str]:
    """Add a link for each list of joints, of the size that it is seen to have.

    Joints that nothing held so far are drawn again, where the links take them when the mechanism
    is turned back to its assembled pose. So at the moment shown, all stays where it is.
    """
    names = list(dict.fromkeys(joint for body in bodies for joint in body))
    seen, ways = shown.joints(document, names), shown.ways_back(document, names)
    for body in bodies:
        _check(document, body, seen)
    free = [name for name in names if not is_held(document, name)]
    if ways and free:
        bars = [bar for body in bodies for bar in itertools.combinations(body, 2)]
        for name, at in _carried(seen, ways, free, bars).items():
            if norm(at - seen[name]) > 0:
                document["joints"][name]["at"] = position(at)
    return [
        add(document, "links", "link", {"joints": list(body), **_sizes(document, body, seen)})
        for body in bodies
    ]


def _check(document: Document, body: Sequence[str], seen: Mapping[str, Array]) -> None:
    if len(grounded := [joint for joint in body if is_ground(document, joint)]) > 1:
        text = f"the ground holds {listing(grounded)} together already; a link needs a free joint"
        raise InputError(text, grounded)
    for name, link in document.get("links", {}).items():
        if len(body) > 1 and set(body) <= set(link.get("joints", ())):
            raise InputError(f"{name!r} joins {listing(body)} already", [name])
    for a, b in itertools.combinations(body, 2):
        if not norm(seen[a] - seen[b]):
            raise InputError(f"{a!r} and {b!r} are at one point; move one of them first", [a, b])


def _sizes(
    document: Document, body: Sequence[str], seen: Mapping[str, Array]
) -> dict[str, float | list[float]]:
    """Return the `length` or `lengths` key that a new link needs to have the size that is seen.

    There is none if the sketch already has that size, so that dragging a joint resizes the link.
    """
    sides = list(zip(body, (*body[1:], body[0]), strict=True))
    wanted = [norm(seen[a] - seen[b]) for a, b in sides]
    sketched = [norm(drawn(document, a) - drawn(document, b)) for a, b in sides]
    if len(body) > 3 or np.allclose(wanted, sketched, rtol=1e-5, atol=0):  # as they are rounded
        return {}
    if len(body) == 2:
        return {"length": tidy(wanted[0], 9)}
    *shorter, longest = np.argsort(wanted)
    lengths = [tidy(each, 9) for each in wanted]
    lengths[longest] = min(lengths[longest], sum(lengths[k] for k in shorter))  # three in a line
    return {"lengths": lengths}


def _carried(
    seen: Mapping[str, Array],
    ways: Mapping[str, Array],
    free: Sequence[str],
    bars: Sequence[tuple[str, str]],
) -> dict[str, Array]:
    """Return where the free joints end up, as the others follow `ways` and bars keep length."""
    index = {name: number for number, name in enumerate(seen)}
    points, loose = vector(list(seen.values())), [index[name] for name in free]
    first, second = np.array([[index[a], index[b]] for a, b in bars], dtype=int).reshape(-1, 2).T
    lengths, rows = np.linalg.norm(points[first] - points[second], axis=1), np.arange(len(bars))
    for step in np.stack(list(ways.values()), axis=1):
        points[[index[name] for name in ways]] = step
        for _ in range(3):  # Gauss-Newton steps of least size, which stay on their branch
            lines = points[first] - points[second]
            spans = np.linalg.norm(lines, axis=1)
            if np.allclose(spans, lengths, rtol=1e-12, atol=0):
                break
            slopes = np.zeros((len(bars), *points.shape))
            slopes[rows, first] = lines / np.maximum(spans, 1e-300)[:, None]
            slopes[rows, second] = -slopes[rows, first]
            matrix = slopes[:, loose].reshape(len(bars), -1)
            points[loose] += np.linalg.lstsq(matrix, lengths - spans, 0.02)[0].reshape(-1, 3)
    return {name: points[index[name]] for name in free}


def add_point(document: Document, link: str, at: Sequence[float], shown: Shown) -> str:
    """Add a joint to a link, where it is seen to be: a point to trace, or to pin more to."""
    entry = document["links"][link]
    if "lengths" in entry:
        text = "is sized by three lengths; add a free joint, and link it to two of its joints"
        raise InputError(f"{link!r} {text}", [link])
    point, seen = np.append(at, 1.0), shown.joints(document, entry["joints"])
    if shown.poses is not None and link in shown.poses.assembly.moved:
        posed = shown.poses.matrices(link, vector([shown.time]))[0]
        point = np.linalg.solve(posed @ shown.poses.assembly.moved[link], point)
    name = add_joint(document, point[:3].tolist())
    entry["joints"] = [*entry["joints"], name]
    if (length := entry.pop("length", None)) is not None:
        p, q = (norm(each - vector(at)) for each in seen.values())
        entry["lengths"] = [length, tidy(q, 9), tidy(p, 9)]
        if 2 * max(entry["lengths"]) > sum(entry["lengths"]):  # in a line, and rounded past it
            entry["lengths"] = [length, q, p]
    return name
