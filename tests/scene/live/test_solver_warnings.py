"""What the solver has to say of a path file or a pendulum reaches the sidebar's status."""

import pytest

from tests.solver.dynamics.test_forward import trolley
from tests.support.linkages import arm

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


def warnings_of(bpy, mechanism):
    from molen_addon.scene import live

    root = live.create(bpy.context, mechanism.to_dict(), look=False)
    return "\n".join(live.status_of(root).warnings)


@pytest.mark.filterwarnings("ignore::molen_addon.MolenWarning")
def test_a_row_that_a_targets_file_skips_is_named(bpy, tmp_path):
    (file := tmp_path / "path.csv").write_text("name,x,y\n#A,100,40\nB,120,40\n")
    mechanism = arm([100, 80], [45, -75]).target("tip", motion="waypoints", file=str(file))
    assert "row 2: it is skipped as a comment" in warnings_of(bpy, mechanism)


@pytest.mark.parametrize("mass", [None, 1])
def test_a_pendulum_on_a_moving_part_is_named_only_without_a_mass(bpy, mass):
    said = warnings_of(bpy, trolley(20, mass=mass).driver("rod", motion="pendulum"))
    assert ("drivers.rod" in said) == (mass is None)
