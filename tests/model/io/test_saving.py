"""Saving over a TOML file, or from one, keeps its comments, order and layout."""

import codecs
import json
import os
import random
import re
import tomllib

import pytest

import molen_addon as molen
from molen_addon.api.examples import example_paths
from molen_addon.model.documents import declared_names
from molen_addon.model.io.files import toml_key, toml_pair, toml_value
from molen_addon.model.renaming import remove, rename
from tests.support.linkages import CASES

FILES = [*example_paths().values(), *sorted(CASES.glob("*.toml"))]
TYPED = """\
# A crank and a rocker
units = 'MM'   # as drawn

[joints]
  A = {at=[0,0],ground=true}  # the motor
  B = { at = [ 30.0, 0, 0 ], trace = true }
  # the far side
  C.at = [
    9e1,  # across
    60,   # up
  ]
  D = { at = [1_00, 0], ground = true }

# The moving parts
[links.crank]  # short
joints = ['A', "B"]
length = 30.0  # measured

# The long one
[links."coupler"]
joints = ["B", "C"]

[links.качель]
joints = ["D", "C"]

# What turns it
[drivers]
crank = {
  rpm = "120/2",  # slow
}
# The end
"""


@pytest.fixture
def saved(tmp_path):
    """The bytes of a file after a change to its data."""

    def saved(raw, change):
        (path := tmp_path / "a.toml").write_bytes(raw if type(raw) is bytes else raw.encode())
        change(data := molen.load(path).to_dict())
        (mechanism := molen.Mechanism(**data)).save(path)
        assert json.dumps(molen.load(path).to_dict()) == json.dumps(mechanism.to_dict())
        return path.read_bytes() if type(raw) is bytes else path.read_text("utf-8")

    return saved


def longer(data):
    data["links"]["crank"]["length"] = 35


@pytest.mark.parametrize(
    ("change", "pairs"),
    [
        ("pass", []),
        ("d['links']['crank']['length'] = 35", ["30.0  #", "35  #"]),
        ("d['joints']['C']['at'][1] = 61.5", ["60,", "61.5,"]),
        ("d['joints']['C']['at'].append(2)", ["# up\n", "# up\n    2,\n"]),
        ("d['joints']['B']['at'][1] = 4", ["30.0, 0, 0", "30.0, 4, 0"]),
        (
            "d['joints']['D']['trace'] = False",
            ["ground = true }", "ground = true, trace = false }"],
        ),
        ("d['joints']['C']['trace'] = False", ["  ]\n", "  ]\n  C.trace = false\n"]),
        ("d['units'] = 'in'", ["'MM'", '"in"']),
        ("d['name'] = 'Rocker'", ["drawn\n", 'drawn\nname = "Rocker"\n']),
        ("d['run'] = {'rate': 50}", ["end\n", "end\n\n[run]\nrate = 50\n"]),
        ("d['links']['crank']['mass'] = 2", ["measured\n", "measured\nmass = 2\n"]),
        ("del d['links']['crank']['length']", ["length = 30.0  # measured\n", ""]),
        ("d['drivers']['crank']['start'] = 5", ["slow\n", "slow\n  start = 5,\n"]),
        ("del d['drivers']", ['crank = {\n  rpm = "120/2",  # slow\n}\n', ""]),
        ("rename(d, 'A', 'O')", ["A = {", "O = {", "'A'", '"O"']),
        ("rename(d, 'crank', 'my arm')", ["s.crank]", 's."my arm"]', "crank = {", '"my arm" = {']),
        (
            "rename(d, 'C', 'E'); d['joints']['E']['trace'] = False",
            [
                "C.at",
                "E.at",
                "  ]\n",
                "  ]\n  E.trace = false\n",
                'B", "C',
                'B", "E',
                'D", "C',
                'D", "E',
            ],
        ),
        ("remove(d, 'coupler')", ['[links."coupler"]\njoints = ["B", "C"]\n', ""]),
        (
            "d['joints']['E'] = {'at': [1, 2]}; d['links']['coupler']['joints'].append('E')",
            ["true }\n\n", "true }\n  E = { at = [1, 2] }\n\n", '"B", "C"]', '"B", "C", "E"]'],
        ),
        (
            "d['links']['stay'] = {'joints': ['A', 'D']}",
            ['"D", "C"]\n', '"D", "C"]\n\n[links.stay]\njoints = ["A", "D"]\n'],
        ),
        (
            "d['joints']['A'] = d['joints'].pop('A')",
            [
                *("  A = {at=[0,0],ground=true}  # the motor\n", ""),
                *("true }\n\n", "true }\n  A = { at = [0, 0], ground = true }  # the motor\n\n"),
            ],
        ),
    ],
)
def test_only_what_was_changed_changes(saved, change, pairs):
    wanted = TYPED
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert wanted.count(old) == 1
        wanted = wanted.replace(old, new)
    names = {"rename": rename, "remove": remove}
    assert saved(TYPED, lambda data: exec(change, names | {"d": data})) == wanted


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode().replace(b"motor", "koło 30°".encode("cp1250")),
        lambda text: text.replace("length =", "length\u00a0=").rstrip().encode(),
    ],
    ids=["bom", "cr", "utf16", "utf16-be", "utf16-bare", "stray bytes", "odd spaces"],
)
def test_the_encoding_and_the_line_ends_last(saved, encode):
    assert saved(encode(TYPED), longer) == encode(TYPED.replace("30.0  #", "35  #"))


def test_a_commented_key_that_returns_to_its_default_stays(saved):
    text = TYPED.replace("'MM'", "'in'")
    assert saved(text, lambda data: data.pop("units")) == TYPED.replace("'MM'", '"mm"')


def test_mixed_line_ends_last_if_nothing_changes(saved):
    raw = TYPED.replace("\n", "\r\n", 5).encode()
    assert saved(raw, lambda data: None) == raw


def test_a_new_file_follows_the_loaded_one_and_an_old_file_itself(tmp_path):
    (first := tmp_path / "first.toml").write_text(TYPED, "utf-8")
    mechanism = molen.load(first, {"links.crank.length": 35})
    mechanism.save(second := tmp_path / "second.toml")
    assert second.read_text("utf-8") == TYPED.replace("30.0  #", "35  #")
    second.write_text(text := TYPED.replace("motor", "engine"), "utf-8")
    mechanism.save(second)
    assert second.read_text("utf-8") == text.replace("30.0  #", "35  #")
    molen.Mechanism(**molen.load(first).to_dict()).save(third := tmp_path / "c.toml", like=first)
    assert third.read_text("utf-8") == TYPED == first.read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[drivers]", "[drivers"),
        ("30.0  #", "30,5  #"),
        ("length", "lenght"),
        ("'MM'", "2020-01-02 03:04:05"),
        ("links.к", "links..к"),
        ('joints = ["D", "C"]', "[[links.качель.joints]]"),
    ],
)
def test_a_faulty_file_is_replaced_but_for_its_comments(tmp_path, old, new):
    (path := tmp_path / "a.toml").write_text(TYPED, "utf-8")
    mechanism = molen.load(path)
    path.write_text(TYPED.replace(old, new), "utf-8")
    mechanism.save(path)
    assert molen.load(path).simulate(1, 5)["C.x"] == pytest.approx(mechanism.simulate(1, 5)["C.x"])
    assert comments(TYPED) - {"# measured"} <= comments(path.read_text("utf-8"))


def test_a_path_file_keeps_its_spelling_while_that_finds_it(tmp_path):
    text = (
        TYPED.partition("# What turns")[0]
        + "[targets]\nC = { motion = 'waypoints', file = './a.csv' }\n"
    )
    (path := tmp_path / "a.toml").write_text(text, "utf-8")
    molen.load(path).save(path)
    molen.load(path).save(moved := tmp_path / "below" / "a.toml")
    assert path.read_text("utf-8") == text
    assert moved.read_text("utf-8") == text.replace("'./a.csv'", '"../a.csv"')


def test_a_file_that_molen_wrote_keeps_every_between(tmp_path):
    mechanism = molen.Mechanism(**molen.load("fourbar").to_dict())
    mechanism.save(path := tmp_path / "a.toml")
    before = path.read_text()
    mechanism.set("drivers.crank.rpm", 7).save(path)
    assert "between" in before
    assert path.read_text() == re.sub(r"rpm = \d+", "rpm = 7", before)


def test_every_unchanged_file_is_saved_byte_for_byte(tmp_path):
    for file in FILES:
        molen.load(file).save(path := tmp_path / file.parent.name / file.name)
        molen.load(path).save(path)
        assert path.read_bytes() == file.read_bytes() or "file =" in file.read_text("utf-8"), file


@pytest.mark.filterwarnings("ignore:.*decimal comma")
def test_any_mechanism_is_saved_over_any_other_in_that_files_layout(tmp_path):
    small = [file for file in example_paths().values() if file.stat().st_size < 900]
    for seed in range(int(os.environ.get("MOLEN_FUZZ", 60))):
        chance = random.Random(seed)
        text = typed(tomllib.loads(chance.choice(small).read_text("utf-8")), chance)
        (path := tmp_path / "a.toml").write_text(text, "utf-8")
        (mechanism := molen.load(chance.choice(small))).save(path)
        assert json.dumps(molen.load(path).to_dict()) == json.dumps(mechanism.to_dict()), seed
        after = path.read_text("utf-8")
        assert re.findall(r"ALONE \d+", after) == re.findall(r"ALONE \d+", text), seed


def comments(text):
    return set(re.findall(r"(?m)(?:^|\s)(# .*)", text))


def typed(data, chance):
    """The data in a random mixture of TOML's styles, with a numbered comment wherever one fits."""

    def inline(value, depth=0):
        if not isinstance(value, dict | list) or chance.random() < 0.6:
            return toml_value(value)
        if isinstance(value, dict):
            items, marks = [f"{toml_key(k)} = {inline(v)}" for k, v in value.items()], "{}"
        else:
            items, marks = list(map(inline, value)), "[]"
        gaps = ("", " ", "\n  ", "  # NOTE\n  ")
        last = chance.choice(["", ",", ",\n", "\n"]) if items else ""
        return marks[0] + ",".join(chance.choice(gaps) + each for each in items) + last + marks[1]

    def dotted(name, value):
        if isinstance(value, dict) and value and chance.random() < 0.3:
            return [line for k, v in value.items() for line in dotted(f"{name}.{toml_key(k)}", v)]
        return [f"{name} = {inline(value)}  # NOTE"]

    def block(name, table, heading, nested):
        lines, later = ["", "# ALONE", heading], []
        for key, value in table.items():
            inner = f"{name}.{toml_key(key)}"
            if nested and isinstance(value, dict):
                later += block(inner, value, f"[{inner}]  # NOTE", chance.random() < 0.5)
            elif nested and isinstance(value, list) and isinstance(value[0], dict):
                later += (line for each in value for line in block(inner, each, f"[[{inner}]]", 0))
            else:
                lines += ["# ALONE"] * (chance.random() < 0.2) + dotted(toml_key(key), value)
        return (lines if len(lines) > 3 or not later or heading[1] == "[" else []) + later

    lines = [toml_pair(k, v) for k, v in data.items() if not isinstance(v, dict)]
    for title, table in data.items():
        if isinstance(table, dict):
            lines += block(title, table, f"[{title}]", chance.random() < 0.5)
    numbers = iter(range(10**6))
    return re.sub("NOTE|ALONE", lambda m: f"{m[0]} {next(numbers)}.", "\n".join(lines) + "\n")


def places(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        yield from places(value) if isinstance(value, dict | list) else ()


def edit(data, chance):
    """Make a random edit, and return whether it can have removed anything."""
    name, title = chance.choice(list(declared_names(data).items()))
    holder, key = chance.choice(list(places(data)))
    way = chance.choice(
        ["rename", "number", "number", "key", "shape", "remove", "drop", "repeat", "move"]
    )
    if way == "rename":
        rename(data, name, chance.choice(["é", "my ", "x"]) + name)
    elif way == "number" and type(holder[key]) in (int, float) and holder[key] > 3:
        holder[key] += 1
    elif way == "key":
        data[title][name] |= {"trace": False} if title == "joints" else {"color": "#123456"}
        data["description"] = "New"
    elif way == "shape":
        shapes = list(data.get("shapes", {}).items())
        new = f"ball{chance.randrange(999)}", {"kind": "ball", "at": [1, 2], "diameter": 3}
        shapes.insert(chance.randint(0, len(shapes)), new)
        data["shapes"] = dict(shapes)
    elif way == "remove":
        remove(data, name)
    elif way == "drop":
        del holder[key]
    elif way == "repeat" and isinstance(holder, list):
        holder.insert(chance.randint(0, len(holder)), holder[key])
    elif way == "move":
        data[title][name] = data[title].pop(name)
    return way in ("remove", "drop", "move")


@pytest.mark.filterwarnings("ignore:.*decimal comma")
@pytest.mark.parametrize("file", example_paths().values(), ids=lambda path: path.stem)
def test_random_edits_are_saved_exactly_and_keep_the_comments(file, tmp_path):
    path, done = tmp_path / "a.toml", 0
    original = tomllib.loads(file.read_text("utf-8"))
    for seed in range(int(os.environ.get("MOLEN_FUZZ", 8))):
        chance = random.Random(f"{file.stem} {seed}")
        path.write_text(text := typed(original, chance), "utf-8")
        data, removed = molen.load(path).to_dict(), False
        for _ in range(chance.choice([1, 3, 8])):
            trial = json.loads(json.dumps(data))
            try:
                removes = edit(trial, chance)
                molen.Mechanism(**trial).save(tmp_path / "valid.json")
            except molen.InputError:
                continue
            data, removed = molen.Mechanism(**trial).to_dict(), removed or removes
        molen.Mechanism(**data).save(path)
        after = path.read_text("utf-8")
        assert json.dumps(molen.load(path).to_dict()) == json.dumps(data), seed
        assert "format = " not in after and not after.startswith("# NOTE"), seed  # not anew
        kept = r"ALONE \d+\." if removed else r"(?:NOTE|ALONE) \d+\."
        assert re.findall(kept, after) == re.findall(kept, text), seed
        done += after != text
    assert done
