"""What the studio's operators share: one edit, one undo step, and errors reported."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

from ..model.errors import MolenError
from ..scene import live, storage
from . import status


class Action(bpy.types.Operator):
    """Define `act`. It may raise a MolenError, before it has changed anything."""

    bl_options: ClassVar[Any] = {"UNDO"}  # type: ignore[misc]

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def act(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        try:
            self.act(context)
        except MolenError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        status.set_error(context, "")
        live.finish_quick()
        return {"FINISHED"}


class Edit(Action):
    """An action on the current mechanism. Define `change`, which calls `live.edit`."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if storage.current_root(context) is None:
            cls.poll_message_set("Select a part of a mechanism")
            return False
        return super().poll(context)

    def change(self, context: Any, root: bpy.types.Object) -> None:
        raise NotImplementedError

    def act(self, context: Any) -> None:
        root = storage.current_root(context)
        assert root is not None
        self.change(context, root)
