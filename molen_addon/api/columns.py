"""The base class of Molen's tables: a read-only mapping from column names to arrays."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from numpy.typing import NDArray

from ..model.errors import InputError, suggestion


class NoSuchColumnError(InputError, KeyError):
    """A column was asked for that the table does not have."""

    def __str__(self) -> str:
        return str(self.args[0])


if TYPE_CHECKING:  # to its users it is a read-only mapping, with none of a dict's further methods

    class _Names:
        def __init__(self, names: Mapping[str, None]) -> None: ...
        def __contains__(self, name: object) -> bool: ...
        def __iter__(self) -> Iterator[str]: ...
        def __len__(self) -> int: ...

else:
    _Names = dict


class ColumnTable(Mapping[str, NDArray[Any]], _Names):
    """Named columns of equal length, which a subclass may compute when they are first read.

    It is a `dict` because pandas takes any other mapping for a list of its keys. The dict itself
    holds only the names: `Mapping` comes first, and reads every value through `__getitem__`.
    """

    def __init__(self, names: Iterable[str]) -> None:
        _Names.__init__(self, dict.fromkeys(names))

    @abstractmethod
    def _column(self, name: str) -> NDArray[Any]:
        """Return the values of a column that the table has."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise NoSuchColumnError(f"there is no column {name!r}{suggestion(str(name), self)}")
        return self._column(name)

    def __contains__(self, name: object) -> bool:
        return _Names.__contains__(self, name)

    def __iter__(self) -> Iterator[str]:
        return _Names.__iter__(self)

    def __len__(self) -> int:
        return _Names.__len__(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle the attributes; the default for a dict would assign each item."""
        return _named, (type(self), list(self)), vars(self)

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} is read-only; `dict(...)` gives a copy to change")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse
    __ne__ = object.__ne__  # the opposite of Mapping's `==`, which compares the values


def _named(kind: type[ColumnTable], names: list[str]) -> ColumnTable:
    table = kind.__new__(kind)
    ColumnTable.__init__(table, names)
    return table
