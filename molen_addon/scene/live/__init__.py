"""Live editing. The declaration stored on a root is the only truth, and all else follows it."""

from ..data.window import complain
from ..workers.work import Solved
from .editing import (
    cancel,
    create,
    document_of,
    edit,
    options_of,
    rebuild,
    replace_document,
    set_options,
    set_source,
)
from .events import register, unregister
from .history import derived
from .naming import rename
from .scheduler import finish_quick, warm_up
from .selection import select, selected
from .status import Status, solved, status_of
from .tasks import run, settle

__all__ = [
    "Solved",
    "Status",
    "cancel",
    "complain",
    "create",
    "derived",
    "document_of",
    "edit",
    "finish_quick",
    "options_of",
    "rebuild",
    "register",
    "rename",
    "replace_document",
    "run",
    "select",
    "selected",
    "set_options",
    "set_source",
    "settle",
    "solved",
    "status_of",
    "unregister",
    "warm_up",
]
