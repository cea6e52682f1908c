import pytest
from pytest import approx

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.embodiment.wheels import wheel_pieces
from tests.support.chain_drives import drive
from tests.support.embodiments import embodiment_for
from tests.support.sheets import read_sheet


def test_every_wheel_and_belt_has_a_piece_on_its_body():
    mechanism = molen.Mechanism(
        pulleys={"motor": {"diameter": 20, "at": [90, 0]}, "big": {"diameter": 40, "on": "sun"}},
        belts={"belt": {"around": ["motor", "big"]}},
        gears={
            "sun": {"teeth": 20, "at": [0, 0]},
            "planet": {"teeth": 20, "meshes": "sun", "copies": 2, "color": "#aa5500"},
        },
        drivers={"motor": {"rpm": 60}},
    )
    pieces = {piece.name: piece for piece in wheel_pieces(poses_of(mechanism))}
    assert {name: (piece.role, piece.body) for name, piece in pieces.items()} == {
        "sun": ("gear", "sun"),
        "planet_1": ("gear", "planet_1"),
        "planet_2": ("gear", "planet_2"),
        "motor": ("pulley", "motor"),
        "big": ("pulley", "sun"),
        "belt": ("belt", "ground"),
    }
    assert pieces["planet_2"].origin == approx([-20, 0, 0])
    assert pieces["planet_2"].color == "#aa5500"
    assert pieces["planet_1"].solid() is pieces["planet_2"].solid()
    assert pieces["belt"].origin[2] == pieces["big"].origin[2] > 3
    assert pieces["belt"].band.length > 180


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "data",
    [
        drive("GT2", (20, None, {"bore": 8}), (16, None, {"bore": 5}), teeth=100),
        {
            "gears": {
                "p0": {"teeth": 18, "module": 0.75, "bore": 8},
                "p1": {"teeth": 30, "meshes": "p0"},
            }
        },
    ],
)
def test_a_wheel_with_a_wide_bore_stands_on_an_axle_and_is_cut_with_one_hole(data, tmp_path):
    data = data | {"drivers": {"p0": {"rpm": 60}}}
    embodiment = embodiment_for(data)
    held = [piece.name for piece in embodiment.pieces if piece.name.startswith("p0.")]
    assert (sorted(held), embodiment.warnings) == (["p0.axle", "p0.axle.post"], ())
    files = molen.cut(molen.Mechanism(**data), tmp_path / "a.dxf", part="p0", stock=8)
    bore, _ = sorted(read_sheet(files[0])[0], key=lambda cut: cut.area)
    assert bore.area == approx(50.265, rel=0.03)


def test_a_chain_that_overhangs_a_wide_spacer_is_warned_of(tmp_path):
    data = drive("08B", (9, None, {"bore": 21}), (20, None), links=40)
    with pytest.warns(molen.MolenWarning, match="'loop' may strike .* spacers of 'p0.axle';"):
        molen.cut(molen.Mechanism(**data), tmp_path / "a.dxf", part="p0")
