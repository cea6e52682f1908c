"""Draws the sidebar's Molen tab and Molen's menus. Panels only lay out; they change no mechanism.

They read the mechanism's stored record and its status from `scene`. A button calls one of the
`operators`. An edited field goes through `scene/ui/fields` to `scene.live.edit`, which stores the
changed document and solves it again.

Start at `base`, and at `fields`, which makes the fields for any table from its declared keys.
"""
