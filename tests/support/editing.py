"""The studio on the real Blender, with and without its worker process."""

import copy

import numpy as np
import pytest

import molen_addon as molen

PAIR = {
    "name": "Pair",
    "gears": {"wheel": {"teeth": 36, "module": 2}, "pinion": {"teeth": 18, "meshes": "wheel"}},
    "drivers": {"wheel": {"rpm": 30}},
}
FOURBAR = molen.load("fourbar").to_dict()


class Studio:
    """With no event loop, `live.settle` does what Blender's timer would."""

    def __init__(self, bpy):
        from molen_addon.scene import live
        from molen_addon.scene.data import storage
        from molen_addon.scene.ui import fields
        from molen_addon.scene.undo import marks, steps
        from molen_addon.scene.workers import pool

        self.bpy, self.live, self.storage, self._fields = bpy, live, storage, fields
        self.marks, self.steps, self.pool = marks, steps, pool

    def create(self, document=PAIR):
        root = self.live.create(self.bpy.context, copy.deepcopy(document), look=False)
        self.live.settle()
        return root

    @property
    def root(self):
        """Looked up afresh, as after an undo it must be."""
        (root,) = self.storage.roots_in(self.bpy.context.scene)
        return root

    def field(self, *path, root=None, typed=False):
        return self._fields.field_at(self.bpy.context, root or self.root, path, typed)

    def type(self, path, value, root=None, typed=False):
        """Enter a value in its field, without waiting for the result."""
        setattr(*self.field(*path, root=root, typed=typed), value)

    def teeth(self, count, root=None):
        self.type(("gears", "pinion", "teeth"), count, root)

    def part(self, name, root=None):
        return self.storage.made_under(root or self.root)[name]

    def shown_teeth(self, root=None):
        """The pinion's teeth, which its place, its mesh and its baked speed must agree on."""
        self.live.settle()
        pinion, scene = self.part("pinion", root), self.bpy.context.scene
        angles = []
        for frame in (1, 5):
            scene.frame_set(frame)
            angles.append(pinion.delta_rotation_euler.z)
        tip = max(vertex.co.xy.length for vertex in pinion.data.vertices)
        speed = (angles[0] - angles[1]) * scene.render.fps / 4
        counts = [1000 * pinion.delta_location.x - 36, 1000 * tip - 2, 36 * np.pi / speed]
        assert counts == pytest.approx([round(counts[0])] * 3, abs=0.05)
        return round(counts[0])

    def status(self, root=None):
        self.live.status_of(root or self.root)
        self.live.settle()
        return self.live.status_of(root or self.root)

    def pose(self):
        """Let the timer show the pose of the edit in hand, before its bake has arrived."""
        self.live.scheduler.pump()
        if (job := self.live.scheduler.state_of(self.root).job) is None:
            return
        job.wait()
        later = [job.results.pop() for _ in range(len(job.results) - 1)]
        job.done = False
        self.live.scheduler.pump()
        job.results.extend(reversed(later))
        job.done = True

    def push(self, name="Step"):
        self.bpy.ops.ed.undo_push(message=name)


def _studio(bpy, monkeypatch, uses_workers, warm=True):
    from molen_addon.scene.live import scheduler
    from molen_addon.scene.workers import pool

    if warm:  # the next test need not start a Blender
        monkeypatch.setattr(pool, "shut_down", pool.cancel_all)
    else:
        pool.shut_down()
    monkeypatch.setattr(scheduler, "uses_workers", uses_workers)
    monkeypatch.setattr(scheduler, "QUICK", 0)  # every result is late
    monkeypatch.setattr(scheduler, "_MARKING", 0)  # no user makes steps as fast as a test
    molen.register()
    yield Studio(bpy)
    molen.unregister()


@pytest.fixture
def studio(bpy, monkeypatch):
    yield from _studio(bpy, monkeypatch, False)


@pytest.fixture
def deferred(bpy, monkeypatch):
    """As with a window: jobs run in a worker process, and their results arrive late."""
    yield from _studio(bpy, monkeypatch, True)


@pytest.fixture
def cold(bpy, monkeypatch):
    """As `deferred`, with workers that start and end with the test."""
    yield from _studio(bpy, monkeypatch, True, warm=False)


@pytest.fixture(params=[False, True], ids=["direct", "deferred"])
def either(bpy, monkeypatch, request):
    yield from _studio(bpy, monkeypatch, request.param)
