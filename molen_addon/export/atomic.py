"""Atomic file writing: a failure leaves no partial file, and does not harm an existing one."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..model.errors import InputError


def spare(source: str | None, outputs: Iterable[str | os.PathLike[str]], why: str) -> None:
    """Raise InputError, with the reason `why`, if any of the outputs is the input file `source`."""
    for output in outputs:
        with suppress(OSError):
            if source and Path(output).samefile(source):
                raise InputError(f"cannot write {output}: {why}")


def _is_read_only(file: Path) -> bool:
    """Check the file's mode as well as access, since the superuser has access to any file."""
    return not (os.access(file, os.W_OK) and file.stat().st_mode & 0o222)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds.

    Missing folders are made. A link is followed, and an existing file keeps its permissions. A
    read-only file is refused, though its folder's permissions would let it be replaced.
    """
    if "\0" in os.fspath(path):
        raise InputError(f"cannot write {os.fspath(path)!r}: a name cannot hold a null character")
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".molen-{secrets.token_hex(6)}{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a plain file")
        if target.exists() and _is_read_only(target):
            raise InputError(f"cannot write {path}: it is read-only")
        if blocked := next((each for each in target.parents if each.is_file()), None):
            raise InputError(f"cannot write {path}: {blocked.name} is a file, not a folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as file:  # a full disk may show only now, and power may fail
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            scratch.unlink()
