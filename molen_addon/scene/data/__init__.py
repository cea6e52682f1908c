"""What Molen stores in a .blend, and the settings that it reads from Blender.

A mechanism's declaration goes in as a `Record`, which is kept as JSON on its root object, and comes
out again for every edit. Start at `storage`. `paths` and `waypoint_copies` keep a record usable
when files move. `settings`, `timing` and `preferences` give a build its other inputs. The rest are
small services for the later packages, such as redrawing the sidebar and silencing Blender's output.
"""
