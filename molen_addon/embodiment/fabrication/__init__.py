"""Turns a mechanism into a kit of parts for a working model.

A `PoseSampler`, the stock's thickness and a clearance go in. A `Kit` comes out: outlines to cut,
solids to print and pins to buy, in mm. Start at `kit.build_kit`. `pinning` sizes the pins and
holes, and `laminate` assigns the layers of stock.
"""
