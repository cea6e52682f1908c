"""Derived names know their owner and role, and are the same text as ever."""

import copy
import pickle

import pytest

import molen_addon as molen
from molen_addon.model.names import (
    DerivedName,
    is_derived,
    owner_of,
    parse_name,
    role_of,
    source_of,
)

MOUNT = DerivedName(DerivedName("cam 2", "shoe"), "stud", 12)


@pytest.mark.parametrize(
    "name",
    [
        MOUNT,
        parse_name("cam 2.shoe.stud12"),
        copy.deepcopy(MOUNT),
        pickle.loads(pickle.dumps(MOUNT)),
    ],
)
def test_a_derived_name_is_its_text_and_knows_its_parts(name):
    assert {"cam 2.shoe.stud12": 1}[name]
    assert (owner_of(name), role_of(name), name.role) == ("cam 2", "shoe", "stud")
    assert source_of(name, "stud") == "cam 2.shoe"
    assert source_of(name, "shoe") == name


@pytest.mark.parametrize("text", ["", "A", "gear2", ".A.7", "A.", "A..007", "arm.1"])
def test_parsing_keeps_the_text(text):
    assert parse_name(text) == text
    assert is_derived(parse_name(text)) == ("." in text)


@pytest.mark.parametrize("example", molen.examples())
def test_every_piece_and_body_knows_its_owner(example):
    """A dotted name that was put together as plain text would pass for a user's own."""
    pieces = molen.load(example).simulate(0.2)._embodiment.pieces
    names = [name for piece in pieces for name in (piece.name, piece.body)]
    assert names
    assert [owner_of(name) for name in names] == [name.partition(".")[0] for name in names]
