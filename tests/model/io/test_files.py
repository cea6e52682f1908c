"""Mechanism files: nothing is lost on the way round, and every fault is named."""

import codecs
import json
import tomllib

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.examples import example_paths
from tests.support.linkages import CASES, case

FOURBAR = (CASES / "fourbar.toml").read_text()
FILES = [*example_paths().values(), *sorted(CASES.glob("*.toml"))]


def without_between(data):
    for joint in data.get("joints", {}).values():
        joint.pop("between", None)
    return data


@pytest.mark.parametrize("suffix", [".json", ".toml"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_load_and_save_lose_nothing(path, suffix, tmp_path):
    first, second = tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
    original = molen.load(path)
    original.save(first)
    molen.load(first).save(second)
    assert first.read_bytes() == second.read_bytes()
    # As text, so that the order of the entries counts too.
    again = without_between(molen.load(first).to_dict())
    assert json.dumps(again) == json.dumps(without_between(original.to_dict()))


@pytest.mark.parametrize("suffix", [".json", ".toml"])
def test_awkward_names_and_numbers_survive(suffix, tmp_path):
    name = 'é "quoted" \\ = [x] 歯車 \t\n\x7f 🙂'
    mechanism = molen.Mechanism(name).gear(name, teeth=20.0, module=0.1 + 0.2, at=[1e-7, -1e11])
    mechanism.driver(name, rpm="1/60").save(path := tmp_path / f"with space{suffix}")
    assert molen.load(path).to_dict() == mechanism.to_dict()
    data = (json if suffix == ".json" else tomllib).loads(path.read_text("utf-8"))
    assert (data["format"], data["drivers"][name]) == (1, {"rpm": "1/60"})
    assert data["gears"][name]["module"] == 0.1 + 0.2


def test_saving_spells_out_between(tmp_path):
    case("fourbar").save(path := tmp_path / "saved.json")
    joints = json.loads(path.read_text())["joints"]
    assert (joints["A"]["between"], joints["C"]["between"]) == (
        ["ground", "crank"],
        ["coupler", "rocker"],
    )


def test_between_sets_the_sign():
    flipped = case("fourbar").set("joints.C.between", ["rocker", "coupler"]).simulate()
    assert flipped["C.angle"] == pytest.approx(-case("fourbar").simulate()["C.angle"])


@pytest.mark.parametrize(
    "raw",
    [
        codecs.BOM_UTF8 + FOURBAR.encode(),
        FOURBAR.replace("\n", "\r\n").encode(),
        FOURBAR.replace("\n", "\r").encode(),
        FOURBAR.encode("utf-16"),
        FOURBAR.encode("utf-16-le"),
        FOURBAR.encode("utf-32"),
        f"# 30° für Jürgen\n{FOURBAR}".encode("cp1252"),
        f'units = "MM"\n{FOURBAR}'.encode(),
    ],
    ids=["bom", "crlf", "cr", "utf16", "utf16-bare", "utf32", "cp1252", "capitals"],
)
def test_files_as_people_save_them(raw, tmp_path):
    (path := tmp_path / "saved.toml").write_bytes(raw)
    assert molen.load(path).to_dict() == case("fourbar").to_dict()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("length = 30", "lenght = 30", "links.crank.lenght: unknown key; did you mean 'length'?"),
        ("[links]", "[link]", "link: unknown key; did you mean 'links'?"),
        ("[links]", "[chains]", "a chain is a [belts] entry"),
        (
            '["A", "B"]',
            '["A", "b"]',
            "links.crank.joints: there is no joint 'b'; did you mean 'B'?",
        ),
        ('["A", "B"]', '["A", "A"]', "links.crank.joints: 'A' is listed twice"),
        ('["A", "B"]', '["A", "rocker"]', "'rocker' is a link, and a joint is needed"),
        ('["A", "B"]', '["A", "B", "C"]', "three joints take `lengths`"),
        ("length = 30", "length = -30", "links.crank.length: expected a number above 0, not -30"),
        ("length = 30", "length = nan", "links.crank.length: expected a finite number"),
        ("length = 30", "length = 1e300", "links.crank.length: expected a number of at most"),
        ("length = 30", "length = true", "links.crank.length: expected a number, not True"),
        ("length = 30", 'length = "30 mm"', "links.crank.length: expected a number, not '30 mm'"),
        ("length = 30", "length = 30,5", "line 10: `30,5` has a decimal comma; write 30.5"),
        ("at = [30, 0]", "at = [30]", "joints.B.at: expected [x, y] or [x, y, z]"),
        ("at = [30, 0]", "", "joints.B.at: this key is missing"),
        ("at = [30, 0]", "at = [0, 0]", "'A' and 'B' are drawn at one point"),
        ("at = [30, 0]", "at = [30, 0], axis = [0, 0]", "joints.B.axis: expected a direction"),
        ("at = [30, 0]", "at = [30, 0], limits = [5, 1]", "joints.B.limits: expected [min, max]"),
        (
            "at = [30, 0]",
            'at = [30, 0], between = ["crank", "rocker"]',
            "'rocker' does not hold it",
        ),
        (
            "at = [30, 0]",
            'at = [30, 0], slides = { on = "crank", along = [1, 0] }',
            "which holds it",
        ),
        (
            "at = [30, 0]",
            'at = [30, 0], slides = { along = ["A", "C"] }',
            "not a joint of 'ground'",
        ),
        ("[links]", "E = { at = [1, 1] }\n[links]", "joints.E: nothing holds this joint"),
        ("[links]", "ground = { at = [1, 1] }\n[links]", "the name 'ground' is reserved"),
        ("[links]", '"a.b" = { at = [1, 1] }\n[links]', "a name is any text without a dot"),
        (
            "[links]",
            '[links]\nB = { joints = ["A"] }',
            "links.B: the name 'B' is taken by joints.B",
        ),
        ("crank = { rpm", "crnk = { rpm", "drivers.crnk: there is no joint, link, gear, pulley,"),
        ("rpm = 60", 'rpm = "1/0"', "drivers.crank.rpm: expected a number or a fraction"),
        ("rpm = 60", "rpm = 60, speed = 1", "give `rpm` or `speed`, not both"),
        (
            "rpm = 60",
            'motion = "sin"',
            "drivers.crank.motion: 'sin' is not known; did you mean 'sine'?",
        ),
        (
            "rpm = 60",
            "amplitude = 5, period = 1",
            "drivers.crank.amplitude: this key needs `motion",
        ),
        ("rate = 1000", "rate = 0", "run.rate: expected a number above 0"),
        ("[joints]", "format = 2\n[joints]", "update Molen"),
    ],
)
def test_a_fault_names_the_file_the_part_and_the_key(old, new, message, tmp_path):
    assert old in FOURBAR
    (path := tmp_path / "bad.toml").write_text(FOURBAR.replace(old, new, 1))
    with pytest.raises(molen.InputError) as caught:
        molen.load(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "has no parts"),
        (b'{"name": "a", "name": "b"}', "given twice"),
        (b'{"name": "\\ud800"}', "valid Unicode"),
        (b'{"joints": [1]}', "expected a table"),
        (b'{\n"name": }', "line 2"),
        (b"a = " + b"[" * 100_000, "nested too deeply"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
    ids=range(7),
)
def test_what_is_no_mechanism_at_all(raw, message, tmp_path):
    (path := tmp_path / "bad.json").write_bytes(raw)
    with pytest.raises(molen.InputError, match=message):
        molen.load(path)


def test_faults_are_reported_together(tmp_path):
    (path := tmp_path / "bad.toml").write_text(FOURBAR.replace("length", "size"))
    with pytest.raises(molen.InputError) as caught:
        molen.load(path)
    assert caught.value.parts == ("crank", "coupler", "rocker")


def test_mangled_values_raise_only_molens_errors():
    """Each value of some files in turn is swapped for something unfit."""
    random = np.random.default_rng(0)
    unfit = [0, -1, 1e12, 1e-12, "", "ground", "A", True, [], [0, 0], [[1]], {}, {"a": 1}, None]

    def paths(data, above=""):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield f"{above}{key}"
            yield from paths(value, f"{above}{key}.") if isinstance(value, dict | list) else ()

    outcomes = set()
    for name in ("geared_fourbar", "whitworth", "belts", "rssr", "ik_orbit"):
        for path in paths(case(name).to_dict()):
            try:
                value = unfit[random.integers(len(unfit))]
                result = case(name).set(path, value).simulate(0.05, 100)
                assert all(np.isfinite(column).all() for column in result.values()), (path, value)
                outcomes.add(None)
            except molen.MolenError as error:
                outcomes.add(type(error))
    assert outcomes == {None, molen.InputError, molen.MechanismError}
