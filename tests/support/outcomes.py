"""What a declaration comes to, in a form that tells whether two declarations differ."""

from functools import cached_property

import numpy as np

import molen_addon as molen
from molen_addon.embodiment.build import build_embodiment
from molen_addon.model.validation import read_design
from molen_addon.solver.assembly.assembly import assemble
from molen_addon.solver.autodiff.backends import choose_backend

_WAVE = np.array([7.31, 4.17, 9.53])
_SPAN = 3.1  # seconds


def _digest(points, origin, rotation):
    """A number that depends on where the points are, and not on their order."""
    return float(np.cos((points @ rotation.T + origin) @ _WAVE + 0.3).sum())


def _corners(slabs):
    loops = [(loop.whole(), slab) for slab in slabs for loop in slab.loops]
    levels = [np.insert(xy, 2, z, axis=1) for xy, slab in loops for z in (slab.bottom, slab.top)]
    return np.vstack([np.zeros(3), *levels])


class Outcome:
    """Each view maps names to digests, and is worked out only if the cheaper ones agree.

    No view holds a figure that merely repeats a key, as those of `check` may.
    """

    def __init__(self, document):
        self.document = document
        self.assembly = assemble(read_design(document), choose_backend(None))

    def differs_from(self, other):
        for view in ("wheels", "motion", "searches", "pieces", "solids"):
            own, theirs = getattr(self, view), getattr(other, view)
            if own.keys() != theirs.keys() or any(abs(own[k] - theirs[k]) > 1e-7 for k in own):
                return True
        return False

    @cached_property
    def wheels(self):
        return {
            (name, wheel.body): _digest(_corners(wheel.form.slabs()), wheel.center, wheel.rotation)
            + wheel.axis @ _WAVE
            for name, wheel in self.assembly.gearing.wheels.items()
        }

    @cached_property
    def _result(self):
        run = self.document.get("run", {})
        try:
            return molen.Mechanism(**self.document).simulate(
                run.get("duration", _SPAN), run.get("rate", 7)
            )
        except molen.MechanismError as stop:
            if stop.result is None:
                raise
            return stop.result

    @cached_property
    def motion(self):
        """The columns, and the limits that the solver watches."""
        result = self._result
        found = {name: np.cos(1e3 * np.nan_to_num(result[name]) + 1).sum() / 1e3 for name in result}
        quantities = result._poses.trajectory.model.quantities
        return found | {(name, each.limits): 0.0 for name, each in quantities.items()}

    @cached_property
    def searches(self):
        """The steps that `inverse` takes: a run reaches the same poses, however it iterates."""
        mechanism, joints = molen.Mechanism(**self.document), self.assembly.design.targets
        return {name: mechanism.inverse({name: [40, 55]}).iterations for name in joints}

    @cached_property
    def pieces(self):
        embodiment = build_embodiment(self._result._poses)
        found = {(trace.name, trace.target): 0.0 for trace in embodiment.traces}
        for piece in embodiment.pieces:
            digest = _digest(_corners(piece.slabs), piece.origin, piece.rotation)
            found[piece.name, piece.body, piece.color] = digest
        return found

    @cached_property
    def solids(self):
        return {
            name: _digest(wheel.form.solid().vertices, wheel.center, wheel.rotation)
            for name, wheel in self.assembly.gearing.wheels.items()
        }
