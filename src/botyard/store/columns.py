"""Makes a table from a record's annotations, so that a column is declared once."""

import dataclasses
from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAlias,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.schema import SchemaItem

from botyard.common.secrets import redact

T = TypeVar("T")

Redacted: TypeAlias = Annotated[T, "redacted"]
"""Free text from outside. Known secrets are masked in it before it is stored."""

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)
tables: dict[type, sa.Table] = {}


def _storable(value: Any, redacted: bool) -> Any:
    """Half a surrogate pair or a NUL can arrive in JSON, and would fail the commit at every try."""
    match value:
        case str():
            text = value.encode(errors="replace").decode().replace("\0", "")
            return redact(text) if redacted else text
        case dict():
            return {_storable(key, False): _storable(item, redacted) for key, item in value.items()}
        case list() | tuple():
            return [_storable(item, redacted) for item in value]
    return value


class _Text(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def __init__(self, kind: type[str], redacted: bool) -> None:
        super().__init__()
        self.kind = kind
        self.redacted = redacted

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> Any:
        return _storable(value, self.redacted)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else self.kind(value)


class _Json(sa.TypeDecorator[Any]):
    impl = sa.JSON
    cache_ok = True

    def __init__(self, shape: Any, redacted: bool) -> None:
        super().__init__()
        self.shape = shape
        self.redacted = redacted
        self._adapter = TypeAdapter[Any](shape)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return _storable(self._adapter.dump_python(value), self.redacted)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return self._adapter.validate_python(value)


class _Moment(sa.TypeDecorator[datetime]):
    """Stored in UTC without a zone, which sorts correctly in every database."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


_PLAIN: dict[Any, sa.types.TypeEngine[Any]] = {
    bool: sa.Boolean(),
    int: sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
    float: sa.Double(),
    bytes: sa.LargeBinary(),
    datetime: _Moment(),
}


def _column(name: str, annotation: Any) -> sa.Column[Any]:
    nullable = get_origin(annotation) in (Union, UnionType)
    if nullable:
        (annotation,) = set(get_args(annotation)) - {NoneType}
    redacted = get_origin(annotation) is Annotated
    if redacted:
        annotation = get_args(annotation)[0]
    if get_origin(annotation) is Literal:
        annotation = str

    if annotation is str or annotation in StrEnum.__subclasses__():
        kind: sa.types.TypeEngine[Any] = _Text(annotation, redacted)
    else:
        kind = _PLAIN.get(annotation) or _Json(annotation, redacted)
    return sa.Column(name, kind, nullable=nullable, primary_key=name == "id")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(dataclasses.field,))
def record(table: str, *constraints: SchemaItem) -> Callable[[type[T]], type[T]]:
    """Declare a frozen dataclass and its table. An integer `id` left at 0 is assigned on insert."""

    def declare(cls: type[T]) -> type[T]:
        dataclasses.dataclass(cls, frozen=True, kw_only=True)
        columns = [_column(name, annotation) for name, annotation in cls.__annotations__.items()]
        # Without AUTOINCREMENT, SQLite reuses the ids of deleted rows, and cursors would miss new ones.
        serial = cls.__annotations__["id"] is int
        tables[cls] = sa.Table(table, metadata, *columns, *constraints, sqlite_autoincrement=serial)
        return cls

    return declare


def index(*columns: str) -> sa.Index:
    return sa.Index(None, *columns)


def unique(*columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns)
