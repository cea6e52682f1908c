from xml.etree import ElementTree

import pytest

from tests.support.blender import CASES

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


def shown(bpy):
    from molen_addon.operators.loads import loads_of
    from molen_addon.panels.loads import figures

    loads, fault = loads_of(bpy.context.active_object)
    assert not fault
    return {name: dict(figures(load)) for name, load in loads.items()}


def test_the_figures_follow_the_last_build(bpy, tmp_path):
    file = tmp_path / "pair.toml"
    for torque in (2, 6):  # 1:2 at one turn a second
        file.write_text(
            '[gears]\na = { teeth = 20 }\nb = { teeth = 40, meshes = "a" }\n'
            f"[loads]\nb = {{ torque = {torque} }}\n[drivers]\na = {{ rpm = 60 }}\n"
        )
        bpy.ops.molen.open(filepath=str(file))
        need, power = {2: ("1 N m", "6.283 W"), 6: ("3 N m", "18.85 W")}[torque]
        assert shown(bpy) == {"a": {"Peak torque": need, "RMS torque": need, "Peak power": power}}


def test_the_chart_has_torque_and_power(bpy, tmp_path):
    bpy.ops.molen.open(filepath=str(CASES / "hoist.toml"))
    assert bpy.ops.molen.plot_loads(filepath=str(tmp_path / "loads.svg")) == {"FINISHED"}
    words = " ".join(ElementTree.parse(tmp_path / "loads.svg").getroot().itertext())
    assert "motor.torque" in words
    assert "motor.power" in words
    with pytest.raises(RuntimeError, match=r"must end in \.svg"):
        bpy.ops.molen.plot_loads(filepath=str(tmp_path / "loads.blend"))


def test_without_loads_there_is_no_chart(bpy, tmp_path):
    assert not bpy.ops.molen.plot_loads.poll()
    bpy.ops.molen.example(example="fourbar")
    assert shown(bpy) == {}
    with pytest.raises(RuntimeError, match="no masses or loads"):
        bpy.ops.molen.plot_loads(filepath=str(tmp_path / "loads.svg"))
    assert not list(tmp_path.iterdir())


def test_old_figures_go_when_the_new_ones_are_cancelled(bpy, monkeypatch):
    from molen_addon.operators.loads import loads_of
    from molen_addon.scene.live import scheduler

    bpy.ops.molen.open(filepath=str(CASES / "hoist.toml"))
    root, before = bpy.context.active_object, shown(bpy)
    bpy.ops.molen.rebuild()
    with monkeypatch.context() as patch:
        patch.setattr(scheduler, "uses_workers", True)
        assert shown(bpy) == before
        bpy.ops.molen.cancel(export=True)
    assert loads_of(root) == ({}, "This was cancelled. Rebuild finds the loads again.")
    bpy.ops.molen.rebuild()
    assert shown(bpy) == before


def test_a_new_load_on_a_sliding_link_is_a_force(bpy):
    from molen_addon.scene import live

    bpy.ops.molen.example(example="scotch_yoke")
    root = live.selected(bpy.context)[0]
    bpy.ops.molen.field(path='["loads", "yoke"]', action="set")
    assert list(live.document_of(root)["loads"]["yoke"]) == ["force"]
    assert not live.status_of(root).warnings


def test_the_status_names_a_key_without_effect_until_its_cause_is_gone(bpy):
    from molen_addon.scene import live

    bpy.ops.molen.example(example="fourbar")
    root = live.selected(bpy.context)[0]
    bpy.ops.molen.field(path='["run", "gravity"]', action="set")
    assert live.status_of(root).warnings[0].startswith("run.gravity: this has no effect")
    bpy.ops.molen.field(path='["links", "crank", "mass"]', action="set")
    assert not live.status_of(root).warnings
    live.select(bpy.context, root, ["crank"])
    bpy.ops.molen.remove()
    assert "gravity" not in live.document_of(root).get("run", {})
