"""The entries of a mechanism file: one frozen dataclass for each kind of part.

Each field declares a key, with its type, default and tooltip. Reading, saving and the sidebar's
fields all follow from that. Start at `linkage` for joints and links, or `wheels` for gears.
"""
