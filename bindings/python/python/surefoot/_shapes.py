"""Annotations as the shapes of JSON values: for pydantic to validate, and to salvage if it cannot.

A model is imported, and its validator built, only when a value needs it.
"""

from __future__ import annotations

import builtins
import functools
import importlib.util
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel
from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from ._cached import cached_property
from ._scalars import SCALARS, deferred

Misfits: TypeAlias = list[tuple[str, str]]
"""Each a JSON Pointer and what is wrong there."""

_CONFIG = core_schema.CoreConfig(
    extra_fields_behavior="allow", serialize_by_alias=True, hide_input_in_errors=True
)


class Inlining:
    """The models within one validator. Those that are left over get their own when first seen."""

    def __init__(self) -> None:
        self.left = 12
        self.open: set[Struct] = set()


class Shape:
    def schema(self, inlining: Inlining) -> CoreSchema:
        raise NotImplementedError

    @cached_property
    def validator(self) -> SchemaValidator:
        return SchemaValidator(self.schema(Inlining()), _CONFIG)

    def salvage(self, value: Any, path: str, misfits: Misfits) -> Any:
        """Types all of a value that fits, and leaves the rest as it came."""
        try:
            return self.validator.validate_python(value)
        except ValidationError:
            return self.salvage_parts(value, path, misfits)

    def salvage_parts(self, value: Any, path: str, misfits: Misfits) -> Any:
        found = "float" if isinstance(value, float) else type(value).__name__
        misfits.append((path, f"a {found} that does not fit its type"))
        return value


class Scalar(Shape):
    def __init__(self, make: Callable[[], CoreSchema]) -> None:
        self._make = make

    def schema(self, inlining: Inlining) -> CoreSchema:
        return self._make()


class Nullable(Shape):
    def __init__(self, inner: Shape) -> None:
        self.inner = inner

    def schema(self, inlining: Inlining) -> CoreSchema:
        return core_schema.nullable_schema(self.inner.schema(inlining))

    def salvage(self, value: Any, path: str, misfits: Misfits) -> Any:
        return None if value is None else self.inner.salvage(value, path, misfits)


class ListOf(Shape):
    def __init__(self, item: Shape) -> None:
        self._item = item

    def schema(self, inlining: Inlining) -> CoreSchema:
        return core_schema.list_schema(self._item.schema(inlining))

    def salvage_parts(self, value: Any, path: str, misfits: Misfits) -> Any:
        if not isinstance(value, list):
            return super().salvage_parts(value, path, misfits)
        return [self._item.salvage(item, f"{path}/{i}", misfits) for i, item in enumerate(value)]


class MapOf(Shape):
    def __init__(self, member: Shape) -> None:
        self._member = member

    def schema(self, inlining: Inlining) -> CoreSchema:
        return core_schema.dict_schema(core_schema.str_schema(), self._member.schema(inlining))

    def salvage_parts(self, value: Any, path: str, misfits: Misfits) -> Any:
        if not isinstance(value, dict):
            return super().salvage_parts(value, path, misfits)
        return {key: self._member.salvage(value[key], _below(path, key), misfits) for key in value}


class Layout(NamedTuple):
    wires: dict[str, str]
    """Each field's name in JSON."""
    constants: dict[str, object]
    """The members that a new model is given."""


@functools.cache
def layout(model: type[BaseModel]) -> Layout:
    fields = model.__pydantic_fields__
    wires = {name: field.serialization_alias or name for name, field in fields.items()}
    defaults = {wires[name]: field.default for name, field in fields.items()}
    kinds = (str, int, float)
    return Layout(wires, {w: value for w, value in defaults.items() if isinstance(value, kinds)})


class Struct(Shape):
    """A generated model, known by name until it is needed. It can stand in an annotation."""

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
    def fields(self) -> dict[str, Shape]:
        annotations = self.model.__annotations__.items()
        return {name: shape_in(self.model.__module__, text) for name, text in annotations}

    def link(self) -> None:
        """Imports the models that its fields name, which pydantic needs to complete the class."""
        module = vars(sys.modules[self.model.__module__])
        for annotation in self.model.__annotations__.values():
            for name in compile(annotation, "<annotation>", "eval").co_names:
                if name not in module and _exists(self._package, name.lstrip("_")):
                    module[name] = load_type(self._package, name.lstrip("_"))

    def schema(self, inlining: Inlining) -> CoreSchema:
        if inlining.left == 0 or self in inlining.open:
            return deferred(lambda value: self.validator.validate_python(value))
        inlining.left -= 1
        inlining.open.add(self)
        fields = {name: self._field(name, shape, inlining) for name, shape in self.fields.items()}
        inlining.open.remove(self)
        members = core_schema.model_fields_schema(fields, model_name=self._name)
        return core_schema.model_schema(
            self.model, members, extra_behavior="allow", config={**_CONFIG, "title": self._name}
        )

    def _field(self, name: str, shape: Shape, inlining: Inlining) -> core_schema.ModelField:
        info, schema = self.model.__pydantic_fields__[name], shape.schema(inlining)
        if not info.is_required():
            schema = core_schema.with_default_schema(schema, default=info.default)
        wire = info.serialization_alias
        return core_schema.model_field(schema, validation_alias=wire, serialization_alias=wire)

    def salvage_parts(self, value: Any, path: str, misfits: Misfits) -> Any:
        if not isinstance(value, dict):
            return super().salvage_parts(value, path, misfits)
        values, extra, given = {}, dict(value), set()
        for name, wire in layout(self.model).wires.items():
            info, place = self.model.__pydantic_fields__[name], _below(path, wire)
            if wire in extra:
                values[name] = self.fields[name].salvage(extra.pop(wire), place, misfits)
                given.add(name)
            elif info.is_required():
                values[name] = None
                misfits.append((place, "a required field is missing"))
            else:
                values[name] = info.default
        model = self.model.__new__(self.model)
        model.__setstate__(
            {
                "__dict__": values,
                "__pydantic_extra__": extra,
                "__pydantic_fields_set__": given | extra.keys(),
                "__pydantic_private__": None,
            }
        )
        return model

    def __or__(self, none: None) -> Shape:
        return Nullable(self)


_struct = functools.cache(Struct)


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


class _Names(dict[str, Any]):
    """A generated module's names. `find` gives the types that it has not imported."""

    def __init__(self, module: str, find: Callable[[str, str], object]) -> None:
        self._module, self._find = module, find

    def __missing__(self, name: str) -> Any:
        for scope in (sys.modules[self._module], builtins):
            if name in vars(scope):
                return vars(scope)[name]
        # A model that is named like a builtin is known here with an underscore before it.
        return self._find(self._module.rpartition(".")[0], name.lstrip("_"))


def shape_in(module: str, annotation: str, find: Callable[[str, str], object] = _struct) -> Shape:
    """The generator wrote the annotation, as it did the rest of the module."""
    return shape_of(eval(annotation, {}, _Names(module, find)))


def shape_of(annotation: Any) -> Shape:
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
        shape = shape_of(others[0]) if is_enum or len(others) == 1 else shape_of(Any)
        return Nullable(shape) if len(others) < len(arguments) else shape
    if annotation in SCALARS:
        return Scalar(SCALARS[annotation])
    if isinstance(annotation, type) and is_generated(annotation):
        return Struct.of(annotation)

    from pydantic import TypeAdapter

    adapter = TypeAdapter(annotation)
    return Scalar(lambda: deferred(adapter.validate_python))


def _below(path: str, name: str) -> str:
    return f"{path}/{name.replace('~', '~0').replace('/', '~1')}"
