"""An NPZ file whose arrays all grow at once.

It is a ZIP of uncompressed .npy members. Their sizes are known, so each has its place from the
start; `zipfile` can write only one member at a time. The records are those of PKWARE's APPNOTE,
always in their 64-bit form, so that small and huge files take the same path.
"""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Sequence
from typing import IO

import numpy as np

from ...geometry.arrays import Array

_NUMBER = np.dtype("<f8")
_VERSION = 45  # 4.5, the first with 64-bit sizes
_UTF8_NAMES = 0x800
_DATE = 0x21  # 1 January 1980, the earliest: the same run gives the same bytes
_ELSEWHERE = 0xFFFFFFFF  # a 32-bit field whose value is in a 64-bit one


class Archive:
    """Arrays of `count` numbers each. Call `extend` until they are full, and then `finish`."""

    def __init__(self, file: IO[bytes], names: Sequence[str], count: int) -> None:
        self._file, self.filled = file, 0
        self._names = [f"{name}.npy".encode() for name in names]
        header = io.BytesIO()
        description = {"descr": _NUMBER.str, "fortran_order": False, "shape": (count,)}
        np.lib.format.write_array_header_1_0(header, description)  # type: ignore[no-untyped-call, unused-ignore]
        self._npy_header = header.getvalue()
        self._size = len(self._npy_header) + count * _NUMBER.itemsize
        self._checksums = [zlib.crc32(self._npy_header)] * len(names)
        self._offsets = [0]  # of each member, and last of the directory
        for index in range(len(names)):
            self._offsets.append(self._offsets[-1] + len(self._local_header(index)) + self._size)
        self._starts = [end - count * _NUMBER.itemsize for end in self._offsets[1:]]

    def extend(self, block: Array) -> None:
        """Add a row of the block (arrays, n) to each array."""
        for index, row in enumerate(block.astype(_NUMBER, copy=False)):
            self._file.seek(self._starts[index] + self.filled * _NUMBER.itemsize)
            self._file.write(row)
            self._checksums[index] = zlib.crc32(row, self._checksums[index])
        self.filled += block.shape[1]

    def read(self, index: int, start: int, count: int) -> Array:
        self._file.seek(self._starts[index] + start * _NUMBER.itemsize)
        return np.frombuffer(self._file.read(count * _NUMBER.itemsize), _NUMBER)

    def finish(self) -> None:
        file, count, start = self._file, len(self._names), self._offsets[-1]
        for index in range(count):
            file.seek(self._offsets[index])
            file.write(self._local_header(index) + self._npy_header)
        file.seek(start)
        size = file.write(b"".join(map(self._directory_entry, range(count))))
        end = (44, _VERSION, _VERSION, 0, 0, count, count, size, start)
        file.write(b"PK\6\6" + struct.pack("<Q2H2I4Q", *end))
        file.write(b"PK\6\7" + struct.pack("<IQI", 0, start + size, 1))
        few, near = min(count, 0xFFFF), min(start, _ELSEWHERE)
        file.write(b"PK\5\6" + struct.pack("<4H2IH", 0, 0, few, few, size, near, 0))

    def _description(self, index: int, *wide: int) -> tuple[bytes, bytes]:
        """The fields that both of a member's records have; and its name, with the 64-bit fields."""
        name = self._names[index]
        extra = struct.pack(f"<2H{len(wide)}Q", 1, 8 * len(wide), *wide)
        fields = struct.pack("<5HI", _VERSION, _UTF8_NAMES, 0, 0, _DATE, self._checksums[index])
        fields += struct.pack("<2I2H", _ELSEWHERE, _ELSEWHERE, len(name), len(extra))
        return fields, name + extra

    def _local_header(self, index: int) -> bytes:
        return b"PK\3\4" + b"".join(self._description(index, self._size, self._size))

    def _directory_entry(self, index: int) -> bytes:
        fields, tail = self._description(index, self._size, self._size, self._offsets[index])
        # Made on Unix, as a plain file that all may read.
        maker, mode = struct.pack("<2B", _VERSION, 3), 0o100644 << 16
        return b"PK\1\2" + maker + fields + struct.pack("<3H2I", 0, 0, 0, mode, _ELSEWHERE) + tail
