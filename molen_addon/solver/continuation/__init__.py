"""Follows one branch of a mechanism's solutions as its inputs move: numerical continuation.

The loop equations f(u, x) = 0 have several solutions x for the same inputs u, such as a four-bar's
open and crossed assembly modes. A real mechanism stays on one continuous branch of them.

In go a `Plan`, which solves the equations from a guess, and a `Path` of the inputs. Out comes a
`Branch`: a table of solved poses (knots) that gives the right guess anywhere on the path, so that
samples can then be solved independently and in any order. Start at `predictor_corrector`.

    predictor_corrector  takes the steps along a branch, and crosses change points
    start_point          finds the first knot, and chooses a branch if the start is singular
    stencil              solves poses that rest on a change point
    branch               stores the knots, interpolates them, and detects a cycle
    branch_builder       sets up the branches of a compiled model
    stops                finds where a branch ends: at a jam or a joint limit
    periods              works out in exact fractions when coordinates repeat
"""
