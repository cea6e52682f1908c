"""Puts a report from `analysis.report` into words, as `molen check` prints it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from fractions import Fraction

from ..model.errors import figure, listing
from ..solver.assembly.kinds import KINDS
from ..solver.multibody.couplings import Kind
from .report import Report

_MOST_LINES = 24  # under one heading; the JSON has them all
_GRASHOF = {
    "crank-rocker": "the shortest link turns full circle and the one opposite rocks",
    "double-crank": "the ground is shortest, so both side links turn full circle",
    "double-rocker": "only the coupler turns full circle",
    "triple-rocker": "no link can turn full circle",
    "change-point": "it folds flat, where two branches cross, and carries on as it was moving",
}


def explain(report: Report) -> str:
    """Return the report as text, without its errors, which the caller shows in its own way."""
    blocks = [report["name"]] if report["name"] else []
    topics = {
        "Freedom": _freedom(report),
        "Motion": _motion(report),
        "Linkage": _linkage(report),
        "Speed over the driver's": _ratios(report),
        "Gears and belts": _gears(report),
        **{kind.heading: _kind(report, kind) for kind in KINDS},
        "Masses": _masses(report),
        "Loads": _loads(report),
        "Warnings": iter(report["warnings"]),
    }
    for heading, sentences in topics.items():
        lines = list(sentences)
        if len(lines) > _MOST_LINES + 1:
            lines[_MOST_LINES:] = [
                f"... and {len(lines) - _MOST_LINES} more; --json lists them all."
            ]
        filled = (
            textwrap.fill(x, 96, initial_indent="  ", subsequent_indent="    ") for x in lines
        )
        if lines:
            blocks.append("\n".join([heading, *filled]))
    span = report["span"]
    if not report["errors"] and not report["warnings"]:
        within = "" if span["whole"] else f" in the first {span['seconds']:.8g} s"
        blocks.append(f"Nothing is wrong{within}.")
    return "\n\n".join(blocks)


def _freedom(report: Report) -> Iterator[str]:
    mobility, count, idle = report["mobility"], report["gruebler"], report["idle"]
    if count is None:
        return
    rule = f"Gruebler's {'planar' if report['planar'] else 'spatial'} count"
    if mobility is None:
        yield f"{rule} is {count}."
        return
    needs = {0: "it cannot move", 1: "it takes one driver"}.get(
        mobility, f"it takes {mobility} drivers"
    )
    verdict = "agrees" if count == mobility else f"is {count}"
    yield f"Mobility {mobility}: {needs}. {rule} {verdict}."
    if idle:
        yield f"The count includes the idle spin of {listing(idle)}, which moves nothing else."
    if (twice := mobility + len(idle) - count) > 0:
        some = "1 constraint repeats" if twice == 1 else f"{twice} constraints repeat"
        among = f" among {listing(report['redundant'])}" if report["redundant"] else ""
        yield (
            f"The count takes every constraint to be new, but {some} what the others say{among}."
            " Such redundant parts agree only because their dimensions are special."
        )
    if report["locked"]:
        yield f"Locked, unable to move: {listing(report['locked'])}."
    if report["loose"]:
        yield f"Loose, with no driver to decide their motion: {listing(report['loose'])}."


def _motion(report: Report) -> Iterator[str]:
    if report["period"] is not None:
        yield f"Every part is back in its pose after {report['period']:.8g} s."
    span = report["span"]
    if span and not span["whole"]:
        yield (
            f"This report covers only the first {span['seconds']:.8g} s, which is not the whole"
            " motion; `duration` under [run] sets that span."
        )
        if span["later"]:
            yield f"Later, {span['later']}."
    elif span and report["period"] is None and not report["errors"]:
        yield f"It has no period, and does nothing new after {span['seconds']:.8g} s."
    for name, driver in report["drivers"].items():
        (low, high), unit = driver["range"], driver["unit"]
        if low is None and high is None:
            yield f"{name!r} can {'turn full circle' if unit == 'deg' else 'slide without end'}."
        else:
            ends = (
                f"{w} {figure(v)}" for w, v in (("from", low), ("up to", high)) if v is not None
            )
            yield f"{name!r} can move {' '.join(ends)} {unit}."


def _linkage(report: Report) -> Iterator[str]:
    for loop in report["four_bars"]:
        kind, extremes, others = loop["class"], loop["shortest_plus_longest"], loop["other_two"]
        versus = {"change-point": "equal to", "triple-rocker": "more than"}.get(kind, "less than")
        yield (
            f"{listing(loop['links'])} form a {kind} four-bar: {_GRASHOF[kind]}. By Grashof's rule,"
            f" shortest plus longest is {extremes:.6g}, {versus} the other two's {others:.6g}."
        )
    for name, angle in report["transmission"].items():
        verdict = "; below about 40, a loaded joint tends to bind" if angle["worst"] < 40 else ""
        yield (
            f"The transmission angle at {name!r} runs from {angle['least']:.1f} to"
            f" {angle['greatest']:.1f} deg, at worst {angle['worst']:.1f} from flat{verdict}."
        )


def _ratios(report: Report) -> Iterator[str]:
    if len(report["ratios"]) > 1:
        for name, ratio in report["ratios"].items():
            yield f"{name}: {ratio}" + (f" = {float(Fraction(ratio)):.6g}" if "/" in ratio else "")


def _kind(report: Report, kind: Kind) -> Iterator[str]:
    for name, facts in report[kind.section].items():
        yield from kind.describe(name, facts, report["units"])


def _masses(report: Report) -> Iterator[str]:
    for name, part in report["masses"].items():
        center = ", ".join(map(figure, part["center_of_mass"]))
        yield (
            f"{name!r} has a mass of {part['mass']:.4g} kg at ({center}), and an inertia of"
            f" {part['inertia']:.4g} kg m^2."
        )
    if any(part["mass"] for part in report["masses"].values()) and not any(report["gravity"]):
        yield "Their weight is left out; for that, give `gravity` in [run]."


def _loads(report: Report) -> Iterator[str]:
    for name, load in report["loads"].items():
        yield (
            f"{name!r} must supply a {load['kind']} of {load['peak']:.4g} {load['unit']} at its"
            f" peak, and {load['rms']:.4g} {load['unit']} RMS; its power peaks at"
            f" {load['peak_power']:.4g} W."
        )
    if report["loads"]:
        yield "Friction is left out, so a real motor needs more."
    for name, contact in report["contacts"].items():
        least, rpm = contact["least_force"], contact["lift_off_rpm"]
        margin = f"; it would let go above {rpm:.4g} rpm" if rpm and least >= 0 else ""
        forces = f"from {least:.4g} to {contact['greatest_force']:.4g} N"
        yield f"The contact force of {name!r} runs {forces}{margin}."
    for name, force in report["pins"].items():
        yield f"The pin {name!r} bears up to {force:.4g} N."


def _gears(report: Report) -> Iterator[str]:
    units = report["units"]
    for name, gear in (report["gears"] | report["pulleys"]).items():
        center = ", ".join(map(figure, gear["center"]))
        circles = {word: gear.get(f"{word}_diameter") for word in ("pitch", "tip", "root")}
        sizes = ", ".join(f"{word} {size:.6g}" for word, size in circles.items() if size)
        yield f"{name}: at ({center})" + (f"; diameters {sizes} {units}" if sizes else "")
    for mesh in report["meshes"]:
        figures = []
        if mesh.get("center_distance") is not None:
            figures.append(f"centre distance {mesh['center_distance']:.6g} {units}")
        if mesh.get("contact_ratio") is not None:
            figures.append(f"contact ratio {mesh['contact_ratio']:.3f}")
        yield f"{listing(mesh['gears'])} mesh" + (f": {', '.join(figures)}" if figures else "")
    for name, belt in report["belts"].items():
        said = f"{name}: {belt['length']:.6g} {units} long"
        if "count" in belt:
            said += f"; {belt['count']} {belt['counted']} of {belt['size']}"
            said += f", with {listing(belt['between'])} {belt['center_distance']:.6g} {units} apart"
            said += f", sagging {belt['sag']:.3g} {units}" if belt["sag"] else ""
            fits = (f"{fit['count']} at {fit['center_distance']:.6g}" for fit in belt["fits"])
            said += f". Taut: {', or '.join(fits)}" if belt["fits"] else ""
        yield said
