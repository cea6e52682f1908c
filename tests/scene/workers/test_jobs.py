import numpy as np
import pytest

import molen_addon as molen

pytestmark = pytest.mark.blender


def test_the_bar_moves_while_a_target_is_followed(bpy):
    from molen_addon.editing.drafts import draft_of
    from molen_addon.scene.workers.jobs import Job
    from molen_addon.solver.autodiff.backends import Backend, choose_backend

    document, seen = molen.load("arm_waypoints").set("run.duration", 1).to_dict(), []

    def work(job):
        def fill(*arguments):
            seen.append(job.progress)
            backend.fill(*arguments)

        backend = choose_backend()
        job.step("Solving", 0.05)
        yield draft_of(document, Backend(backend.name, fill))

    assert not Job().run(work).results[0].error
    assert np.diff(sorted(seen)).max() < 0.03
    assert (seen[0], seen[-1]) == pytest.approx((0.05, 0.25), abs=0.03)


def test_the_bar_follows_a_second_and_longer_pass(bpy):
    """A repeating target is followed for two periods first, to see whether the pose returns."""
    from molen_addon.model.cancellation import tell
    from molen_addon.scene.workers.jobs import Job

    def work(job):
        job.step("Solving", 0.05)
        for share in (1, 0.1, 0.5):
            tell(share)
            yield job.progress

    assert list(Job().run(work).results) == pytest.approx([0.25, 0.07, 0.15])
