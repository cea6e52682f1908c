"""The force with which a cam pushes its follower.

It is the Lagrange multiplier of the cam's constraint. By virtual work, that is the work that it
takes to open the contact by one unit, with every input held.
"""

from __future__ import annotations

from functools import partial

from ..autodiff.calculus import Substitution, directional, partials
from ..autodiff.expr import Value, divide
from ..multibody.couplings import Coupling
from ..planning.compiled_model import CompiledModel
from .inverse import Efforts


def one_sided_contacts(model: CompiledModel) -> dict[str, Coupling]:
    """Return the cams' couplings whose force is statically determinate, by the cam's name.

    Two cams that hold one follower are left out.
    """
    couplings = model.assembly.couplings
    followers = [each.follow.body for each in couplings]
    solved = {equation.parts for block in model.plan.blocks for equation in block.equations}
    return {
        each.parts[0]: each
        for each in couplings
        if each.leverage and followers.count(each.follow.body) == 1 and each.parts in solved
    }


def contact_force(efforts: Efforts, coupling: Coupling) -> Value:
    """Return the normal force in newtons, which is negative where the cam would have to pull."""
    model, tree = efforts.model, efforts.model.tree
    assert coupling.leverage is not None
    moves = [move.views(tree)[coupling.frame] for move in (coupling.lead, coupling.follow)]
    lead, follow = model.system.reduce(moves)
    (row,) = next(each.rows for each in model.system.equations if each.parts == coupling.parts)
    work = efforts.work(partial(directional, speeds=model.plan.opening(row)))
    turn = tree.graph.variable(0)
    (slope,) = Substitution({turn: lead})(partials([coupling.law(turn)], turn))
    return divide(work, model.assembly.design.metres * coupling.leverage(follow, slope))
