"""Generated models as shapes, and the annotations that lead from one to the next.

An SDK may have thousands of models that refer to each other. So a model is imported, and its
validator built, only when a value needs it.
"""

from __future__ import annotations

import ast
import builtins
import functools
import importlib.util
import inspect
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from ._cached import cached_property
from ._scalars import SCALARS, in_python, reading_reply
from ._shapes import (
    CONFIG,
    MISSING,
    Decoded,
    Inlining,
    ListOf,
    MapOf,
    Nullable,
    Scalar,
    Shape,
    Walk,
    combine,
    mismatch,
)


class Layout(NamedTuple):
    wires: dict[str, str]
    """Each field's name in JSON."""
    constants: dict[str, object]
    """The required members that have only one value, which a new model is given."""


@functools.cache
def layout(model: type[BaseModel]) -> Layout:
    fields = model.model_fields
    wires = {name: field.serialization_alias or name for name, field in fields.items()}
    defaults = {wires[name]: field.default for name, field in fields.items()}
    kinds = (str, int, float)
    return Layout(wires, {w: value for w, value in defaults.items() if isinstance(value, kinds)})


class Field(NamedTuple):
    name: str
    shape: Shape
    info: FieldInfo


class Struct(Shape):
    """A generated model, known by name until it is needed."""

    def __init__(self, package: str, name: str) -> None:
        self._package, self._name = package, name

    @staticmethod
    def of(model: type) -> Struct:
        return _struct(model.__module__.rpartition(".")[0], model.__name__)

    @cached_property
    def model(self) -> type[BaseModel]:
        model: type[BaseModel] = load_type(self._package, self._name)
        return model

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By their names in JSON."""
        return {
            info.serialization_alias or name: Field(name, self._shapes[name], info)
            for name, info in self.model.model_fields.items()
        }

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        annotations = inspect.get_annotations(self.model).items()
        return {name: shape_in(self.model.__module__, text) for name, text in annotations}

    @property
    def extra(self) -> Shape | None:
        """The type of its undeclared members, if the schema gives one."""
        members = self._shapes.get("__extra__")
        return members.member if isinstance(members, MapOf) else None

    def import_field_types(self) -> None:
        """pydantic cannot complete the class until its module has every name that it mentions."""
        module = vars(sys.modules[self.model.__module__])
        for annotation in inspect.get_annotations(self.model).values():
            names = (node.id for node in ast.walk(_parse(annotation)) if isinstance(node, ast.Name))
            for name in names:
                if name not in module and _exists(self._package, name.lstrip("_")):
                    module[name] = load_type(self._package, name.lstrip("_"))

    def schema(self, inlining: Inlining) -> CoreSchema:
        if inlining.left == 0 or self in inlining.open:
            return in_python(lambda value: self.validator.validate_python(value))
        inlining.left -= 1
        inlining.open.add(self)
        members = core_schema.model_fields_schema(
            {field.name: _field_schema(field, inlining) for field in self.fields.values()},
            model_name=self._name,
            extras_schema=self.extra.schema(inlining) if self.extra else None,
        )
        inlining.open.remove(self)
        return core_schema.model_schema(
            self.model, members, extra_behavior="allow", config={**CONFIG, "title": self._name}
        )

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        if not isinstance(value, dict):
            return Decoded(value) if isinstance(value, self.model) else mismatch(value)
        parts, given, failed = {}, {}, False
        for wire, (name, shape, info) in self.fields.items():
            # Only an optional field has `None` for its default.
            is_required = info.default is not None and (reading_reply.get() or info.is_required())
            if wire in value or is_required:
                part = parts[wire] = walk.decode(shape, value.get(wire, MISSING), depth + 1)
                failed |= is_required and part.failed
            if wire in value:
                given[name] = part.value
        extra = {key: member for key, member in value.items() if key not in self.fields}
        if self.extra is not None:
            for key, member in extra.items():
                parts[key] = walk.decode(self.extra, member, depth + 1)
                extra[key] = parts[key].value
        model = self._blank.model_copy(update=given)
        # These are added apart, since one may be spelt like a field's name in Python.
        if model.model_extra is not None:
            model.model_extra.update(extra)
        model.model_fields_set.update(extra)
        return combine(model, parts.items(), failed)

    @cached_property
    def _blank(self) -> BaseModel:
        """A model with no field set, in which even the required ones read as `None`."""
        blank = self.model.model_construct(set())
        values = vars(blank)
        values.update({name: values.pop(name, None) for name in self.model.model_fields})
        return blank


_struct = functools.cache(Struct)


def _field_schema(field: Field, inlining: Inlining) -> core_schema.ModelField:
    schema, info = field.shape.schema(inlining), field.info

    def constant() -> object:
        if reading_reply.get():
            raise ValueError("a required field is missing")
        return info.default

    if info.default is None:
        schema = core_schema.with_default_schema(schema, default=None)
    elif not info.is_required():
        schema = core_schema.with_default_schema(schema, default_factory=constant)
    wire = info.serialization_alias
    return core_schema.model_field(schema, validation_alias=wire, serialization_alias=wire)


def is_generated(model: type) -> bool:
    return ".types._" in model.__module__


def load_type(package: str, name: str) -> Any:
    """A model, enum, union or typed dict. Each has a module of its name, so no index is needed."""
    for owner in (name, re.sub(r"Param_*$", "", name)):
        if _exists(package, owner):
            module = importlib.import_module(_module(package, owner))
            if name in vars(module):
                return vars(module)[name]
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


def _module(package: str, name: str) -> str:
    return f"{package}.{re.sub(r'[A-Z]', lambda capital: '_' + capital[0].lower(), name)}"


def _exists(package: str, name: str) -> bool:
    return name[:1].isupper() and importlib.util.find_spec(_module(package, name)) is not None


@functools.cache
def _parse(annotation: str) -> ast.expr:
    return ast.parse(annotation, mode="eval").body


def shape_in(module: str, annotation: str, find: Callable[[str, str], object] = _struct) -> Shape:
    """The shape of an annotation in a generated module. `find` gives a type that it lacks."""

    def look_up(name: str) -> Any:
        for scope in (sys.modules[module], builtins):
            if name in vars(scope):
                return vars(scope)[name]
        # A model that is named like a builtin is imported with an underscore before its name.
        return find(module.rpartition(".")[0], name.lstrip("_"))

    def shape(node: ast.expr) -> Shape:
        match node:
            case ast.Name(name):
                return shape_of(look_up(name))
            case ast.Attribute(ast.Name(package), name):
                return shape_of(getattr(look_up(package), name))
            case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)):
                return Nullable(shape(inner))
            case ast.Subscript(ast.Name(name), item) if look_up(name) is list:
                return ListOf(shape(item))
            case ast.Subscript(ast.Name(name), ast.Tuple([_, member])) if look_up(name) is dict:
                return MapOf(shape(member))
            case ast.Subscript(ast.Name(name), value) if look_up(name) is typing.Literal:
                return shape_of(type(ast.literal_eval(value)))
        raise TypeError(f"{module} has the annotation {annotation!r}; generate the SDK again")

    return shape(_parse(annotation))


def shape_of(annotation: Any) -> Shape:
    """The shape of an annotation that is an object, such as `list[types.Payment]`."""
    if isinstance(annotation, Shape):
        return annotation
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated and isinstance(arguments[1], Shape):
        return arguments[1]
    if origin is typing.Literal:
        return shape_of(type(arguments[0]))
    if origin is list:
        return ListOf(shape_of(arguments[0]))
    if origin is dict:
        return MapOf(shape_of(arguments[1]))
    if origin in (typing.Union, types.UnionType):
        others = [argument for argument in arguments if argument is not type(None)]
        # An enum is its known members, or any other of their kind.
        is_enum = typing.get_origin(others[0]) is typing.Literal
        shape = shape_of(others[0]) if is_enum or len(others) == 1 else _any_of(others)
        return Nullable(shape) if len(others) < len(arguments) else shape
    if annotation in SCALARS:
        return Scalar(SCALARS[annotation])
    if isinstance(annotation, type) and is_generated(annotation):
        return Struct.of(annotation)
    return _application_type(annotation)


def _any_of(annotations: list[Any]) -> Shape:
    """A union that the application wrote, which has no table to choose by, so pydantic chooses."""
    shapes = [shape_of(annotation) for annotation in annotations]
    return Scalar(lambda: core_schema.union_schema([one.schema(Inlining()) for one in shapes]))


def _application_type(annotation: Any) -> Shape:
    """It fits or fails as a whole, so our models within it are not held to a reply's rules."""
    from pydantic import TypeAdapter

    adapter = TypeAdapter(annotation)

    def validate(value: object) -> object:
        outer = reading_reply.set(False)
        try:
            return adapter.validate_python(value)
        finally:
            reading_reply.reset(outer)

    return Scalar(lambda: in_python(validate))
