"""Kernel expressions such as ``LocalAlignment + 0.3*Mismatch(k=5)``. They are parsed, and never evaluated."""

import ast
import difflib
import inspect
from functools import cache
from typing import Any

import strkernels
import svm_core
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel

LONGEST_EXPRESSION = 2000
_WORDS = {"true": True, "false": False, "none": None}


@cache
def kernel_classes() -> dict[str, type[Kernel]]:
    """The kernels that an expression or a model file may name, by lower-case name."""
    modules = ((package, name) for package in (svm_core, strkernels) for name in package.__all__ if name[0].isupper())
    found = ((name, getattr(package, name)) for package, name in modules)
    return {
        name.lower(): kind
        for name, kind in found
        if isinstance(kind, type) and issubclass(kind, Kernel) and not inspect.isabstract(kind)
    }


def parse_kernel(expression: str) -> Kernel:
    """The kernel that `expression` names, in any letter case.

    Examples
    --------
    >>> parse_kernel("spectrum(4) + 0.5*mismatch(alphabet=dna)")
    Spectrum(k=4) + 0.5 * Mismatch(k=5, m=1, alphabet='dna')
    """
    if len(expression) > LONGEST_EXPRESSION:
        raise InputError(f"a kernel expression may have at most {LONGEST_EXPRESSION} characters")
    try:
        kernel = _value(ast.parse(expression.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, OverflowError, MemoryError):
        raise InputError(f'cannot read the kernel {expression!r}: write it like "Mismatch(k=5, m=1)"') from None
    if not isinstance(kernel, Kernel):
        raise _unknown(expression.strip())
    kernel.check()
    return kernel


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None):
            return node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.Name(id=name):
            return _call(name, [], []) if name.lower() in kernel_classes() else _WORDS.get(name.lower(), name)
        case ast.Call(func=ast.Name(id=name)):
            return _call(name, node.args, node.keywords)
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return _combine(node, _value(node.left), _value(node.right))
    raise InputError(
        f"cannot read {ast.unparse(node)!r} in a kernel: use kernels, +, * and plain values, and put paths in quotes"
    )


def _combine(node: ast.BinOp, left: Any, right: Any) -> Kernel:
    for side in left, right:
        if isinstance(side, str):
            raise _unknown(side)
    kernels = isinstance(left, Kernel) + isinstance(right, Kernel)
    if isinstance(node.op, ast.Add) and kernels == 2:
        return left + right
    if isinstance(node.op, ast.Mult) and kernels and all(isinstance(s, Kernel | int | float) for s in (left, right)):
        return left * right
    raise InputError(f"cannot read {ast.unparse(node)!r}: add a kernel to a kernel, or multiply it by one or a number")


def _call(name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Kernel:
    if name.lower() not in kernel_classes():
        raise _unknown(name)
    kind = kernel_classes()[name.lower()]
    signature = inspect.signature(kind)
    options = {str(keyword.arg).lower(): _value(keyword.value) for keyword in keywords}
    try:
        bound = signature.bind(*map(_value, arguments), **options)
    except TypeError as error:
        raise InputError(f"{kind.__name__}: {error}; it takes {', '.join(signature.parameters)}") from None
    return kind(*bound.args, **bound.kwargs)


def _unknown(name: str) -> InputError:
    kinds = kernel_classes()
    close = difflib.get_close_matches(name.lower(), kinds, 1)
    names = ", ".join(sorted(kind.__name__ for kind in kinds.values()))
    hint = f"did you mean {kinds[close[0]].__name__}?" if close else f"choose from {names}"
    return InputError(f"there is no kernel {name!r}: {hint}")
