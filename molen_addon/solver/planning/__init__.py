"""Compiles an assembled mechanism into a plan that solves its loop equations at any inputs.

In goes an `Assembly`. Out comes a `CompiledModel`, whose `plan` gives every joint coordinate with
its velocity and acceleration. This is where loops are closed during the motion; the sketch's loops
are first closed in `assembly/loop_closure`. Start at `compiled_model`.

    compiled_model  collects the equations, and checks the drivers against the degrees of freedom
    blocks          orders the equations into small blocks (block-triangular decomposition)
    block_solution  solves one block: in closed form, or by Newton's method
    plan            chains the blocks into tapes, and iterates them to convergence

A plan needs a guess and an assembly mode for each block. `continuation` supplies those.
"""
