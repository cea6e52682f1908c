"""Results and sweeps as the tables that other libraries take."""

import copy
import json
import pickle

import numpy as np
import pandas
import pytest

import molen_addon as molen


@pytest.fixture(params=["result", "sweep"])
def table(request):
    fourbar = molen.load("fourbar")
    if request.param == "result":
        return fourbar.simulate(duration=1, rate=10)
    return molen.sweep(fourbar, {"links.crank.length": [20, 25, 500]}, ["C.x.max"])


def test_pandas_gets_every_column(table):
    frame = pandas.DataFrame(table)
    assert list(frame.columns) == list(table)
    for name, values in table.items():
        np.testing.assert_array_equal(frame[name].to_numpy(), values)


@pytest.mark.parametrize(
    "copied",
    [dict, copy.copy, lambda x: x.copy(), lambda x: {**x}, lambda x: x | {}, lambda x: {} | x],
)
def test_every_way_to_copy_a_dict_gives_the_values(table, copied):
    other = copied(table)
    assert list(other) == list(table)
    assert all(other[name] is table[name] is table.get(name) for name in table)


def test_json_gets_the_values(table):
    written = json.loads(json.dumps(table, default=np.ndarray.tolist))
    first = next(iter(table))
    assert (list(written), written[first]) == (list(table), table[first].tolist())


def test_a_sweep_is_pickled_whole():
    table = molen.sweep(molen.load("fourbar"), {"links.crank.length": [20, 25]}, ["B.x.max"])
    back = pickle.loads(pickle.dumps(table))
    assert (back.units, back.complete) == (table.units, True)
    assert back["B.x.max"] == pytest.approx([20, 25])


def test_a_table_cannot_be_changed(table):
    names = list(table)
    with pytest.raises(TypeError, match="read-only"):
        table["mine"] = 1
    with pytest.raises(TypeError, match="read-only"):
        table.pop(names[0])
    assert list(table) == names
