"""Text as people type it: what is forgiven, and what is a fault with its line and its mend."""

import unicodedata

import pytest

import molen_addon as molen
from tests.support.linkages import CASES, case

FOURBAR = (CASES / "fourbar.toml").read_text()
PAIR = """{
  "gears": {
    "a": {"teeth": 36, "at": [30, 0]},
    "b": {"teeth": 12, "meshes": "a", "herringbone": false}
  }
}"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "my file.txt").write_bytes(
            text if type(text) is bytes else text.encode()
        )
        return molen.load(path).to_dict()

    return read


def faults(read, text):
    with pytest.raises(molen.InputError) as caught:
        read(text)
    return [line.partition("my file.txt: ")[2] for line in str(caught.value).split("\n")]


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (FOURBAR, "[30, 0]", "[30,0]"),
        (FOURBAR, "[30, 0] }", "[30, 0], }"),
        (FOURBAR, "{ at = [30, 0] }", '{\n  at = [30, 0],  # "the pin" {\n}'),
        (FOURBAR, "length = 30", "length\u00a0=\u200b30"),
        (FOURBAR, "[links]", "\ufeff[links]"),
        (FOURBAR, "rate = 1000\n", "rate = 1000\n\x1a"),
        (FOURBAR, "{ at = [30, 0] }", "{ at =  # the pin\n  [30, 0] }"),
        (PAIR, "36", "36.0"),
        (PAIR, "[30, 0]}", "[30, 0,],}"),
        (PAIR, "{\n", '// a "pair"\n{ /* of\n gears */'),
    ],
    ids=range(10),
)
def test_what_can_mean_only_one_thing_is_forgiven(read, text, old, new):
    assert read(changed(text, old, new)) == read(text)


@pytest.mark.parametrize("name", ["連結", "тяга", "Stößel", "ذراع", "छड़"])
def test_a_name_in_any_script_needs_no_quotes(read, name):
    assert list(read(FOURBAR.replace("coupler", name))["links"]) == ["crank", name, "rocker"]
    assert read(f"[gears.{name}]\nteeth = 20") == {"gears": {name: {"teeth": 20}}}


def test_text_in_quotes_and_comments_is_never_mended(read):
    prose = "a = 1,5, [1,5, 2] {x: True,} // (1, 2)\u00a0# [[[[[[[[[[[[[[[[[[[[[[[[[["
    text = f'name = "{prose}"  # {prose}\n[gears]\n歯車 = {{ teeth = 20, }}'
    assert read(text)["name"] == prose


def test_a_western_comment_does_not_garble_names_in_utf8(read):
    text = '[gears]\n"Größe" = { teeth = 20 }  # '.encode() + "30° für Jürgen".encode("cp1252")
    assert list(read(text)["gears"]) == ["Größe"]


@pytest.mark.parametrize(
    ("name", "page"),
    [("Größe", "cp1252"), ("koło", "cp1250"), ("вал", "cp1251"), ("歯車", "shift_jis")],
)
def test_a_code_page_is_refused_in_a_name_but_not_in_a_comment(read, name, page):
    assert read(f"# {name}\n{FOURBAR}".encode(page)) == case("fourbar").to_dict()
    assert read(f"/* {name} */ {PAIR}".encode(page)) == read(PAIR)
    for text, line in (
        (FOURBAR.replace("coupler", f'"{name}"'), 11),
        (FOURBAR.replace("coupler", f'"#1 {name}"'), 11),
        (FOURBAR.replace("coupler", name), 11),
        (f"description = '''\n{name}'''\n{FOURBAR}", 2),
        (PAIR.replace('"b"', f'"{name}"'), 4),
    ):
        (fault,) = faults(read, text.encode(page))
        assert fault.startswith(f"line {line}: ")
        assert fault.endswith("save the file as UTF-8")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", ["[0,0, 90,90]", "[0, 0,90, 90]", "[ 0 ,0,\t90,90, ]"])
@pytest.mark.parametrize("comma", ["", ","], ids=["TOML 1.0", "TOML 1.1"])
def test_valid_toml_is_read_whatever_its_spacing(read, values, comma):
    keys = f'motion = "keys", times = [0, 1, 2, 3], values = {values}{comma}'
    assert read(changed(FOURBAR, "rpm = 60", keys))["drivers"]["crank"]["values"] == [0, 0, 90, 90]


def test_three_numbers_that_are_spaced_as_two_are_read_with_a_warning(read):
    with pytest.warns(molen.MolenWarning, match=r"line 6: .*\[30, 5, 1\].*write \[30.5, 1\]"):
        assert read(changed(FOURBAR, "[30, 0]", "[30,5, 1]"))["joints"]["B"]["at"] == [30, 5, 1]


def test_toml_1_1_is_read_and_its_faults_get_their_own_lines(read):
    text = 'name = "\\x41"\n[gears]\na = {\n  teeth = 20,  # {\n  at = [1, 2],\n}\n'
    assert read(text) == {"name": "A", "gears": {"a": {"teeth": 20, "at": [1, 2]}}}
    for more, expected in {
        "b = { teeth = 9 } }\n": "line 7: `b = { teeth = 9 } }` is not valid TOML",
        "# a = 1\na = { teeth = 9 }  # a = 2\n[run]\n": "line 8: `a` is given twice",
        "[gears.a]\nteeth = 9\n[run]\n": "line 7: `a` is given twice",
        'b = { teeth = 9, "teeth" = 8 }': 'line 7: `"teeth"` is given twice',
    }.items():
        (fault,) = faults(read, text + more)
        assert fault.startswith(expected)


@pytest.mark.parametrize(
    ("old", "new", "line", "mend"),
    [
        ("= 30", "= 30,5", 10, "write 30.5"),
        ("rate = 1000", "rate = 999,5", 19, "write 999.5"),
        ("= 30", "= 1,030.5", 10, "write 1030.5"),
        ("= 30", "= 1.030,5", 10, "write 1030.5"),
        ("[30, 0]", "[30,5; 0]", 6, "[30.5, 0]"),
        ("[30, 0]", "[30 0]", 6, "write 30, 0"),
        ("[30, 0]", "(30, 0)", 6, "square brackets: [30, 0]"),
        ("[90, 60]", "[90, \u221260]", 7, "write -60"),
        ("= 30", "= .5", 10, "write 0.5"),
        ("= 30", "= 30 mm", 10, "takes no unit"),
        ("= 30", "= NaN", 10, "not a finite number"),
        ("true", "True", 4, "is spelt true"),
        ('"A"', "A", 10, '`"A"`'),
        ('"A"', "\u201cA\u201d", 10, '`"A"`'),
        ("rpm = 60", "rpm = 1/60", 15, '`"1/60"`'),
        ("length = 30", "length: 30", 10, "length ="),
        ("], length", "] length", 10, "needs a comma before it"),
        ("coupler", "my rod", 11, '"my rod"'),
        ("coupler", "crank", 11, "`crank` is given twice"),
        ("= 30", "= 30, length = 31", 10, "`length` is given twice"),
        ("[drivers]", "[links]", 14, "given twice"),
        ("[30, 0] }", "[30, 0]", 6, "a { is left open"),
        ("[links]", "[links", 9, "a [ is left open"),
        ('"A"', '"A', 10, "a quote is left open"),
        ("[joints]", 'name = "C:\\Users"\n[joints]', 3, "for a backslash"),
    ],
)
def test_a_slip_gets_its_line_and_its_mend_and_no_other_fault(read, old, new, line, mend):
    (fault,) = faults(read, changed(FOURBAR, old, new))
    assert fault.startswith(f"line {line}: ")
    assert mend in fault


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("36", "36,5", "line 3: `36,5` has a decimal comma; write 36.5"),
        ("false", "False", "line 4: `False` is spelt false"),
        ("12,", '12, "teeth": 13,', "gears.b.teeth: this is given twice; remove or rename one"),
        ("36", "NaN", "gears.a.teeth: expected a finite number, not nan; give one"),
        ("36", '"36"', "gears.a.teeth: expected a number, not '36'; write 36, with no quotes"),
    ],
)
def test_slips_in_json(read, old, new, expected):
    assert faults(read, changed(PAIR, old, new))[0].startswith(expected)


def test_faults_of_spelling_keys_and_names_come_together(read):
    text = changed(
        FOURBAR,
        *("C = { at = [90, 60] }", "C = { at = [90, 60] }\nA = { at = [1, 1] }"),
        *("B = { at = [30, 0] }", "B = { trace = 1 }"),
        *("= 30", "= 30,5", "length = 90", "lenght = 90", '["D", "C"]', '["D", "c"]'),
        *("= 70", "= nan", "crank = { rpm = 60", "crnk = { period = 1, rpn = 60"),
    )
    assert [fault.partition(": ")[0] for fault in faults(read, text)] == [
        *("line 8", "line 11", "joints.B.trace", "joints.B.at", "links.coupler.lenght"),
        *("links.rocker.length", "drivers.crnk.period", "drivers.crnk.rpn"),
        *("links.rocker.joints", "drivers.crnk"),
    ]


@pytest.mark.parametrize(
    ("old", "new"), [("[links]", "[link]"), ("at = [30", "att = [30"), ('["A", "B"]', "3")]
)
def test_a_fault_brings_no_false_ones_in_its_train(read, old, new):
    assert len(faults(read, changed(FOURBAR, old, new))) == 1


def test_a_loose_joint_is_found_beside_a_bad_driver(read):
    text = changed(FOURBAR, "[links]", "E = { at = [1, 1] }\n[links]", "rpm", "rpn")
    assert [f.partition(": ")[0] for f in faults(read, text)] == ["drivers.crank.rpn", "joints.E"]


def test_names_that_only_look_alike_are_told_apart(read):
    split = unicodedata.normalize("NFD", "é")
    (fault,) = faults(read, f'[gears]\n"é" = {{ teeth = 9 }}\n[drivers]\n"{split}" = {{ rpm = 1 }}')
    assert fault.endswith("but is 'e\\u0301' and not '\\xe9'")


def test_a_files_text_cannot_steer_the_terminal(read):
    (fault,) = faults(read, '"\\u001b[2J\\n" = 1')
    assert fault.startswith("\\x1b[2J\\n: unknown key")
