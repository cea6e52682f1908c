"""What the operators and panels are built on: sidebar fields, viewport picking and the overlay.

The user's typing, clicks and drags go in. Edits of the declaration (through `scene.live`), points
in a mechanism's coordinates and drawings over the viewport come out. Start at `fields`, whose
properties read and write the declaration, with one `widgets` type for each kind of value.
`places`, `cursor` and `sketching` find the point that the user means, `drag_preview` poses the
parts while a target is dragged, and `overlay` draws trails, handles and faults.
"""
