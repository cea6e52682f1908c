"""The model: what the user declared, as frozen dataclasses, with no geometry or solving.

In: the plain data of a mechanism file, which `io/` reads. Out: a validated `Design`, or an
`InputError` that lists every fault. Start at `design`, then `validation.read_design`.

- `parts/` declares each kind of part, using the key machinery in `keys` and `values`.
- `documents`, `overrides`, `renaming`, `units` and `unused` work on data that is being edited.
- `errors`, `limits` and `cancellation` serve every layer.
"""
