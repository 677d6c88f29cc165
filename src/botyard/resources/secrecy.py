"""Secrets go neither in nor out through a resource's fields. Only references to them do."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import SecretStr

from botyard.common.errors import BotyardError
from botyard.common.secrets import MASK, is_ordinary, is_secret_name, redact
from botyard.definitions.shapes import Shape
from botyard.definitions.variables import REFERENCE, URL_PASSWORD
from botyard.resources.kinds import USE_THE_SHELL
from botyard.resources.values import Leaf, of_one, shape_at

_MAY_CARRY_ONE = ("url", "args")
"""How the keys end that are not for secrets, but where a server may want one."""
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]+)=([^&\s]+)")


def masked(value: Any, shape: Shape, key: str = "") -> Any:
    if isinstance(value, list):
        befores = [None, *value]
        return [
            MASK if _is_secret_option(before, item) else masked(item, shape.item, key)
            for before, item in zip(befores, value, strict=False)
        ]
    shape = of_one(shape)
    if isinstance(value, dict):
        return {name: masked(each, shape_at(shape, name), name) for name, each in value.items()}
    if value is None:
        return None
    return MASK if _has_secret(value, shape, key) else redact(value)


def refuse_literals(fields: dict[str, Any], shape: Shape) -> None:
    for key, value in fields.items():
        if MASK in str(masked(value, shape_at(shape, key), key)):
            raise BotyardError(
                f"'{key}' has a secret in it, or the {MASK} that hides one, so nothing was changed. "
                f"Leave out what is to stay as it is, and write ${{NAME}} for a secret. {USE_THE_SHELL}"
            )


def refuse_exposure(new: Iterable[Leaf], credentials: Collection[str]) -> None:
    """In another field, a stored credential could come back in a reply or an error."""
    for leaf in new:
        for reference in REFERENCE.finditer(leaf.text):
            if reference["name"] in credentials and not (
                leaf.is_secret or leaf.field.endswith(_MAY_CARRY_ONE)
            ):
                raise BotyardError(
                    f"{reference['name']} is a credential, and '{leaf.field}' takes no secret."
                )


def _has_secret(text: str, shape: Shape, key: str) -> bool:
    if shape.annotation is SecretStr or (shape.annotation is Any and is_secret_name(key)):
        return _is_literal(key, text)
    named = [("password", each) for each in URL_PASSWORD.findall(text)]
    named += _ASSIGNMENT.findall(text) if key.lower().endswith(_MAY_CARRY_ONE) else []
    return any(is_secret_name(name) and _is_literal(name, value) for name, value in named)


def _is_secret_option(before: Any, item: Any) -> bool:
    option = isinstance(before, str) and re.fullmatch(r"-[\w-]+", before) and is_secret_name(before)
    return bool(option) and isinstance(item, str) and not item.startswith("-") and _is_literal(before, item)


def _is_literal(name: str, text: str) -> bool:
    """Whether any of a secret's text is written out. A word beside a reference, like Bearer, is not."""
    references = list(REFERENCE.finditer(text))
    if not references:
        return bool(text) and not is_ordinary(name, text)
    defaults = (each["default"] for each in references if each["default"])
    rest = REFERENCE.sub("", text).strip()
    return not is_ordinary("", rest) or not all(is_ordinary(name, each) for each in defaults)
