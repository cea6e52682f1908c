"""Small mechanisms to drive, and checks that every motion must pass."""

import numpy as np

import molen_addon as molen
from molen_addon.model.design import DRIVERS
from molen_addon.solver.motions.drivers.base import DriverContext


def law_of(x0=0.0, **keys):
    """For motions that need to know nothing of the mechanism."""
    return DRIVERS.read(keys).law(DriverContext("it", x0, False, None, None))


def assert_true_derivatives(sample, times, step=1e-6):
    """Against central differences. The times must keep clear of corners."""
    before, at, after = (sample(times + shift) for shift in (-step, 0, step))
    for order in (1, 2):
        slope = (after[order - 1] - before[order - 1]) / (2 * step)
        np.testing.assert_allclose(at[order], slope, rtol=0, atol=1e-6 * np.abs(slope).max() + 1e-7)


def assert_independent(make_sample, times):
    """Each time alone, in another order and from a fresh motion, gives the same."""
    together, sample = np.array(make_sample()(times)), make_sample()
    for index in np.random.default_rng(0).permutation(len(times))[:12]:
        alone = np.array(sample(times[index : index + 1]))[..., 0]
        np.testing.assert_allclose(alone, together[..., index], rtol=1e-13, atol=1e-13)


def arm(drivers, shoulder=None, elbow=None):
    """Both links lie along +X. `shoulder` and `elbow` are limits."""
    return molen.Mechanism(
        joints={
            "shoulder": {"at": [0, 0], "ground": True, "limits": shoulder},
            "elbow": {"at": [100, 0], "limits": elbow},
            "tip": {"at": [180, 0]},
        },
        links={"upper": {"joints": ["shoulder", "elbow"]}, "fore": {"joints": ["elbow", "tip"]}},
        drivers=drivers,
    )


def fourbar(motion, crank=30, coupler=90, rocker=70, second=None):
    """The crank lies along +X. A `second` motion drives a flag beside it, which has limits,
    so that the solver must watch both drivers at once."""
    mechanism = molen.Mechanism(
        joints={
            "A": {"at": [0, 0], "ground": True},
            "D": {"at": [100, 0], "ground": True},
            "B": {"at": [crank, 0]},
            "C": {"at": [90, 60]},
        },
        links={
            "crank": {"joints": ["A", "B"]},
            "coupler": {"joints": ["B", "C"], "length": coupler},
            "rocker": {"joints": ["D", "C"], "length": rocker},
        },
        drivers={"crank": motion},
    )
    if second is not None:
        mechanism.joint("E", [0, 200], ground=True, limits=[-1e6, 1e6]).joint("F", [50, 200])
        mechanism.link("flag", ["E", "F"]).driver("flag", **second)
    return mechanism


def coupler_joint(degrees, crank=30, coupler=90, rocker=70):
    """Where C is, as x + iy, by the law of cosines."""
    b = crank * np.exp(1j * np.radians(degrees))
    span = 100 - b
    cosine = (coupler**2 + abs(span) ** 2 - rocker**2) / (2 * coupler * abs(span))
    return b + coupler * span / abs(span) * np.exp(1j * np.arccos(cosine))
