import numpy as np
import pytest

from tests.support.driving import in_file, opened
from tests.support.motions import arm

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


def test_a_dragged_target_poses_the_objects_before_the_run_is_solved(bpy):
    from molen_addon.operators.dragging import mover
    from molen_addon.scene import live
    from molen_addon.scene.ui.drag_preview import DragPreview, can_preview
    from molen_addon.scene.ui.overlay.sight import Handle, sight_of

    orbit = {"motion": "orbit", "center": [100, 40], "radius": 20, "period": 2}
    root = opened(bpy, arm({}).set("joints.tip.at", [100, 80]).target("tip", **orbit).to_dict())()
    before, declared = in_file(bpy, root, "elbow", 13), live.document_of(root)
    sight = sight_of(bpy.context.scene, root)
    assert can_preview(sight)
    preview, moved = DragPreview(sight, "tip"), mover(sight, Handle("TARGET", "tip"))

    preview.show(root, moved(np.array([-100.0, 140, 0])))
    np.testing.assert_allclose(in_file(bpy, root, "tip"), [0, 180], atol=5e-3)
    assert sight.now.steering["tip"].error == pytest.approx(20)
    assert live.document_of(root) == declared
    preview.abandon(root)
    np.testing.assert_allclose(in_file(bpy, root, "elbow"), before, atol=1e-4)
    np.testing.assert_allclose(sight.now.joints["tip"], [100, 60, 0], atol=1e-9)

    document = moved(np.array([15.0, -30, 0]))
    preview.show(root, document)
    rehearsed = in_file(bpy, root, "elbow")
    live.edit(root, lambda each: each.update(document))
    np.testing.assert_allclose(in_file(bpy, root, "elbow", 13), rehearsed, atol=5e-3)
    np.testing.assert_allclose(in_file(bpy, root, "tip", 1), [135, 10], atol=5e-3)
