"""Prescribed motions: how drivers and targets move, as functions of time.

In: an entry of [drivers] or [targets]. Out: a `Law` (an angle or a travel) or a `TargetCurve` (a
point), with exact first and second derivatives. Start at `drivers/base.py` or `targets/base.py`. A
new motion is one module, listed in its folder's `__init__`.
"""
