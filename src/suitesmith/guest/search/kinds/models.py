"""The fields of ORM models, whose constructors take any keyword and so say nothing themselves.

Dataclasses and the models of attrs and pydantic have true signatures, and need no help.
"""

import datetime
import decimal
import uuid
from collections.abc import Iterator
from typing import Any

_DJANGO_TYPES: dict[str, type] = {"Integer": int, "Auto": int, "Float": float, "Boolean": bool}
_DJANGO_TYPES |= {"Decimal": decimal.Decimal, "DateTime": datetime.datetime, "Date": datetime.date}
_DJANGO_TYPES |= {"Duration": datetime.timedelta, "UUID": uuid.UUID, "JSON": dict}


def orm_fields(kind: type) -> dict[str, Any] | None:
    """By name, the type hint of each field of a SQLAlchemy or a Django model."""
    bases = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "sqlalchemy" in bases or "_sa_class_manager" in vars(kind):
        return dict(_sqlalchemy(kind)) if "__mapper__" in vars(kind) else None
    if "django" in bases and hasattr(kind, "_meta") and hasattr(kind, "save_base"):
        return dict(_django(kind))
    return None


def _sqlalchemy(kind: Any) -> Iterator[tuple[str, Any]]:
    for name, column in kind.__mapper__.columns.items():
        try:
            hint = column.type.python_type
        except NotImplementedError:
            hint = Any
        yield name, hint | None if getattr(column, "nullable", False) else hint
    for name, link in kind.__mapper__.relationships.items():
        yield name, list[link.mapper.class_] if link.uselist else link.mapper.class_  # type: ignore[name-defined]


def _django(kind: Any) -> Iterator[tuple[str, Any]]:
    for field in kind._meta.concrete_fields:
        internal = field.get_internal_type()
        hint = next((v for k, v in _DJANGO_TYPES.items() if k in internal), str)
        hint = field.related_model or hint
        yield field.name, hint | None if field.null else hint
