"""Analysis: the questions that are asked of a solved mechanism.

In: a design, or its trajectory and poses. Out: plain data and text. Start at `report`, which
gathers what `molen check` says, and which `explanation` puts in words.

- `mobility_criteria`, `metrics`, `collisions`: the report's findings.
- `trails`, `envelope`: the paths and plots that the viewport shows.
- `seamless_loop`, `symmetry`: the shortest animation that loops.
- `ratios/` searches for tooth counts, and `sweep/` measures many designs.
"""
