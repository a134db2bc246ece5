"""Replies as typed values. One that departs from its schema is still handed over."""

from __future__ import annotations

import contextlib
import functools
import json
from typing import Any

from pydantic_core import ValidationError

from . import _native
from ._exact import ExactFloat
from ._scalars import reading_reply
from ._shapes import Misfits, Nullable, Shape, shape_in, shape_of
from ._waiting import wait
from .errors import from_parts
from .response import parse_json

# Every item of a page may be wrong in the same way.
_MOST_REPORTED = 20


class Decoder:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def __call__(self, reply: _native.Reply, data: bytes) -> Any:
        misfits: Misfits = []
        outer = reading_reply.set(True)
        try:
            value = self._read(reply, data, misfits)
        finally:
            reading_reply.reset(outer)
        if misfits:
            wait(reply.misfits(misfits[:_MOST_REPORTED]))
        return value

    def _read(self, reply: _native.Reply, data: bytes, misfits: Misfits) -> Any:
        if not _native.has_long_fraction(data):
            try:
                return self.shape.validator.validate_json(data)
            except (ValidationError, RecursionError):
                pass
        # A declared redirect, "not modified" and a DELETE's 404 are results that have no value.
        if not data.strip() and (isinstance(self.shape, Nullable) or reply.status() >= 300):
            return None
        try:
            return self.shape.salvage(parse_json(reply, data, parse_float=ExactFloat), "", misfits)
        except RecursionError:
            raise from_parts(reply.undecodable("the reply is nested too deeply")) from None


def decoder_in(module: str, annotation: str) -> Decoder:
    return Decoder(shape_in(module, annotation))


@functools.lru_cache(maxsize=256)
def decoder_for(annotation: object) -> Decoder:
    return Decoder(shape_of(annotation))


def decode_quietly(annotation: object, data: bytes) -> Any:
    """`None` unless the data is JSON of the right kind."""
    shape, misfits = decoder_for(annotation).shape, Misfits()
    with contextlib.suppress(ValueError, RecursionError):
        value = shape.salvage(json.loads(data, parse_float=ExactFloat), "", misfits)
        return value if all(path for path, _ in misfits) else None
    return None
