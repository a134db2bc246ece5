"""A span for each request, once the application has imported OpenTelemetry."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._callbacks import log

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer


class Started(NamedTuple):
    end: Callable[..., None]
    parent: str
    state: str


def start_span(name: str, attributes: str) -> Started | None:
    """Runs in the caller's context, so the caller's span is the parent."""
    try:
        from opentelemetry.trace import SpanKind

        details = dict(json.loads(attributes))
        span = _tracer().start_span(name, kind=SpanKind.CLIENT, attributes=details)
        context = span.get_span_context()
        if context.is_valid:
            parent = f"00-{context.trace_id:032x}-{context.span_id:016x}-{context.trace_flags:02x}"
            return Started(functools.partial(_end, span), parent, context.trace_state.to_header())
    except Exception:
        with contextlib.suppress(Exception):
            log.exception("a span could not be started")
    return None


def _end(span: Span, attributes: list[Any], failed: bool) -> None:
    from opentelemetry.trace import StatusCode

    if span.is_recording():
        span.set_attributes(dict(attributes))
        if failed:
            span.set_status(StatusCode.ERROR)
    span.end()


@functools.cache
def _tracer() -> Tracer:
    from opentelemetry.trace import get_tracer

    return get_tracer(log.name, _native.VERSION)
