"""What a generated SDK knows of one operation. Nothing is parsed or built before its first call."""

from __future__ import annotations

import contextlib
import json
import sys
import warnings
from collections.abc import Mapping
from types import FrameType
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from . import _native
from ._cached import cached_property
from ._encoding import UNSET, members, to_json
from .errors import checked, invalid, unreadable
from .files import to_body, to_form

if TYPE_CHECKING:
    from ._decoding import Decoder

TEXT = "text"
"""In place of a type: the data is not JSON."""


class MissingArgument(TypeError):
    """A mistake in a method's signature, which is raised as Python would raise it."""


class Read:
    """Turns a reply's data into a value of one type. It raises nothing but `DecodeError`."""

    def __init__(self, module: str, annotation: str | None) -> None:
        self._module, self._annotation = module, annotation

    def __call__(self, reply: _native.Reply, data: bytes) -> Any:
        try:
            if self._annotation == TEXT:
                return data.decode(errors="replace")
            return None if self._annotation is None else self._decoder(reply, data)
        except Exception as error:
            raise unreadable(reply, error)  # noqa: B904

    def load(self) -> Self:
        """Imports what it needs. By the time a reply comes, a burst may have every descriptor."""
        if self._annotation not in (None, TEXT):
            with contextlib.suppress(Exception):  # It is tried again, and reported, with a reply.
                self._decoder.shape.validator  # noqa: B018
        return self

    @cached_property
    def _decoder(self) -> Decoder:
        from ._decoding import decoder_in

        assert self._annotation is not None
        return decoder_in(self._module, self._annotation)


class Operation:
    """Types are annotations as text, to be read in `module`."""

    def __init__(
        self,
        module: str,
        descriptor: str,
        *,
        reply: str | None = None,
        item: str | None = None,
        progress: str | None = None,
        result: str | None = None,
        required: Mapping[str, str] | None = None,
        constants: Mapping[str, object] | None = None,
        sends_text: bool = False,
    ) -> None:
        self._module, self._json = module, descriptor
        self._reply, self._item, self._progress, self._result = reply, item, progress, result
        self._required = required or {}
        self._constants = constants
        self._sends_text = sends_text

    @cached_property
    def descriptor(self) -> _native.Descriptor:
        if self._details.get("deprecated"):
            self._warn()
        return checked(_native.Descriptor, self._json)

    @property
    def name(self) -> str:
        return str(self._details["name"])

    @cached_property
    def read_reply(self) -> Read:
        return Read(self._module, self._reply).load()

    @cached_property
    def read_item(self) -> Read:
        """For a page's list of items, an event, or a batch's value."""
        return Read(self._module, self._item).load()

    @cached_property
    def read_progress(self) -> Read:
        return Read(self._module, self._progress)

    @cached_property
    def read_result(self) -> Read:
        return Read(self._module, self._result)

    def give_body(
        self,
        call: _native.Call,
        body: Any,
        fields: dict[str, object] | None,
        extra: Mapping[str, object] | None,
    ) -> None:
        """`fields` were given as arguments, and go over the members of a whole `body`."""
        if fields is not None:
            body = self._gather(body, fields)
        if extra:
            body = {**(members(body) if body is not UNSET else self._constants or {}), **extra}
        if body is UNSET:
            return
        encoding = self._body.get("encoding")
        if encoding == "multipart":
            parts = self._body.get("fields", {})
            files = [name for name, part in parts.items() if part.get("file")]
            call.set_body(to_form(members(body), files))
        elif encoding == "raw":
            if self._sends_text and not isinstance(body, str):
                raise invalid(f"the body must be a str, not {type(body).__name__}")
            call.set_body(to_body(body.encode() if self._sends_text else body))
        else:
            call.set_json(to_json(body))

    def _gather(self, body: object, fields: dict[str, object]) -> object:
        if body is not UNSET:
            given = {wire: value for wire, value in fields.items() if value is not UNSET}
            return {**members(body), **given}
        if not self._body.get("required") and all(value is UNSET for value in fields.values()):
            return UNSET
        for wire, name in self._required.items():
            if fields[wire] is UNSET:
                raise MissingArgument(f"{self.name}() missing required keyword argument {name!r}")
        return {**self._constants, **fields} if self._constants else fields

    @cached_property
    def _details(self) -> dict[str, Any]:
        details: dict[str, Any] = json.loads(self._json)
        return details

    @cached_property
    def _body(self) -> dict[str, Any]:
        return self._details.get("body") or {}

    def _warn(self) -> None:
        """Blames the application's line, since Python shows the warning only for that."""
        ours = {name.partition(".")[0] for name in (__name__, self._module, "functools")}
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ours:
            frame, level = frame.f_back, level + 1
        warnings.warn(f"{self.name} is deprecated", DeprecationWarning, stacklevel=level)
