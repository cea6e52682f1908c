"""Past each stated limit a file is refused, in little memory; and no mangled file gets through."""

import json
import os
import random
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.examples import example_paths
from molen_addon.model.io.syntax import parse_mended
from tests.support.linkages import CASES

GEAR = "[gears]\na = { teeth = 20 }\n"
TOO_MUCH = {
    "larger than 4 MB": "#" * (4 << 20) + "\n",
    "more than 500,000 values": f"a = [{'1,' * 600_000}]",
    "brackets are nested too deeply": "a = " + "[" * 100_000,
    "keys are nested too deeply": "a." * 200_000 + "a = 1",
    "the most is 5,000": "[gears]\n" + "".join(f"g{n} = {{}}\n" for n in range(5001)),
    "there are 100,000 entries": "[gears]\n"
    + "".join(f"g{n} = {{ teeth = 9, }}\n" for n in range(100_000)),
    "a list has over 100,000 items": f"a = {{ b = [{'1,' * 400_000}], }}",
    "there are 5,100 joints, parts and copies": "[gears]\n"
    + "".join(f"g{n} = {{ teeth = 9, copies = 100 }}\n" for n in range(51)),
    "210,000 teeth in all": "[gears]\na = { teeth = 10000, copies = 21 }",
    "at most 10000": "[gears]\na = { teeth = 1000000000 }",
    "at most 200 letters": f"[gears]\n{'a' * 201} = {{ teeth = 9 }}",
    "at most 10,000 letters": f"name = '{'a' * 10_001}'\n{GEAR}",
    "100,001 items": json.dumps({"links": {"a": {"joints": [0] * 100_001}}}),
    "thousands of digits": f"format = {'9' * 5000}",
    "not a number of thousands of digits": f"format = 0x{'9' * 5000}\n{GEAR}",
    "over 100,000,000 samples": f"{GEAR}[drivers]\na = {{ rpm = 1 }}\n[run]\nduration = 1e9",
}
CAPPED = """
import resource, sys
from molen_addon.cli import main
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + (100 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for file in sys.argv[1:]:
    print(main(["run", file, "-o", file + ".csv"]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_each_limit_is_refused_within_100_mb(tmp_path):
    files = [tmp_path / f"{number}.toml" for number in range(len(TOO_MUCH))]
    for file, text in zip(files, TOO_MUCH.values(), strict=True):
        file.write_text(text)
    done = subprocess.run([sys.executable, "-c", CAPPED, *files], capture_output=True, text=True)
    assert done.stdout.split() == ["2"] * len(files), done.stderr[-2000:]
    for line, message in zip(done.stderr.splitlines(), TOO_MUCH, strict=True):
        assert message in line
        assert len(line) < 500
    assert sorted(tmp_path.iterdir()) == sorted(files)


def test_a_path_has_a_limit_too(tmp_path):
    (path := tmp_path / "long.csv").write_text("x,y\n" + "1,2\n" * 100_001)
    with pytest.raises(molen.InputError, match="more than 100,000 rows"):
        molen.load_path(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no named pipes in folders")
def test_a_path_that_would_never_end_is_not_opened(tmp_path):
    os.mkfifo(pipe := tmp_path / "path.csv")
    with pytest.raises(molen.InputError, match="not a plain file"):
        molen.load_path(pipe)


def test_very_many_faults_are_cut_short():
    gears = {f"g{n}": {"teeth": 9, "meshes": f"h{n}"} for n in range(60)}
    with pytest.raises(molen.InputError) as caught:
        molen.Mechanism(gears=gears).check()
    *lines, last = str(caught.value).split("\n")
    assert (len(lines), last) == (50, "and more faults; mend these first")


SPLINTERS = [
    *"[]{}()=,.:;\"'#\\/-+ \t\n\r\0é歯\u2212\u201c\ufeff\x1b",
    *('"""', "'''", "/*", "//", "nan", "inf", "1e999", "0", "-1", "1,5", "1/0", "True", "null"),
    *("2020-01-01", "07:30", "0x1f", "1_0", "ground", "format", "copies", "motion", "[[a]]", "{}"),
]


def mangled(text, seed):
    """Splinters put in, and stretches cut, repeated or swapped; sometimes bytes too."""
    chance = random.Random(seed)
    words = re.findall(r"\w+|\W", text)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, other = chance.randrange(len(words)), chance.randrange(len(words))
        new = chance.choice(
            [[], [chance.choice(SPLINTERS)], words[other : other + 9], [words[other]]]
        )
        words[at : at + chance.choice([0, 1, 1, 3])] = new
    raw = bytearray("".join(words).encode(chance.choice(["utf-8"] * 8 + ["utf-16", "utf-32"])))
    if chance.random() < 0.1:
        raw[chance.randrange(len(raw))] = chance.randrange(256)
    return raw


def outcomes(texts, count, path, read):
    found = set()
    for seed in range(int(os.environ.get("MOLEN_FUZZ", count))):
        path.write_bytes(mangled(texts[seed % len(texts)], seed))
        try:
            read(path)
            found.add("read")
        except molen.InputError as error:
            assert not re.search("[\0-\t\v-\x1f]", str(error))
            found.add("refused")
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return found


def test_a_mangled_mechanism_is_refused_or_else_read_whole(tmp_path):
    texts = [path.read_text("utf-8") for path in (*example_paths().values(), *CASES.glob("*.toml"))]
    texts = sorted(text for text in texts if len(text) < 1500)
    texts += [json.dumps(tomllib.loads(text), indent=1) for text in texts]

    def read(path):
        mechanism = molen.load(path)
        assert molen.Mechanism(**mechanism.to_dict()).to_dict() == mechanism.to_dict()

    assert outcomes(texts, 600, tmp_path / "mangled.toml", read) == {"read", "refused"}


def test_mending_never_changes_what_a_valid_file_says():
    """A stray space that only Molen forgives sends each file through every mend."""
    for path in (*example_paths().values(), *CASES.glob("*.toml")):
        data = tomllib.loads(text := path.read_text("utf-8"))
        for valid in (text, re.sub("(?m)^", "  ", text), json.dumps(data, indent=1)):
            assert parse_mended(f"{valid}\n\u00a0") == (data, []), path


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_a_mangled_path_is_refused_or_else_finite(suffix, tmp_path):
    points = [{"at": [1.5, -2, 3], "seconds": "1/3"}, {"at": [1000, 0.25]}, {"at": [0, 7]}]
    molen.save_path(path := tmp_path / f"path{suffix}", points)
    texts = [path.read_text(), "title\nX (mm);Y (in);time\n1,5;2;0\n3;4,25;1\n", "1 2\n3 4\n5 6\n"]

    def read(path):
        assert np.isfinite([each for p in molen.load_path(path) for each in p["at"]]).all()

    assert outcomes(texts, 600, path, read) == {"read", "refused"}


def test_what_is_absurdly_large_is_not_cut(tmp_path):
    with pytest.raises(molen.InputError, match="the most to cut is 100 m; check its `units`"):
        molen.cut(molen.load("jansen").set("units", "m"), tmp_path / "leg.dxf")
