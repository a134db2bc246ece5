"""Files to upload."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import AsyncIterable, Collection, Iterable, Mapping, Set
from typing import IO, Any, TypeAlias

from . import _native
from ._callbacks import Callback
from ._encoding import UNSET, to_json
from .errors import InvalidInputError, invalid

_PIECE = 256 * 1024

_Content: TypeAlias = bytes | os.PathLike[str] | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]


class File:
    """Content with the name and the media type that the server should see."""

    def __init__(
        self, content: _Content, *, name: str | None = None, media_type: str | None = None
    ) -> None:
        self.content = content
        self.name = name
        self.media_type = media_type


FileContent: TypeAlias = _Content | File
"""Bytes, a `Path`, a binary file, or pieces in turn. What cannot be rewound is never retried."""


def _piece(piece: object) -> bytes | bytearray | memoryview:
    if not isinstance(piece, bytes | bytearray | memoryview):
        raise invalid(f"a file must give bytes, not {type(piece).__name__}")
    return piece


class _Reader(Callback):
    subject = "reading the file"

    def resolve(self, invocation: _native.Invocation, result: object) -> None:
        invocation.resolve(bytes(_piece(result)), None)

    def explain(self, error: Exception) -> str:
        return str(error) if isinstance(error, InvalidInputError) else super().explain(error)


class _Seekable(_Reader):
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()
        # A read for an abandoned attempt may still be running in another thread.
        self._lock = threading.Lock()

    def __call__(self, offset: int, /) -> bytes:
        with self._lock:
            self._file.seek(self._start + offset)
            return self._file.read(_PIECE)


class _Once(_Reader):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)

    def __call__(self, offset: int, /) -> bytes:
        # To the core an empty piece is the end.
        return next((piece for piece in self._pieces if piece != b""), b"")


class _AsyncOnce(_Reader):
    is_async = True

    def __init__(self, pieces: AsyncIterable[bytes]) -> None:
        self._pieces = aiter(pieces)

    async def __call__(self, offset: int, /) -> bytes:
        async for piece in self._pieces:
            if piece != b"":
                return piece
        return b""


def to_body(given: Any) -> _native.Body:
    file = given if isinstance(given, File) else File(given)
    name = file.name
    if name is None and isinstance(path := getattr(file.content, "name", None), str):
        name = os.path.basename(path)
    return _content(file.content).labelled(name, file.media_type)


def _content(content: Any) -> _native.Body:
    if isinstance(content, bytes | bytearray | memoryview):
        return _native.Body.of_bytes(bytes(content))
    if isinstance(content, os.PathLike):
        return _native.Body.of_path(content)
    if isinstance(content, str):
        raise invalid("a str could be a path or the content; give a Path, or bytes")
    if isinstance(content, io.TextIOBase):
        raise invalid('the file is open as text; open it with "rb"')
    if isinstance(content, io.IOBase) and (content.closed or not content.readable()):
        raise invalid('the file is not open for reading; open it with "rb"')
    if isinstance(content, list | tuple):
        for piece in content:
            _piece(piece)
    if isinstance(content, AsyncIterable):
        return _native.Body.of_reader(_AsyncOnce(content), False)
    if hasattr(content, "read"):
        if getattr(content, "seekable", bool)():
            return _native.Body.of_reader(_Seekable(content), True)
        return _native.Body.of_reader(_Once(iter(lambda: content.read(_PIECE), b"")), False)
    if isinstance(content, Iterable) and not isinstance(content, Mapping | Set):
        return _native.Body.of_reader(_Once(content), False)
    raise invalid(f"a {type(content).__name__} is not a file; give a Path, or bytes")


def to_form(members: Mapping[str, Any], declared: Collection[str]) -> _native.Body:
    """A multipart body. `declared` names the members that the API says are files."""
    fields: dict[str, object] = {}
    files: list[tuple[str, _native.Body]] = []
    for name, value in members.items():
        values = value if isinstance(value, list | tuple) else [value]
        if value is UNSET or value is None or not (name in declared or any(map(_is_file, values))):
            fields[name] = value
        else:
            files += [(name, to_body(file)) for file in values]
    return _native.Body.of_parts(to_json(fields), files)


def _is_file(value: object) -> bool:
    return isinstance(value, File | bytes | os.PathLike | io.IOBase)
