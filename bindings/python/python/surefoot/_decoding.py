"""JSON as typed values. A value that departs from its schema is still handed over."""

from __future__ import annotations

import contextlib
import functools
import json
from typing import Any

from . import _native
from ._exact import ExactFloat
from ._scalars import Rounded, reading_reply
from ._shapes import Decoded, Shape, Walk
from ._structs import shape_of


class Decoder:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._for_status = functools.cache(shape.for_status)

    def decode(self, data: bytes, status: int | None = None) -> Decoded:
        """`status` is given for a whole reply. It raises only what `json.loads` can raise."""
        shape = self.shape if status is None else self._for_status(status)
        outer = reading_reply.set(True)
        try:
            # pydantic's parser reads every fraction as a float.
            if not _native.has_long_fraction(data):
                try:
                    return Decoded(shape.validator.validate_json(data))
                except (ValueError, Rounded, RecursionError):
                    pass
            return Walk().decode(shape, json.loads(data, parse_float=ExactFloat))
        finally:
            reading_reply.reset(outer)


@functools.lru_cache(maxsize=256)
def decoder_for(annotation: object) -> Decoder:
    return Decoder(shape_of(annotation))


def decode_quietly(annotation: object, data: bytes) -> Any:
    """`None` unless the data is JSON of the right kind."""
    decoder = decoder_for(annotation)
    with contextlib.suppress(ValueError, RecursionError):
        value, misfits, _ = decoder.decode(data)
        return value if all(misfit.path for misfit in misfits) else None
    return None
