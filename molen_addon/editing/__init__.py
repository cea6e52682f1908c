"""The changes that the sidebar and the viewport tools make to a mechanism, without Blender.

Most functions change a *document* in place: the mechanism's declaration as plain dicts and lists,
which may be unfinished or invalid. `operators` call them, and `scene.live.edit` stores the result
and solves it again. Start at `defaults.assign`, which sets one key.

    defaults, motion_defaults       starting values for new keys, drivers and targets
    documents                       new names, and rounded numbers
    linkage, strokes, wheels, cams  adding joints and parts
    dragging, waypoints             moving joints and targets
    motors                          keeps a growing mechanism driven
    retiming, units                 changing the speed or the units of the whole mechanism
    key_fitting                     turns sampled animation into a keyed motion
    drafts                          solves as much as can be shown of an unfinished document
"""
