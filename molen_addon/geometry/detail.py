"""The level of detail of displayed outlines and meshes. Cut files have their own tolerance."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The factor on the usual chord tolerance. The number of chords goes as 1 / sqrt(factor).
DETAILS = {"coarse": 6.25, "normal": 1.0, "fine": 0.16}
_slack = ContextVar("slack", default=1.0)


def slack() -> float:
    """Return the factor on chord tolerances that the current level of detail sets."""
    return _slack.get()


@contextmanager
def detailed(detail: str) -> Iterator[None]:
    """Set the level of detail of the outlines and solids that this thread makes in the block."""
    token = _slack.set(DETAILS[detail])
    try:
        yield
    finally:
        _slack.reset(token)
