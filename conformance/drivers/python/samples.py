"""What the SDK read from a reply of `samples`, as the `decode` command reports it."""

import base64
import binascii
import contextlib
import math
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from conformance import Model, UnknownVariant, types
from surefoot._encoding import to_json

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def report(operation, result):
    answer = {"written": to_json(result), "variants": {}, "values": {}}
    if isinstance(result, types.Sample):
        answer.update(variants=dict(_variants(result)), values=dict(_values(result)))
    elif operation == "samples.create":
        answer["variants"] = {"reply": _variant(result)}
    return answer


def _variant(value):
    is_known = isinstance(value, Model) and not isinstance(value, UnknownVariant)
    return type(value).__name__ if is_known else "unrecognised"


def _scalar(value):
    names = {int: "integer", str: "string"}
    if not isinstance(value, list):
        return names.get(type(value), "unrecognised")
    fitting = (f"{name}s" for kind, name in names.items() if all(type(x) is kind for x in value))
    return next(fitting, "unrecognised")


def _tree(node):
    yield _variant(node)
    while isinstance(node, types.Left | types.Right):
        node = node.next
        yield _variant(node)


def _variants(sample):
    names = {"pick": _variant, "figure": _variant, "scalar": _scalar, "tree": lambda t: [*_tree(t)]}
    for field in names.keys() & sample.model_fields_set:
        yield field, names[field](getattr(sample, field))
    if sample.panel and "gauge" in sample.panel.model_fields_set:
        yield "gauge", _variant(sample.panel.gauge)


def _values(sample):
    for name, kind in {"count": int, "small": int, "price": Decimal}.items():
        if type(value := getattr(sample, name)) is kind:
            yield name, str(value)
    for name, value in {
        "ratio": sample.ratio,
        "quote": sample.quote and sample.quote.price,
    }.items():
        if isinstance(value, int | float) and math.isfinite(value):
            yield name, float(value)
    if sample.blob:
        with contextlib.suppress(binascii.Error):
            padded = sample.blob + "=" * (-len(sample.blob) % 4)
            yield "blob", list(base64.b64decode(padded, altchars="-_", validate=True))
    if isinstance(sample.at, datetime):
        yield "at", (sample.at - EPOCH) // timedelta(milliseconds=1)
    if isinstance(sample.day, date):
        yield "day", [sample.day.year, sample.day.month, sample.day.day]
    if sample.shelf:
        members = sample.shelf.model_extra.items()
        yield "shelf", {name: one.count for name, one in members if isinstance(one, types.Counter)}
