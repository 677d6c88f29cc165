"""Arithmetic on a model's behalf, bounded so that no expression can stall the process."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from botyard.tools import ToolError

LONGEST_EXPRESSION = 1_000
MOST_DIGITS = 1_000

_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_FROM_MATH = "sqrt exp log log2 log10 sin cos tan asin acos atan atan2 floor ceil degrees radians gcd hypot"


def _power(base: float, exponent: float) -> Any:
    if abs(base) > 1 and exponent * math.log10(abs(base)) > MOST_DIGITS:
        raise OverflowError(f"the result has over {MOST_DIGITS:,} digits")
    return base**exponent


def _round(number: float, digits: int = 0) -> float:
    return round(number, max(-MOST_DIGITS, min(digits, MOST_DIGITS)) or None)


_FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(math, name) for name in _FROM_MATH.split()}
_FUNCTIONS |= {"abs": abs, "min": min, "max": max, "round": _round, "pow": _power}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def evaluate(expression: str) -> str:
    if len(expression) > LONGEST_EXPRESSION:
        raise ToolError(f"The expression is longer than {LONGEST_EXPRESSION:,} characters.")
    if set(expression) & set("'\";\n"):
        raise ToolError("Give one expression, made of numbers, operators and functions.")
    evaluator = SimpleEval(operators=_OPERATORS, functions=_FUNCTIONS, names=_CONSTANTS, allowed_attrs={})
    try:
        result = evaluator.eval(expression.replace("^", "**"))
        return f"{result:.15g}" if isinstance(result, float) else str(result)
    except (InvalidExpression, ArithmeticError, SyntaxError, TypeError, ValueError) as error:
        raise ToolError(f"Cannot work that out: {error}") from None
