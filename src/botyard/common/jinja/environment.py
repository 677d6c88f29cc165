"""What a template can reach: data, and operations whose cost is known beforehand."""

import json
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from functools import wraps
from typing import Any, Self

from jinja2 import ChainableUndefined, Undefined, pass_context
from jinja2.filters import FILTERS, make_attrgetter
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment

from botyard.common.jinja.limits import LONGEST_RANGE, expect, expect_bits, meter
from botyard.common.templates import Own, TemplateError

CHARGE, METHOD = "_charge", "_method"
"""The filters that `programs` writes into a template."""
METHODS = frozenset(
    {"get", "items", "keys", "values", "lower", "upper", "title", "capitalize", "strip", "split"}
    | {"splitlines", "startswith", "endswith", "removeprefix", "removesuffix", "replace", "join"}
)
_PLAIN_FILTERS = (
    *("abs", "capitalize", "count", "d", "default", "dictsort", "first", "float", "groupby", "int", "items"),
    *("last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr", "reverse", "select"),
    *("selectattr", "sort", "title", "truncate", "unique", "upper", "urlencode", "wordcount"),
)
_LOOP = ("index", "index0", "revindex", "revindex0", "first", "last", "length", "previtem", "nextitem")


class Absent(ChainableUndefined):
    """What a condition finds in place of something undefined."""

    __slots__ = ()

    def _false(self, *_: object) -> bool:
        return False

    def _same(self, *_: object) -> Self:
        return self

    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = _false  # type: ignore[assignment]
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _same  # type: ignore[assignment]
    __truediv__ = __rtruediv__ = __floordiv__ = __mod__ = __neg__ = _same  # type: ignore[assignment]
    __hash__ = Undefined.__hash__


class Missing(Absent):
    """In a template it can be tested and given a default, but not used."""

    __slots__ = ()
    __str__ = __repr__ = __iter__ = __len__ = Undefined._fail_with_undefined_error


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str | Undefined):
        return "" if value is None else str(value)
    return _tojson(value)


def set_apart(value: Any) -> str:
    text = as_text(value).replace("\0", "")
    return text if not text or isinstance(value, int | float | Own) else f"\0{text}\0"


def _tojson(value: Any, indent: int | None = None) -> str:
    pieces = json.JSONEncoder(ensure_ascii=False, indent=min(indent, 8) if indent else None, default=str)
    return "".join(map(meter.get().charge, pieces.iterencode(value))) if indent else pieces.encode(value)


def _replace(text: Any, old: str, new: str, count: int = -1) -> str:
    whole = as_text(text)
    expect(len(whole) + whole.count(old) * len(new))
    return whole.replace(old, new, count)


def _trim(text: Any, characters: str | None = None) -> str:
    return as_text(text).strip(characters and "".join(set(characters[:100])))


def _indent(text: Any, width: int = 4, first: bool = False) -> str:
    margin = " " * min(width, 100)
    return (margin if first else "") + _replace(text, "\n", f"\n{margin}")


def _round(number: float, precision: int = 0, method: str = "common") -> Any:
    expect_bits(abs(precision))
    return FILTERS["round"](number, precision, method)


def _range(*bounds: int) -> list[int]:
    if len(numbers := range(*bounds)) > LONGEST_RANGE:
        raise TemplateError(f"A range may have at most {LONGEST_RANGE:,} numbers.")
    return list(numbers)


def _metered(function: Any, *, keeps_undefined: bool = False) -> Callable[..., Any]:
    """`map` and `select` call filters and tests by name, where no rewriting of the template reaches."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if keeps_undefined and isinstance(arguments[0], Undefined):
            return arguments[0]
        result = function(*arguments, **keywords)
        is_lazy = isinstance(result, Iterator | ItemsView | KeysView | ValuesView)
        return meter.get().charge(list(result) if is_lazy else result)

    return call


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, undefined: type[Undefined], write: Callable[[Any], str] = as_text) -> None:
        super().__init__(undefined=undefined, optimized=False, finalize=write, keep_trailing_newline=True)
        filters = {name: FILTERS[name] for name in _PLAIN_FILTERS} | {
            "indent": _indent,
            "join": self._join,
            "replace": _replace,
            "safe": lambda value: Own(as_text(value)),
            "string": as_text,
            "sum": lambda items, attribute=None: sum(self._pluck(items, attribute)),
            "tojson": _tojson,
            "trim": _trim,
            "round": _round,
            METHOD: self._call_method,
        }
        self.filters = {
            name: _metered(each, keeps_undefined=name in ("abs", "float", "int", "round", METHOD))
            for name, each in filters.items()
        }
        # Asking for the context keeps Jinja from working out constants while it compiles.
        self.filters[CHARGE] = pass_context(lambda context, value: meter.get().charge(value))
        self.tests["in"] = lambda value, within: not isinstance(value, Undefined) and value in within
        self.tests = {name: _metered(test) for name, test in self.tests.items()}
        for name in ("even", "odd", "divisibleby"):  # Given a text, their `%` would format it.
            self.tests[name] = _numeric(self.tests[name])
        self.globals = {"range": _range}

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Only data can be looked up, so `payload.items` is the key and not a method."""
        meter.get().tick()
        if isinstance(obj, LoopContext) and argument in _LOOP:
            return getattr(obj, argument)
        try:
            return obj[argument]
        except (TypeError, LookupError):
            if isinstance(obj, str) and obj.lstrip()[:1] in ("{", "["):
                return self.undefined(hint=f"A text has no '{argument}'. A graph's node needs 'json: true'")
            return self.undefined(name=str(argument))

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            raise TemplateError("Texts cannot be formatted with %. Join them with ~.")
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            expect_bits((left.bit_length() - 1) * right)
        for repeated, times in ((left, right), (right, left)):
            if operator == "*" and isinstance(times, int) and isinstance(repeated, str | list | tuple):
                expect(meter.get().size(repeated) * times)
        return super().call_binop(context, operator, left, right)

    def _pluck(self, items: Iterable[Any], attribute: str | None) -> Iterable[Any]:
        return items if attribute is None else map(make_attrgetter(self, attribute), items)

    def _join(self, items: Iterable[Any], d: str = "", attribute: str | None = None) -> str:
        texts = [meter.get().charge(as_text(item)) for item in self._pluck(items, attribute)]
        expect(len(texts) * len(d))
        return d.join(texts)

    def _call_method(self, value: Any, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        if name not in METHODS or not isinstance(value, str | Mapping) or not hasattr(value, name):
            raise TemplateError(f"A value of type {type(value).__name__} has no method '{name}'.")
        if name == "join":
            return self._join(arguments[0], str(value))
        guarded: dict[str, Callable[..., str]] = {"replace": _replace, "strip": _trim}
        if name in guarded:
            return guarded[name](value, *arguments)
        return getattr(value, name)(*arguments, **keywords)


def _numeric(test: Any) -> Callable[..., Any]:
    return lambda value, *arguments: isinstance(value, int | float) and test(value, *arguments)
