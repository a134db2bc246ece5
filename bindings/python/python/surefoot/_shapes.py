"""The types of JSON values, each of which can be decoded in two ways.

`Shape.schema` is for pydantic, which is fast, but accepts only a value that fits throughout.
`Shape.decode` walks any value in Python, types what fits, and leaves the rest as it came.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic_core import CoreSchema, SchemaValidator, core_schema

from ._cached import cached_property
from ._scalars import Rounded, integer, reading_reply

CONFIG = core_schema.CoreConfig(
    extra_fields_behavior="allow", serialize_by_alias=True, hide_input_in_errors=True
)
MISSING = object()
"""Stands for a required member that an object lacks."""

_FAST_LEVELS = 3
"""A walk offers values to pydantic down to this depth. Every level would take quadratic time."""


class Misfit(NamedTuple):
    path: str
    """A JSON Pointer."""
    message: str


class Decoded(NamedTuple):
    value: Any
    misfits: Sequence[Misfit] = ()
    failed: bool = False
    """There is a misfit that no optional field contains, so a union must try another variant."""


_ABSENT = Decoded(None, [Misfit("", "a required field is missing")], failed=True)


class Inlining:
    """Counts the models in one validator. Any further model gets its own when it is first met."""

    def __init__(self) -> None:
        self.left = 12
        self.open: set[Shape] = set()


class Shape:
    def schema(self, inlining: Inlining) -> CoreSchema:
        raise NotImplementedError

    @cached_property
    def validator(self) -> SchemaValidator:
        return SchemaValidator(self.schema(Inlining()), CONFIG)

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        raise NotImplementedError

    def for_status(self, status: int) -> Shape:
        """What a whole reply with this status is read as."""
        return self


class Walk:
    """One pass over a value. It remembers its results, since a union's variants share parts."""

    def __init__(self) -> None:
        self._results: dict[tuple[Shape, int], Decoded] = {}
        self._fast_levels = _FAST_LEVELS if reading_reply.get() else 0

    def decode(self, shape: Shape, value: Any, depth: int = 0) -> Decoded:
        if not isinstance(value, (dict, list)):
            return _ABSENT if value is MISSING else shape.decode(value, self, depth)
        key = shape, id(value)
        result = self._results.get(key)
        # A list at the top is offered item by item, so that one misfit does not repeat the work.
        if result is None and depth < self._fast_levels and (depth or type(value) is dict):
            try:
                return Decoded(shape.validator.validate_python(value))
            except (ValueError, Rounded, RecursionError):
                pass
        if result is None:
            result = self._results[key] = shape.decode(value, self, depth)
        return result


def combine(value: object, parts: Iterable[tuple[object, Decoded]], failed: bool) -> Decoded:
    """A list or an object, with the misfits of its parts, each given with its index or name."""
    misfits = [
        Misfit(f"/{str(key).replace('~', '~0').replace('/', '~1')}{path}", message)
        for key, part in parts
        if part.misfits
        for path, message in part.misfits
    ]
    return Decoded(value, misfits, failed)


def mismatch(value: object) -> Decoded:
    found = "float" if isinstance(value, float) else type(value).__name__
    return Decoded(value, [Misfit("", f"a {found} that does not fit its type")], failed=True)


class Scalar(Shape):
    def __init__(self, make: Callable[[], CoreSchema]) -> None:
        self._make = make

    def schema(self, inlining: Inlining) -> CoreSchema:
        return self._make()

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        try:
            return Decoded(self.validator.validate_python(value))
        except Rounded:
            return Decoded(value, [Misfit("", "a number with more digits than a double holds")])
        except ValueError:
            return mismatch(value)


class Nullable(Shape):
    def __init__(self, inner: Shape) -> None:
        self._inner = inner

    def schema(self, inlining: Inlining) -> CoreSchema:
        return core_schema.nullable_schema(self._inner.schema(inlining))

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        return Decoded(None) if value is None else self._inner.decode(value, walk, depth)

    def for_status(self, status: int) -> Shape:
        inner = self._inner.for_status(status)
        return self if inner is self._inner else Nullable(inner)


class ListOf(Shape):
    def __init__(self, item: Shape) -> None:
        self._item = item

    def schema(self, inlining: Inlining) -> CoreSchema:
        return core_schema.list_schema(self._item.schema(inlining))

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        if not isinstance(value, list | tuple):
            return mismatch(value)
        items = [walk.decode(self._item, item, depth + 1) for item in value]
        failed = any(item.failed for item in items)
        return combine([item.value for item in items], enumerate(items), failed)


class MapOf(Shape):
    def __init__(self, member: Shape) -> None:
        self.member = member

    def schema(self, inlining: Inlining) -> CoreSchema:
        return core_schema.dict_schema(core_schema.str_schema(), self.member.schema(inlining))

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        if not isinstance(value, dict):
            return mismatch(value)
        members = {key: walk.decode(self.member, value[key], depth + 1) for key in value}
        failed = any(member.failed for member in members.values())
        return combine({key: one.value for key, one in members.items()}, members.items(), failed)


# Each is an `int`. A reply's is a misfit outside its range, which for a plain `int` is 64 bits.
Int32: TypeAlias = Annotated[int, Scalar(lambda: integer(-(2**31), 2**31 - 1))]
UInt64: TypeAlias = Annotated[int, Scalar(lambda: integer(0, 2**64 - 1))]
BigInt: TypeAlias = Annotated[int, Scalar(lambda: integer(None, None))]
