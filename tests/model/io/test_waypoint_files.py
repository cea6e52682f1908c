import json
import warnings

import numpy as np
import pytest

from molen_addon.model.errors import InputError, MolenWarning
from molen_addon.model.io.waypoint_files import read_path, write_path
from tests.support.linkages import arm

pytestmark = pytest.mark.filterwarnings("error")

POINTS = [{"at": [1250.5, -30], "seconds": 1}, {"at": [100, 45.25], "seconds": 0.5}]
CLEAN = "x,y,seconds\n1250.5,-30,1\n100,45.25,0.5\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, name="path.csv", encoding="utf-8", units="mm"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_path(tmp_path / name, units)

    return read


@pytest.mark.parametrize("name", ["path.csv", "path.JSON"])
@pytest.mark.parametrize("size", [2, 3])
def test_what_is_written_reads_back_exactly(read, name, size):
    random = np.random.default_rng(size)
    numbers = random.normal(size=(200, 4)) * 10.0 ** random.integers(-20, 11, (200, 4))
    points = [{"at": row[:size], "seconds": abs(row[3])} for row in numbers.tolist()]
    points += [{"at": [1.234, 5.678], "seconds": "1/3"}, {"at": [0, 0], "seconds": 0}]
    for some in (points, points[-2:]):
        assert read(write_path(name, some), name) == some


def test_the_written_forms():
    assert write_path("a.csv", POINTS) == CLEAN
    assert json.loads(write_path("a.json", POINTS)) == {"format": 1, "points": POINTS}
    with pytest.raises(InputError, match=r"saved as \.csv or \.json"):
        write_path("a.xlsx", POINTS)
    with pytest.raises(InputError, match="point 2, at: expected"):
        write_path("a.csv", [POINTS[0], {"at": [1]}])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_any_encoding_and_line_end(read, encoding, end):
    assert read(f"Größe;;\n{GERMAN}".replace("\n", end), encoding=encoding) == POINTS


SPELLINGS = {
    "semicolons": GERMAN,
    "semicolons and points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and commas": GERMAN.replace(";", "\t"),
    "spaces": "# x [mm]   y [mm]  seconds\n 1250.5  -30  1\n    100 45.25 .5 \n",
    "quoted commas": 'x,y,seconds\n"1250,5",-30,1\n100,"45,25","0,5"\n',
    "thousands": GERMAN.replace("1250", "1.250"),
    "thousands apart": GERMAN.replace("1250", "1\u202f250").replace("-", "\u2212"),
    "titles and gaps": 'sep=,\n"Path; one\nof two",,\n,,\nMade,2031\n' + CLEAN + ",,\n\n# end\n",
    "order and case": "Seconds , Y,X\n1, -30, 1250.5\n0.5, 45.25, +1e2",
    "units": "X (cm);Y position [m];Duration in ms\n125,05;-0,03;1000\n10;0,04525;500\n",
    "units below": "x,y,seconds\ncm,[mm],-\n125.05,-30,1\n10,45.25,0.5\n",
    "a clock": "t,x,y\n1,1250.5,-30\n1.5,100,45.25\n",
    "other columns": ",#,x,y,seconds,note\n,1,1250.5,-30,1,up\n,2,100,45.25,0.5\n",
    "header twice": CLEAN.replace("\n100", "\nx,y,seconds\n100"),
    "no header": CLEAN.partition("\n")[2],
    "no header, a title": "My path, v2\n\n" + GERMAN.partition("\n")[2],
    "no header, a margin": ";1250,5;-30;0;1\n;100;45,25;0;0,5\n",
    "labels with a hash": "name,x,y,seconds\n#1,1250.5,-30,1\n# slower\nP2,100,45.25,0.5\n",
    "only such labels": "id,x,y,seconds\n#a,1250.5,-30,1\n# b,100,45.25,0.5\n",
    "a point struck out": CLEAN.replace("\n100", "\n#7,8,9\n#TODO\n100"),
    "spaces and comments": "x y seconds\n1250.5 -30 1\n# 7 8 9\n# go on\n100 45.25 0.5\n",
    "spaces and commas": GERMAN.replace(";", " "),
    "spaces and commas, no header": GERMAN.replace(";", " ").partition("\n")[2],
    "a total": "name,x,y,seconds\na,1250.5,-30,1\nb,100,45.25,0.5\nTotal,1350.5,15.25,1.5\n",
    "a total of the time": CLEAN + "Total time:,,1.5\n",
    "subtotals": "name;x;y;seconds\na;1250,5;-30;1\nSubtotal;1250,5;-30;1\n"
    "b;100;45,25;0,5\nSubtotal;100;45,25;0,5\nGesamt;1.350,5;15,25;1,5\n",
    "a count at the end": "x,y,seconds,n\n1250.5,-30,1,1\n100,45.25,0.5,2\n",
    "axes": CLEAN.replace("x,y", "X-axis,axis y"),
    "numbers for notes": "x,y,seconds,note\n1250.5,-30,1,7\n100,45.25,0.5,\n",
    "json by another name": json.dumps({"points": POINTS}),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_a_spreadsheets_file_reads_like_a_clean_one(read, text):
    assert read(text) == POINTS


def test_a_leg_takes_a_second_unless_the_file_says(read):
    assert read("1,2\n") == read("id,x,y\n7,1,2\n") == [{"at": [1, 2], "seconds": 1}]
    assert read('[{"at": [1, 2]}]', "a.json") == [{"at": [1, 2], "seconds": 1}]
    assert read('// one\n{"points": [{"at": [1, 2]}]}', "a.json")[0]["seconds"] == 1


def test_three_decimals_go_by_the_separator_or_by_the_other_numbers(read):
    for text in ("1.250,2", "1,250;2", "1.250\t2\n0.5\t2", "1,250\t2\n0,5\t2"):
        assert read(text)[0]["at"] == [1.25, 2]
    assert read("1.250;2,5")[0]["at"] == [1250, 2.5]


def test_z_is_read_by_any_plain_heading(read):
    for heading in ("z-axis", "Z axis [mm]", "pos_z", "z value"):
        assert read(f"x,y,{heading},seconds\n120,40,25,1\n")[0]["at"] == [120, 40, 25]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("x,y,s,time\n1,2,0,1\n3,4,30,3\n", "row 1: the numbers under 's' are not read"),
        ("x,y,s [mm],seconds\n1,2,0,1\n3,4,30,2\n", "under 's .mm.' are not read"),
        ("x,y,seconds,feed\n1,2,1,500\n3,4,2,600\n", "under 'feed' are not read"),
        ("x,y,seconds,time\n1,2,1,5\n3,4,2,6\n", "under 'time' are not read"),
        ("id,x,y,seconds\n1,1,2,1\n#2,7,7,7\n3,3,4,2\n", "row 3: it is skipped as a comment"),
        ("name,x,y,seconds\na,1,2,1\n#b,7,7,7\nc,3,4,2\n", "if '#b' is its label"),
    ],
)
def test_numbers_that_are_left_out_are_named(read, text, doubt):
    with pytest.warns(MolenWarning, match=doubt):
        assert read(text) == [{"at": [1, 2], "seconds": 1}, {"at": [3, 4], "seconds": 2}]


def test_a_last_point_that_is_the_sum_of_the_others_is_kept_with_a_warning(read):
    with pytest.warns(MolenWarning, match="row 4: .* if it is a total, remove it"):
        assert len(read("x,y\n10,0\n0,10\n10,10\n")) == 3


@pytest.mark.parametrize(
    "heading",
    ["dwell", "pen", "pen_up", "theta", "power level", "Hz", "vz", "Rz", "r", "radius [mm]"],
)
def test_a_column_that_is_no_coordinate_is_left_out_wherever_it_stands(read, heading):
    with pytest.warns(MolenWarning, match="are not read"):
        assert read(f"x,y,{heading},seconds\n1250.5,-30,7,1\n100,45.25,0,0.5\n") == POINTS


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nlow,10,20\nmean,20,30\nhigh,30,40\n",
        "name,x,y\nmean,10,20\nb,20,30\nmean position,30,40\n",
        "name,x,y\nhome,10,20\ntotal reach,20,30\nc,30,40\n",
        "x,y,seconds,pen\n10,20,1,1\n20,30,1,\n30,40,1,\n",
        "x,y,seconds,name\n10,20,1,start\n20,30,1,2\n30,40,1,end\n",
        "x,y,height,seconds\n10,20,0,1\n20,30,0,1\n30,40,0,1\n",
        "Origin,0,0\n\nname,x,y\na,10,20\nb,20,30\nc,30,40\n",
    ],
)
def test_plain_points_are_not_refused_for_their_labels_or_neighbours(read, text):
    warnings.simplefilter("ignore", MolenWarning)
    assert read(text) == [{"at": [x, x + 10], "seconds": 1} for x in (10, 20, 30)]


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,seconds\nhome,0,0,0\ngo,50,10,1\nwait,50,10,1\n",
        "x,y\n10,0\n-10,0\n0,0\n",
        "x,y,seconds,note\n10,20,1,\n30,15,1,\n40,35,2,keep\n",
    ],
)
def test_a_pause_a_return_to_the_origin_and_a_marked_row_are_no_totals(read, text):
    assert len(read(text)) == 3


def test_a_targets_file_warns_with_the_run(tmp_path):
    (file := tmp_path / "path.csv").write_text("x,y,dwell,seconds\n120,40,3,1\n")
    mechanism = arm([100, 80], [45, -75]).target("tip", motion="waypoints", file=str(file))
    for said in (mechanism.simulate(1).warnings, mechanism.check()["warnings"]):
        assert sum("the numbers under 'dwell' are not read" in each for each in said) == 1


def test_stray_bytes_matter_only_in_a_cell_that_is_read(read):
    text = "x;y;seconds;uwagi ł\n1250,5;-30;1;koło\n100;45,25;0,5;\n"
    assert read(text, encoding="cp1250") == POINTS
    with pytest.raises(InputError, match=r"row 2: x is '1.xa0250,5', .* save the file as UTF-8"):
        read(text.replace("1250", "1\u00a0250"), encoding="cp1250")


def test_lengths_are_converted_exactly(read):
    assert read("x [mm],y [in]\n25.4,3\n", units="in")[0]["at"] == [1, 3]
    assert read("x [cm],y [mm]\n1,3\n", units=None)[0]["at"] == [1, 0.3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no points"),
        ("x,y\n", "row 1: no points follow"),
        ("x;y\n\n1.250;3\n", "row 3: x is '1.250', which may have decimals or thousands"),
        ('x,y\n"1,250",3\n', "row 2: .* write 1,2500 or 1250"),
        ("x\ty\n1,250\t3\n", "row 2: .* decimals or thousands"),
        ("x;y\n1,5;3\n2;2.5\n", "row 3: '2.5' has another decimal mark than '1,5' in row 2"),
        ("x,y\n1,5,3,5\n", "row 2: it has 4 cells, and the header 2; with decimal commas"),
        ("1,2,3\n1,5,2,3\n", "row 2: it has 4 cells, and row 1 has 3"),
        ("1,2,3,4,5\n", "row 1: it has 5 columns"),
        ("1,2O,3\n4,5,6\n", "row 1: '2O' stands among numbers"),
        ("1,2,-3\n", "row 1: a leg cannot take -3 seconds; without a header"),
        ("Zeit,a,b\n1,2,3\n", "row 1: this header has no columns 'x' and 'y'"),
        ("x,y,secnds\n1,2,3\n", "row 1: no column gives the seconds, and 'secnds'"),
        ("x,y,seconds,Height\n1,2,3,4\n", "row 1: 'Height' holds numbers that may be z; call it"),
        ("x,y,Höhe,seconds\n1,2,3,4\n", "row 1: 'Höhe' holds numbers that may be z"),
        ("x,y,,seconds\n1,2,3,4\n", "row 1: 'column 3' holds numbers that may be z"),
        ("x,y,t,depth\n1,2,3,4 mm\n", "row 1: 'depth' holds numbers that may be z"),
        ("x,y,s\n0,0,0\n0,30,30\n20,30,50\n", "row 1: 's' seems to be the distance"),
        ("120,5 140,5\n130,5 150,5\n", "row 1: .* write 120.5 140.5 or 120,5140,5"),
        ("120 40\n1,2\n3,4\n", "row 1: '120 40' stands among numbers"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,9,9\n", "row 4: 'Total' is not the sum"),
        ("name,x,y\na,1,2\nb,3,4\nAverage,2,3\n", "row 4: 'Average' is the mean"),
        ("name,x,y,s\na,1,2,1\nb,3,4,1\nYhteensä,4,6,2\n", "row 4: each of its numbers is the sum"),
        ("name,x,y\na,10,20\nb,15,4\nc,31,9\nMean,19,11\n", "row 5: 'Mean' is the mean"),
        ("name,x,y\na,10,-20\nb,-5,15\n,5,-5\n", "row 4: each of its numbers is the sum"),
        ("x,y,seconds\n10,20,1\n30,15,1\n40,35,2\n", "row 4: each of its numbers is the sum"),
        ("x,y\n10,20\n30,15\n7,3\n47,38\n", "row 5: each of its numbers is the sum"),
        ("x,y,gap [mm],seconds\n1,2,3,4\n", "row 1: 'gap .mm.' holds numbers that may be z"),
        ("x,y,seconds,Tiefe\n1,2,3,4\n", "row 1: 'Tiefe' holds numbers that may be z"),
        ("name,x,y\na,1,5\nb,3,4\nMax,3,5\n", "row 4: 'Max' only repeats"),
        ("a,1,2\nname,x,y\nb,3,4\n", "row 1: these numbers stand above the header"),
        ("x,y\n1,2\n####,2\n", "row 3: x is '####'"),
        ('x,y,note\n1,2,"up\n3,4,down\n', "row 2: a quote is left open, and takes in '3,4,down'"),
        ("x,y,note\n1,2,up\n3,4,5\n", "row 3: '4,5' may have a decimal comma; write 4.5"),
        ("x,y,seconds,zaxis\n1,2,3,4\n", "row 1: 'zaxis' holds numbers that may be z"),
        ("x,y,n,seconds\n1,2,25,1\n3,4,30,1\n", "row 1: 'n' holds numbers that may be z"),
        ("x,y,Zeit\n1,2,0:30\n", "row 1: no column gives the seconds, and 'Zeit'"),
        ("name,x,y\nTotal,4,6\na,1,2\nb,3,4\n", "row 2: 'Total' is not the sum"),
        ("x,y,X\n1,2,3\n", "row 1: two columns give x"),
        ("x [ft],y [ft]\n1,2\n", "row 1: x cannot be in 'ft'"),
        ("x [cm],y\n1,2\n", "row 1: 'y' has no unit"),
        ("x,y,time\n1,2,3\n1,2,1\n", "row 3: the time goes back"),
        ("x,y\n1,2\n#N/A,2\n", "row 3: x is '#N/A'"),
        ("x,y\n1,nan\n", "row 2: y is 'nan'"),
        ("x,y\n1,1e999\n", "row 2: y is '1e999'"),
        ("x,y\n1,1e13\n", "row 2: a number is too large"),
        ("x,y,z\n1,2\n", "row 2: z is empty"),
        ("1,2\nx,y\n3,4\n", "row 1: these numbers stand above the header"),
        ('{"format": 2, "legs": []}', "needs a newer Molen"),
        ('{"point": []}', "did you mean 'points'"),
        ('{"points": [{"at": [1, 2], "second": 1}]}', "point 1, second: unknown key"),
    ],
)
def test_a_doubtful_file_gets_its_row_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_damage_never_raises_anything_else(read):
    random = np.random.default_rng(0)
    outcomes = set()
    warnings.simplefilter("ignore", MolenWarning)
    for text in list(SPELLINGS.values()) * 25:
        letters = list(text)
        for index in random.integers(len(letters), size=2):
            letters[index] = random.choice(["", *',;."\n\t -e/#[x1'])
        try:
            outcomes.add(bool(read("".join(letters))))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}
