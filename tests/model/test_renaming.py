import copy
import json

import pytest

import molen_addon as molen
from molen_addon.editing.drafts import draft_of
from molen_addon.model.documents import declared_names
from molen_addon.model.renaming import remove, rename, users_of
from molen_addon.model.validation import read_design
from molen_addon.solver.autodiff.backends import choose_backend


@pytest.mark.parametrize("example", molen.examples())
def test_every_name_can_be_changed_and_changed_back(example):
    before = molen.load(example).to_dict()
    document, names = copy.deepcopy(before), list(declared_names(before))[:40]
    for name in names:
        rename(document, name, f"new {name}")
    read_design(document)
    for name in names:
        rename(document, f"new {name}", name)
    assert json.dumps(document) == json.dumps(before)


def test_a_word_that_is_no_name_stays():
    document = {"shapes": {"ball": {"kind": "ball", "diameter": 1}}}
    rename(document, "ball", "moon")
    assert document == {"shapes": {"moon": {"kind": "ball", "diameter": 1}}}


def test_copies_follow_their_gear():
    document = {"gears": {"p": {"teeth": 9, "copies": 2}}, "drivers": {"p_2": {"rpm": 1}}}
    assert rename(document, "p", "q") == {"p": "q", "p_1": "q_1", "p_2": "q_2"}
    assert list(document["drivers"]) == ["q_2"]


@pytest.mark.parametrize("name", ["", " ", "a.b", "ground", "rocker"])
def test_a_bad_name_changes_nothing(name):
    document = molen.load("fourbar").to_dict()
    with pytest.raises(molen.InputError):
        rename(document, "crank", name)
    assert document == molen.load("fourbar").to_dict()


def test_removing_takes_what_cannot_do_without():
    document = molen.load("fourbar").to_dict()
    assert users_of(document, "B") == ["crank", "coupler"]
    remove(document, "B")
    assert "drivers" not in document
    assert document["links"] == {
        "coupler": {"joints": ["C", "P"]},
        "rocker": {"joints": ["D", "C"], "length": 70},
    }


@pytest.mark.parametrize("example", ["fourbar", "geared_fourbar", "slider_crank", "belt_drive"])
def test_what_is_left_can_be_shown(example):
    whole = molen.load(example).to_dict()
    for name in declared_names(whole):
        document = copy.deepcopy(whole)
        remove(document, name)
        assert f'"{name}"' not in json.dumps([document.get(k) for k in ("links", "drivers")])
        draft_of(document, choose_backend())
