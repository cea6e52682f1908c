"""Base classes of the operators: each makes one undo step, and reports errors to the user."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import bpy

from ..model.errors import MolenError, MolenWarning
from ..scene import live
from ..scene.data import storage
from . import status


class Action(bpy.types.Operator):
    """Base class of operators. A subclass defines `act`.

    `act` may raise a MolenError, which is reported; but only before it has changed anything.
    """

    bl_options: ClassVar[Any] = {"UNDO"}  # type: ignore[misc]

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def act(self, context: Any) -> None:
        raise NotImplementedError

    @contextmanager
    def reporting_warnings(self) -> Iterator[None]:
        """Report each MolenWarning, which would otherwise reach only the console."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MolenWarning)
            yield
        for text in dict.fromkeys(str(w.message) for w in caught if w.category is MolenWarning):
            self.report({"WARNING"}, text)
        for each in caught:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)

    def execute(self, context: Any) -> Any:
        try:
            with self.reporting_warnings():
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
