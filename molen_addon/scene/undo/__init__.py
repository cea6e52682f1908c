"""The tools that keep Blender's own undo correct when a build arrives after its edit's undo step.

Blender assumes that nothing has changed since its active undo step, and a late build breaks that.
`steps` reads the undo stack and adds a late change to the newest step. `marks` makes undo reload
all the data that a build has touched. `updates` makes it evaluate that data again.

Start at `live.history`, which decides when each of them is used.
"""
