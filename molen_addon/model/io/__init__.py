"""Reads and writes users' files: mechanisms, waypoints and tables of designs.

In: bytes or text. Out: plain data, or an `InputError` that names the line or row. Start at
`syntax.parse`, which reads TOML and JSON, with `source` and `typo_hints` to explain mistakes.
`toml_update` and `toml_text` save into a file and keep its comments. `waypoint_files` and
`design_tables` read CSV, through `spreadsheets` and `margins`.
"""
