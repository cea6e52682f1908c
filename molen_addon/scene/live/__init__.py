"""Live editing: this is where a sidebar edit lands.

A mechanism's declaration, stored as JSON on its root object, is the only truth. A change to it goes
in, and updated objects, baked keys and a `Status` for the panels come out:

1. A sidebar field (`scene.ui.fields`) or an operator calls `edit`, in this package's `editing`
   module. Start there. It stores the changed declaration at once.
2. `scheduler` starts a job for it, and a timer collects the results.
3. `scene.workers.work` is that job. In a worker process it solves the mechanism, poses it and bakes
   its motion.
4. `scheduler` hands each result to `scene.build`, which writes the objects, and `history` puts that
   change into the right undo step.

`events` catches up after undo and loading, `following` turns the user's keyframes into edits, and
`tasks` runs other long work, such as exports.
"""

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
