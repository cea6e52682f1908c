"""Automatic differentiation: formulas are traced to graphs, differentiated, and compiled to tapes.

In goes ordinary Python arithmetic on `Expr` values. Out comes a `Tape`, a flat list of instructions
that a `Backend` evaluates for many samples at once. Nothing here knows about mechanisms. Start at
`expr`.

    expr       the expression graph, which records arithmetic and folds constants
    calculus   forward-mode derivatives, substitution and linear forms
    algebra    vectors, rotations and small linear solves over traced values
    tape       compiles a graph to register instructions
    backends   runs a tape in NumPy, or in C (`native/`)
    collector  pauses Python's garbage collector while a graph grows

Two terms are used throughout the solver. A *jet* is a value with its first and second derivatives.
A *mask* is a set of variables, stored as an int with one bit for each.
"""
