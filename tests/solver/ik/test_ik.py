"""Forward and inverse kinematics: as calls, and along the paths of targets."""

import pickle

import numpy as np
import pytest

import molen_addon as molen
from tests.support.linkages import (
    BACKENDS,
    arm,
    assert_derivatives,
    assert_rigid,
    case,
    four_bar,
    meet,
    place,
    planar,
)
from tests.support.pace import every

both = pytest.mark.parametrize("backend", BACKENDS)


def tips(lengths, angles):
    """Of a planar arm, for angles (n, links)."""
    points = (lengths * np.exp(1j * np.radians(np.cumsum(angles, axis=-1)))).sum(axis=-1)
    return np.stack([points.real, points.imag], axis=-1)


def five_bar(**keys):
    mechanism = molen.Mechanism(**keys)
    for side, x in (("left", -1), ("right", 1)):
        mechanism.joint(f"{side}_motor", [20 * x, 0], ground=True)
        mechanism.joint(f"{side}_elbow", [60 * x, 45])
        mechanism.link(f"{side}_crank", [f"{side}_motor", f"{side}_elbow"], length=60)
        mechanism.link(f"{side}_rod", [f"{side}_elbow", "pen"], length=90)
    return mechanism.joint("pen", [0, 110])


def spatial_arm():
    return (
        molen.Mechanism()
        .joint("waist", [0, 0, 0], ground=True)
        .joint("shoulder", [0, 0, 40], axis=[0, -1, 0])
        .joint("elbow", [60, 0, 120], axis=[0, -1, 0])
        .joint("tip", [140, 0, 60])
        .link("column", ["waist", "shoulder"])
        .link("upper", ["shoulder", "elbow"])
        .link("fore", ["elbow", "tip"])
    )


@both
def test_forward_takes_one_pose_or_arrays(backend):
    lengths, angles = np.array([80, 60, 30]), np.random.default_rng(0).uniform(-400, 400, (4, 5, 3))
    mechanism = arm(lengths, [10, 20, 30])
    found = mechanism.forward({f"j{i}": angles[..., i] for i in range(3)}, backend=backend)
    assert list(found) == ["j0", "j1", "j2", "tip"]
    assert found["tip"][..., :2] == pytest.approx(tips(lengths, angles))
    one = mechanism.forward({"j1": 90}, backend=backend)["tip"]
    assert one == pytest.approx([*tips(lengths, [10, 90, 30]), 0])


@both
def test_forward_through_loops_and_slides(backend):
    angles = np.linspace(-700, 700, 29)
    c = four_bar(25, 60, 75, 70).forward({"crank": angles}, backend=backend)["C"]
    b = 60 * np.exp(1j * np.radians(angles))
    assert c[:, 0] + 1j * c[:, 1] == pytest.approx(meet(b, 25, 75, 70, 1))
    lug = case("boom").forward({"rod": 0.3}, backend=backend)["lug"]
    assert np.linalg.norm(lug - [0.6, -0.8, 0]) == pytest.approx(1.5 + 0.3)
    pen = five_bar().forward({"left_motor": [90, 120], "right_motor": 90}, backend=backend)["pen"]
    left = -20 + 60 * np.exp(1j * np.radians([90, 120]))
    assert pen[:, 0] + 1j * pen[:, 1] == pytest.approx(meet(left, 20 + 60j, 90, 90, 1))


def test_forward_refuses_what_has_no_pose():
    with pytest.raises(molen.MechanismError, match="no pose has 'crank' at 150 deg"):
        case("jam").forward({"crank": [0, 150]})
    with pytest.raises(molen.MechanismError, match="cannot close"):
        five_bar().set("links.left_rod.length", 60).forward({"left_motor": 180, "right_motor": 0})
    with pytest.raises(molen.InputError, match="did you mean 'crank'"):
        case("jam").forward({"crnak": 0})
    with pytest.raises(molen.InputError, match="finite"):
        case("jam").forward({"crank": np.nan})


@both
@pytest.mark.parametrize(("links", "limit"), [(2, 170), (3, 120), (10, 45)])
def test_inverse_reaches_random_targets_within_limits(links, limit, backend):
    lengths, random = np.full(links, 50.0), np.random.default_rng(links)
    targets = tips(lengths, random.uniform(-limit, limit, (1000, links)))
    found = arm(lengths, np.zeros(links), limit).inverse({"tip": targets}, backend=backend)
    angles = np.column_stack([found.values[f"j{i}"] for i in range(links)])
    assert found.converged.all()
    assert np.abs(angles).max() <= limit
    assert np.linalg.norm(tips(lengths, angles) - targets, axis=1) == pytest.approx(
        found.error, abs=1e-10
    )
    assert found.error.max() < 1e-6


@both
@pytest.mark.parametrize("epsilon", [None, 1e-2])
def test_one_iteration_is_the_damped_least_squares_step(epsilon, backend):
    lengths, start, target = np.array([80, 60, 30]), np.array([10.0, 40, 30]), [120, 100]
    nudge = epsilon or 1e-7
    nudged = tips(lengths, start + np.degrees(nudge) * np.eye(3))
    jacobian = ((nudged - tips(lengths, start)) / nudge).T
    error = target - tips(lengths, start)
    step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 15**2 * np.eye(2), error)
    found = arm(lengths, start).inverse(
        {"tip": target}, max_iterations=1, damping=15, epsilon=epsilon, restarts=0, backend=backend
    )
    assert list(found.values.values()) == pytest.approx(start + np.degrees(step), abs=1e-5)
    assert (found.iterations, found.converged) == (1, False)


@pytest.mark.parametrize("name", ["restarts", "seed"])
def test_a_wrong_count_is_refused_by_its_name(name):
    with pytest.raises(molen.InputError, match=f"^{name}: expected"):
        arm([50, 50], [0, 0]).inverse({"tip": [60, 0]}, **{name: -1})


@both
def test_it_leaves_a_stretched_start_without_restarts(backend):
    found = arm([50, 50], [0, 0]).inverse({"tip": [60, 0]}, restarts=0, backend=backend)
    assert found.converged
    assert abs(found.values["j1"]) == pytest.approx(2 * np.degrees(np.arccos(0.6)))


@both
@pytest.mark.parametrize("links", [2, 3, 6])
def test_it_gets_as_near_as_it_can(links, backend):
    distances = 50 * links * np.array([1 + 1e-4, 1.1, 3, 100])
    targets = np.outer(distances, [-0.6, 0.8])
    found = arm(np.full(links, 50), np.full(links, 20)).inverse(
        {"tip": targets}, max_iterations=500, backend=backend
    )
    assert not found.converged.any()
    assert found.error == pytest.approx(distances - 50 * links, abs=1e-4)


def test_a_limit_decides_what_is_nearest():
    found = arm([100], [0], limit=30).inverse({"tip": [0, 100]})
    assert (found.values["j0"], found.error) == pytest.approx((30, 100))


def test_start_picks_the_elbow_and_results_repeat():
    mechanism = arm([50, 50], [0, 30])
    found = mechanism.inverse({"tip": [60, 20]}, start={"j1": [40, -40]})
    assert np.sign(found.values["j1"]).tolist() == [1, -1]
    targets = np.random.default_rng(0).uniform(-90, 90, (50, 2))
    limited = arm([50, 50, 20], [0, 0, 0], 100)
    together = limited.inverse({"tip": targets})
    alone = pickle.loads(pickle.dumps(limited)).inverse({"tip": targets[7]})
    assert alone.positions["j1"] == pytest.approx(together.positions["j1"][7])


@both
def test_closed_loops_gears_balls_and_several_targets(backend):
    plotter = five_bar().inverse({"pen": [[10, 100], [-30, 80]]}, backend=backend)
    assert list(plotter.values) == ["left_motor", "right_motor"]
    assert five_bar().forward(plotter.values)["pen"][:, :2] == pytest.approx(
        np.array([[10, 100], [-30, 80]])
    )

    geared = arm([60, 60], [0, 40]).gear("wheel", teeth=40, joint="j0", on="link0")
    geared.gear("motor", teeth=10, meshes="wheel").driver("motor", rpm=1)
    found = geared.inverse({"tip": [20, 90]}, backend=backend)
    assert found.converged
    elbow = found.positions["j1"]
    assert found.values["motor"] == pytest.approx(-4 * np.degrees(np.arctan2(elbow[1], elbow[0])))

    assert spatial_arm().inverse({"tip": [-50, 80, 20]}, backend=backend).converged
    on_ball = spatial_arm().set("joints.shoulder.type", "ball")
    assert on_ball.inverse({"tip": [50, 80, 20]}, backend=backend).converged

    lengths, angles = np.full(4, 40), [30, -50, 70, 20]
    targets = {"j2": tips(lengths[:2], angles[:2]), "tip": tips(lengths, angles)}
    assert arm(lengths, [10] * 4).inverse(targets, backend=backend).converged


def test_a_limit_inside_a_loop_holds():
    mechanism = five_bar().set("joints.left_elbow.limits", [-100, -60])
    targets = np.random.default_rng(0).uniform([-60, 60], [60, 150], (100, 2))
    found = mechanism.inverse({"pen": targets})
    a, b, c = (found.positions[n] @ [1, 1j, 0] for n in ("left_motor", "left_elbow", "pen"))
    bend = np.degrees(np.angle((c - b) / (b - a)))
    assert found.converged.any() and not found.converged.all()
    assert -100 <= bend.min() < bend.max() <= -60


ORBIT = {"motion": "orbit", "center": [90, 30], "radius": 35, "height": 20, "period": 2}


@both
@pytest.mark.parametrize("links", [2, 3, 5])
def test_a_path_has_true_derivatives_at_any_rate(links, backend):
    mechanism = arm(np.full(links, 160 / links), [60, *[-100 / links] * (links - 1)]).target(
        "tip", **ORBIT
    )
    result = mechanism.simulate(2, 1000, backend=backend)
    assert result["tip.ik_converged"].all()
    assert planar(result, "tip") == pytest.approx(
        result["tip.target_x"] + 1j * result["tip.target_y"]
    )
    assert_derivatives(result, 1e-6 if links == 2 else 1e-4)
    coarse = molen.Mechanism(**mechanism.to_dict()).simulate(2, 2, backend=backend)
    assert coarse["j1.angle"] == pytest.approx(result["j1.angle"][::500])


@both
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("far", every(3, [180, 181, 260]))
def test_the_elbow_does_not_flip_at_full_stretch(far, side, backend):
    sweep = {"motion": "sweep", "from_": [0.6 * far, 0.8 * far], "to": [90, -20], "period": 1}
    result = arm([100, 80], [0, 60 * side]).target("tip", **sweep).simulate(2, 400, backend=backend)
    distance = np.hypot(result["tip.target_x"], result["tip.target_y"])
    bend = np.degrees(np.arccos(np.minimum((distance**2 - 100**2 - 80**2) / 16000, 1)))
    assert result["j1.angle"] == pytest.approx(side * bend, abs=0.02)
    assert result["tip.ik_error"] == pytest.approx(np.maximum(distance - 180, 0), abs=1e-6)
    assert bool(result.warnings) == (far > 180)


@both
@pytest.mark.parametrize("links", [2, 4])
def test_out_of_reach_the_derivatives_are_still_true(links, backend):
    orbit = ORBIT | {"center": [0, 0], "radius": 300, "height": 200}
    mechanism = arm(np.full(links, 160 / links), [20] * links).target("tip", **orbit)
    result = mechanism.simulate(3, 500, backend=backend)
    assert not result["tip.ik_converged"].any()
    assert result["j0.angle"][-1] == pytest.approx(540)
    assert_derivatives(result, 1e-5)


@both
@pytest.mark.parametrize("links", every(3, [2, 3, 6]))
def test_a_path_keeps_within_limits(links, backend):
    limit = 160 / links
    mechanism = arm(np.full(links, 160 / links), [limit / 2, *[-limit / 2] * (links - 1)], limit)
    result = mechanism.target("tip", **ORBIT | {"center": [115, 30]}).simulate(
        4, 200, backend=backend
    )
    angles = np.array([result[f"j{i}.angle"] for i in range(links)])
    assert np.abs(angles).max() == pytest.approx(limit, abs=1e-9)
    assert result["tip.ik_converged"].any()
    assert all(np.isfinite(column).all() for column in result.values())
    assert result._history.trajectory.knot_count() < 1500


@both
def test_a_five_bar_plots_a_square(backend):
    corners = [[-20, 90], [20, 90], [20, 125], [-20, 125]]
    points = [{"at": at, "seconds": 0.5} for at in corners]
    mechanism = five_bar().target("pen", motion="waypoints", points=points, loop=True)
    result = mechanism.simulate(rate=200, backend=backend)
    assert (result["time"][-1], result["pen.ik_converged"].all()) == (2, True)
    pen = planar(result, "pen")
    assert planar(result, "left_elbow") == pytest.approx(meet(-20, pen, 60, 90, 1))
    assert planar(result, "pen", "v")[100] == pytest.approx(80)  # at a corner: the later side
    assert_rigid(mechanism.to_dict(), result, 100)


@both
def test_a_spatial_arm_on_a_path(backend):
    orbit = ORBIT | {"center": [20, 0, 60], "radius": 110, "height": 90}
    mechanism = spatial_arm().target("tip", **orbit)
    result = mechanism.simulate(4, 500, backend=backend)
    assert place(result, "tip")[:, 2] == pytest.approx(60)
    assert result["waist.angle"][-1] == pytest.approx(720)
    assert (result["elbow.z"] > 60).all()
    assert_derivatives(result, 1e-5)
    assert mechanism.check(backend=backend)["period"] == 2


def test_a_target_takes_only_the_freedom_that_drivers_leave():
    mechanism = arm([40, 60, 60], [20, 30, -70]).driver("j0", rpm=30).target("tip", at=[50, 20])
    result = mechanism.simulate()
    assert result["time"][-1] == 2
    assert planar(result, "tip") == pytest.approx(50 + 20j)
    assert result["j0.speed"] == pytest.approx(180)
    with pytest.raises(molen.MechanismError, match="'j0' passes its upper limit") as caught:
        mechanism.set("joints.j0.limits", [0, 110]).simulate()
    assert caught.value.time == pytest.approx(0.5)
    with pytest.raises(molen.MechanismError, match="no freedom is left"):
        case("fourbar").target("C", at=[0, 0]).simulate()


def parallelogram_arm():
    mechanism = molen.Mechanism().joint("base", [0, 0], ground=True).joint("elbow", [0, 100])
    mechanism.joint("low", [-30, 0]).joint("high", [-30, 100]).joint("tip", [100, 100])
    mechanism.link("upper", ["base", "elbow"]).link("crank", ["base", "low"])
    return mechanism.link("rod", ["low", "high"]).link("fore", ["elbow", "high", "tip"])


def test_a_parallelogram_arm_is_never_crossed():
    found = parallelogram_arm().inverse(
        {"tip": np.random.default_rng(0).uniform(-140, 140, (300, 2))}
    )
    assert found.converged.all()
    assert found.positions["high"] - found.positions["low"] == pytest.approx(
        found.positions["elbow"]
    )
    result = parallelogram_arm().target("tip", **ORBIT | {"center": [180, 60]}).simulate(2, 100)
    assert planar(result, "high") - planar(result, "low") == pytest.approx(planar(result, "elbow"))
    beyond = np.maximum(np.hypot(result["tip.target_x"], result["tip.target_y"]) - 200, 0)
    assert result["tip.ik_error"] == pytest.approx(beyond, abs=0.02)  # a degree short of straight


def test_a_target_that_jumps_keeps_the_elbow():
    random = np.random.default_rng(0)
    spots = random.uniform(30, 230, 12) * np.exp(2j * np.pi * random.random(12))
    points = [{"at": [z.real, z.imag], "seconds": s} for z in spots for s in (0, 0.1)]
    mechanism = arm([100, 80], [45, -75]).target("tip", motion="waypoints", points=points)
    bend = mechanism.simulate(1.2, 50)["j1.angle"]
    assert bend.min() > -180 and bend.max() < 1e-3


def test_equal_links_pass_smoothly_through_the_base():
    sweep = {"motion": "sweep", "from_": [150, 0], "to": [-150, 0], "period": 2}
    result = arm([100, 100], [40, -80]).target("tip", **sweep).simulate(2, 500)
    assert result["j0.angle"] == pytest.approx(np.degrees(np.arccos(result["tip.target_x"] / 200)))
    assert_derivatives(result, 1e-4)


def test_along_the_very_edge_of_reach():
    orbit = ORBIT | {"center": [0, 0], "radius": 180, "height": 180}
    result = arm([100, 80], [45, -75]).target("tip", **orbit).simulate(2, 100)
    assert result["j0.speed"][1:] == pytest.approx(180, abs=0.1)
    assert result._history.trajectory.knot_count() < 500


def test_at_full_stretch_the_derivatives_are_the_later_sides():
    orbit = ORBIT | {"center": [130, 0], "radius": 50, "height": 50}
    result = arm([100, 80], [45, -75]).target("tip", **orbit).simulate(2, 100)
    assert result["tip.ax"][[0, -1]] == pytest.approx(-50 * np.pi**2, rel=1e-5)
    # The reach falls short by c t^2 / 2 as the bend grows by k t, with c = k^2 a b / (a + b).
    k = np.sqrt(130 * 50 / 180 * np.pi**2 * 180 / (100 * 80))
    assert result["j1.speed"][[0, -1]] == pytest.approx(-np.degrees(k), rel=1e-5)


def test_a_pose_that_must_jump_says_so():
    orbit = ORBIT | {"center": [0, 0], "radius": 100, "height": 100}
    warnings = arm([100], [0], limit=90).target("tip", **orbit).simulate(2, 10).warnings
    assert any("s the pose jumps" in warning for warning in warnings)
