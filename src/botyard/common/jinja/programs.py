"""Compiles a template so that every value in it passes the meter, and runs it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from jinja2 import Template, TemplateSyntaxError, UndefinedError, meta, nodes
from jinja2.visitor import NodeTransformer

from botyard.common.jinja.environment import CHARGE, METHOD, METHODS, Absent, Missing, Sandbox, set_apart
from botyard.common.jinja.limits import LONGEST_OUTPUT, LONGEST_SOURCE, meter, metering
from botyard.common.names import suggest
from botyard.common.templates import TemplateError, Values

Form: TypeAlias = Literal["text", "parts", "value", "expression", "condition"]
"""A `value` is a text unless it is a lone `{{ x }}`."""

_STRICT = Sandbox(Missing)
_SANDBOXES = {"condition": Sandbox(Absent), "parts": Sandbox(Missing, set_apart)}
_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
_RESULT = "botyard_result"


@dataclass(frozen=True)
class Program:
    template: Template
    names: frozenset[str]
    gives: Literal["text", "value", "truth"]

    def run(self, values: Values) -> Any:
        with _explaining(), metering():
            if self.gives == "text":
                return self._write(values)
            result = getattr(self.template.make_module(dict(values)), _RESULT)
            # Through JSON, so that the result is plain data with nothing undefined inside it.
            return bool(result) if self.gives == "truth" else json.loads(json.dumps(result, default=str))

    def _write(self, values: Values) -> str:
        pieces, length = [], 0
        for piece in self.template.generate(values):
            pieces.append(meter.get().charge(piece))
            if (length := length + len(piece)) > LONGEST_OUTPUT:
                raise TemplateError(f"The template writes over {LONGEST_OUTPUT:,} characters.")
        return "".join(pieces)


@lru_cache(maxsize=256)
def compile_program(source: str, form: Form) -> Program:
    if len(source) > LONGEST_SOURCE:
        raise TemplateError(f"A template may have at most {LONGEST_SOURCE:,} characters.")
    sandbox = _SANDBOXES.get(form, _STRICT)
    is_expression = form in ("expression", "condition")
    with _explaining():
        if is_expression and not source.lstrip().startswith("{{"):
            source = f"{{{{ {source} }}}}"
        lone = None if form in ("text", "parts") else _lone_expression(sandbox.parse(source.strip()))
        if is_expression and lone is None:
            raise TemplateError("Write one expression, such as: status == 'firing'")
        tree = nodes.Template([nodes.Assign(nodes.Name(_RESULT, "store"), lone)]) if lone else None
        tree = _Metering().visit(tree or sandbox.parse(source)).set_lineno(1).set_environment(sandbox)
        names = frozenset(meta.find_undeclared_variables(tree))
        gives: Any = "truth" if form == "condition" else "value" if lone else "text"
        return Program(sandbox.from_string(tree), names, gives)


def _lone_expression(tree: nodes.Template) -> nodes.Expr | None:
    match tree.body:
        case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
            return only
    return None


class _Metering(NodeTransformer):
    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        _refuse_unbounded(node)
        if isinstance(node, nodes.Call) and isinstance(method := node.node, nodes.Getattr):
            arguments = [nodes.Const(method.attr), *node.args]
            node = nodes.Filter(method.node, METHOD, arguments, node.kwargs, node.dyn_args, node.dyn_kwargs)
        if isinstance(node, nodes.Compare) and [each.op for each in node.ops] in (["in"], ["notin"]):
            # Python refuses to look for something undefined in a text.
            test = nodes.Test(node.expr, "in", [node.ops[0].expr], [], None, None)
            node = test if node.ops[0].op == "in" else nodes.Not(test)
        node = self.generic_visit(node)
        if _only_looks_into(node):
            node.node = node.node.node if _is_charge(node.node) else node.node  # type: ignore[attr-defined]
        is_value = isinstance(node, nodes.Expr) and getattr(node, "ctx", "load") == "load"
        if is_value and not isinstance(node, nodes.TemplateData | nodes.Slice):
            return nodes.Filter(node, CHARGE, [], [], None, None)
        return node


def _only_looks_into(node: nodes.Node) -> bool:
    """Taking one field of a large payload costs no more than that field."""
    return isinstance(node, nodes.Getattr | nodes.Getitem) or (
        isinstance(node, nodes.Filter) and node.name in ("length", "count")
    )


def _is_charge(node: nodes.Node) -> bool:
    """Of something that was only looked up. What the template makes is always charged."""
    looked_up = nodes.Name | nodes.Getattr
    return isinstance(node, nodes.Filter) and node.name == CHARGE and isinstance(node.node, looked_up)


def _refuse_unbounded(node: nodes.Node) -> None:
    recurses = isinstance(node, nodes.For) and node.recursive
    if recurses or (isinstance(node, nodes.Stmt) and not isinstance(node, _STATEMENTS)):
        raise TemplateError("The only tags are if, for and set NAME = VALUE.")
    if isinstance(node, nodes.Filter | nodes.Test):
        known = _STRICT.filters if isinstance(node, nodes.Filter) else _STRICT.tests
        if node.name not in known:
            advice = suggest(node.name, (name for name in known if name[0].isalpha()))
            raise TemplateError(f"There is no {type(node).__name__.lower()} '{node.name}'. {advice}")
    if isinstance(node, nodes.Call):
        if isinstance(node.node, nodes.Getattr) and node.node.attr not in METHODS:
            raise TemplateError(f"There is no method '{node.node.attr}'. {suggest(node.node.attr, METHODS)}")
        if not isinstance(node.node, nodes.Getattr) and getattr(node.node, "name", "") != "range":
            raise TemplateError("The only function is range. Use a filter, such as: items | length")


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except TemplateError:
        raise
    except TemplateSyntaxError as error:
        raise TemplateError(f"Line {error.lineno} of the template is wrong: {error.message}") from None
    except UndefinedError as error:
        raise TemplateError(f"{error}. If it may be absent, add: | default('')") from None
    except (RecursionError, SyntaxError, MemoryError):  # The last two are Python's compiler giving up.
        raise TemplateError("The template, or its data, is nested too deeply.") from None
    except Exception as error:
        raise TemplateError(f"The template failed: {str(error)[:300]}") from None
