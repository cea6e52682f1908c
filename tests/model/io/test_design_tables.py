import pytest

from molen_addon.model.errors import InputError
from molen_addon.model.io.design_tables import read_designs

KEY = "links.crank.length"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "designs.csv").write_bytes(text.encode("cp1250"))
        return read_designs(str(path), ("design", "error"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"{KEY},note\n20,a\ttab; and |\n30,koło\n",
        f"Cranks to try\n\nnote,{KEY}\n7,20\n# 25\n,30\n",
        f"design,{KEY} [mm],C.x.max [mm],error,why\n0,20,3,,best\n1,30,,jams\n",
    ],
)
def test_only_the_keys_are_read(read, text):
    assert read(text) == [{KEY: 20}, {KEY: 30}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{KEY.upper()}\n20\n", "row 1: it names no key"),
        ("design,C.x.max,error\n0,1,\n", "row 1: it names no key"),
        (f"{KEY},{KEY}\n1,2\n", "row 1: the key .* is named twice"),
        ("links.koło.length\n20\n", "row 1: .*save the file as UTF-8"),
        (f"{KEY},note\n20,short\n22,5,long\n", "row 3: it has 3 cells"),
        (f"name,{KEY}\na,20\nb,30\nmean,25\n", "row 4: 'mean' is the mean"),
    ],
)
def test_a_doubtful_table_gets_its_row_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
