"""Finds the tooth counts of a compound gear train for a wanted ratio.

In: a ratio, and the `rules.Rules` that say which gears may be used. Out: trains, as pairs of pinion
and wheel teeth. Start at `search.best_trains`; `layout` turns a train into a mechanism.
"""
