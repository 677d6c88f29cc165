"""What the models expect at each place in a file, read from their annotations."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, Field, create_model, with_config
from pydantic.fields import FieldInfo
from typing_extensions import TypedDict, is_typeddict

from botyard.definitions.bots import BotSpec
from botyard.definitions.channels import ChannelSettings

M = TypeVar("M")


def bot_model(channel_settings: Mapping[str, type[ChannelSettings]]) -> type[BotSpec]:
    """`BotSpec`, with each channel's settings of that channel's own class."""
    return _bot_model(tuple(channel_settings.items()))


@cache  # Specs are equal only if their class is the same.
def _bot_model(settings: tuple[tuple[str, type[ChannelSettings]], ...]) -> type[BotSpec]:
    channels = TypedDict("Channels", dict(settings), total=False)  # type: ignore[misc]  # noqa: UP013
    field = Field({}, description=BotSpec.model_fields["channels"].description)
    return create_model("BotSpec", __base__=BotSpec, channels=(with_config(extra="forbid")(channels), field))


@dataclass(frozen=True)
class Key:
    """A key that a mapping may have."""

    attribute: str
    shape: "Shape"
    required: bool = False


@dataclass(frozen=True)
class Shape:
    annotation: Any
    marks: tuple[Any, ...] = ()
    """What `Annotated` says about the type."""

    @classmethod
    def of(cls, annotation: Any, *marks: Any) -> "Shape":
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return cls.of(*arguments, *marks)
        if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
            return cls.of(next(argument for argument in arguments if argument is not NoneType), *marks)
        return cls(annotation, marks)

    def mark(self, kind: type[M]) -> M | None:
        return next((mark for mark in self.marks if isinstance(mark, kind)), None)

    @property
    def is_list(self) -> bool:
        return get_origin(self.annotation) is list

    @property
    def is_channels(self) -> bool:
        return is_typeddict(self.annotation)

    @property
    def item(self) -> "Shape":
        """Of a list's items, or a dict's values."""
        return Shape.of(get_args(self.annotation)[-1] if get_origin(self.annotation) in (list, dict) else Any)

    @property
    def keys(self) -> dict[str, Key] | None:
        """The keys as a file spells them, or None where they are not fixed."""
        if self.is_channels:
            return {
                name: Key(name, Shape(settings)) for name, settings in self.annotation.__annotations__.items()
            }
        if isinstance(self.annotation, type) and issubclass(self.annotation, BaseModel):
            return {
                field.alias or name: _key(name, field) for name, field in self.annotation.model_fields.items()
            }
        return None


def _key(name: str, field: FieldInfo) -> Key:
    return Key(name, Shape.of(field.annotation, *field.metadata), field.is_required())
