"""Links and teeth travel round in Chromium, where the solver has them."""

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from tests.support.chain_drives import drive
from tests.support.pictures import drawn, scale_of

DRIVERS = {
    "steady": {"rpm": -23},
    "rocking": {"motion": "sine", "amplitude": 300, "period": 1.3},
    "stepping": {"motion": "steps", "step": 120, "period": 0.5},
}


def loop(size, driver="steady", **count):
    data = drive(size, (19, [0, 0]), (11, None, {"toward": 20}), color="#c00000", **count)
    return data | {"drivers": {"p0": DRIVERS[driver]}}


def seats(player, data, svg, time, aside=0.0):
    """The pixel of every seat at a time, and of the points midway between them."""
    embodiment = embodiment_of(molen.Mechanism(**data))
    (piece,) = (each for each in embodiment.pieces if each.band)
    strap = embodiment.poses.assembly.gearing.belts["loop"].strap
    travel = embodiment.poses.belt_travel("loop").sample(np.array([time]))[0][0, 0]
    travels = strap.seat + travel + strap.drive.pitch * np.arange(2 * strap.count) / 2
    origin = player.centers(["p0.axle"], [0])[0, 0]
    return (origin + scale_of(svg) * piece.band.at(travels, aside)).conj()


def reds(pixels, points):
    return pixels[points.imag.astype(int), points.real.astype(int)]


@pytest.mark.browser
@pytest.mark.parametrize("driver", DRIVERS)
def test_every_pin_is_drawn_on_its_roller_and_outer_links_stay_outer(player, driver):
    data = loop("08B", driver, links=34)
    _, svg = drawn(data)
    player.open(svg)
    # 19 teeth a turn: one period on, inner and outer links have changed places.
    for time in (0, 0.57, 1.53, 2.9, 601.1):
        points, pixels = seats(player, data, svg, time), player.pixels(time)
        assert (reds(pixels, points[1::4])[:, 1] < 30).all()
        assert (reds(pixels, points[3::4])[:, 1] > 90).all()
        across = np.arange(-10, 11)
        patch = (across + 1j * across[:, None]).ravel()
        for pin in points[::2]:
            near = complex(int(pin.real) + 0.5, int(pin.imag) + 0.5) + patch
            near = near[np.abs(near - pin) < 10]
            dark = near[reds(pixels, near)[:, 1] < 55]
            assert abs(dark.mean() - pin) < 0.5


@pytest.mark.browser
def test_a_belts_teeth_are_drawn_where_they_are(player):
    data = loop("HTD-5M", teeth=40)
    _, svg = drawn(data)
    player.open(svg)
    for time in (0, 0.57, 601.1):
        colors = reds(player.pixels(time), seats(player, data, svg, time, aside=-2.2))
        is_belt = (colors == [192, 0, 0]).all(axis=1)
        assert is_belt[::2].all() and not is_belt[1::2].any()


def test_a_long_chain_takes_no_more_room_than_a_short_one():
    for links in (40, 400):
        _, svg = drawn(loop("08B", links=links))
        chain = svg.split('data-name="loop"')[1].split("\n")[0]
        assert len(chain) < 6000 and chain.count("<animate") == 1


@pytest.mark.browser
def test_a_chain_seen_from_aside_runs_too(player):
    """Two links on, its upper span looks the same again; one link on, it does not."""
    data = drive("08B", (12, [0, 0]), (12, None), links=40) | {"drivers": {"p0": {"rpm": 5}}}
    player.open(drawn(data, view="20,70")[1])
    start, one, two = (player.pixels(time) for time in (0.3, 1.3, 2.3))
    middle = np.s_[:, start.shape[1] * 2 // 5 : start.shape[1] * 3 // 5]
    assert np.count_nonzero(np.abs(one - start)[middle] > 40) > 5000
    assert np.count_nonzero(np.abs(two - start)[middle] > 40) < 100
