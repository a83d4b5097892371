"""Kernel expressions such as ``LocalAlignment + 0.3*Mismatch(k=5)``. They are parsed, and never evaluated.

The only code that runs is a file that the expression names, as ``file.py:function``.
"""

import ast
import difflib
import inspect
import os
import re
import warnings
from functools import cache
from types import ModuleType
from typing import Any

import strkernels
import svm_core
from strkernels.kernels.function_files import BARE_FUNCTION, FUNCTION, load_function
from strkernels.kernels.presets import PRESETS
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel

LONGEST_EXPRESSION, MOST_OPERATIONS = 2000, 100
_WORDS = {"true": True, "false": False, "none": None}
_IN_PATH = r"""[^\s+*(),='"\[\]]"""
_HYPHENATED = re.compile(r"(?<![^\s+*(,=])[A-Za-z]+-[A-Za-z]+(?![^\s+*(),])")
_TOKEN = re.compile(
    rf"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?!{_IN_PATH})"""
    rf"|(?P<bare>{BARE_FUNCTION}|{_IN_PATH}+)"
)


def kernel_class(name: str, packages: tuple[ModuleType, ...] = (strkernels, svm_core)) -> type[Kernel] | None:
    """The kernel with this name in any case, from the first package that has one. No other kernel is imported."""
    for package in packages:
        for export in package.__all__:
            if export[0].isupper() and export.lower() == name.lower():
                kind = getattr(package, export)
                if isinstance(kind, type) and issubclass(kind, Kernel) and not inspect.isabstract(kind):
                    return kind
    return None


@cache
def kernel_classes() -> dict[str, type[Kernel]]:
    """All kernels that an expression may name, by lower-case name. `kernel_class` is the quick way to one."""
    return {name.lower(): kind for name in (*dir(svm_core), *dir(strkernels)) if (kind := kernel_class(name))}


def parse_kernel(expression: str) -> Kernel:
    """The kernel that `expression` names, in any letter case.

    Wherever a kernel may stand, so may a preset, ``path/to/file.py:function``, or the path of a matrix.

    Examples
    --------
    >>> parse_kernel("spectrum(4) + 0.5*mismatch(alphabet=dna)")
    Spectrum(k=4) + 0.5 * Mismatch(k=5, m=1, alphabet='dna')
    """
    if len(expression) > LONGEST_EXPRESSION:
        raise InputError(f"a kernel expression may have at most {LONGEST_EXPRESSION} characters")
    text = _HYPHENATED.sub(_joined_name, expression.strip())
    try:
        # A path on its own needs no quotes, whatever its characters.
        function = FUNCTION.fullmatch(text)
        kernel = _as_kernel(text if _is_file(function["path"] if function else text) else _value(_tree(text)))
        if not isinstance(kernel, Kernel):
            raise _unknown(text)
        kernel.check()
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, OverflowError, MemoryError) as error:
        raise InputError(f'cannot read the kernel {expression!r}: write it like "Mismatch(k=5, m=1)"') from error
    return kernel


def _joined_name(words: re.Match[str]) -> str:
    """As reports spell it, Smith-Waterman is SmithWaterman."""
    return joined if kernel_class(joined := words[0].replace("-", "")) else words[0]


def _is_file(text: str) -> bool:
    return os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113 - pathlib raises on an overlong name.


def _tree(text: str) -> ast.expr:
    def quote_path(token: re.Match[str]) -> str:
        return repr(token[0]) if re.search(r"[./\\:]", token["bare"] or "") else token[0]

    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(_TOKEN.sub(quote_path, text), mode="eval").body
    if sum(isinstance(node, ast.BinOp | ast.Call) for node in ast.walk(tree)) > MOST_OPERATIONS:
        raise InputError(f"a kernel expression may have at most {MOST_OPERATIONS} calls and operators")
    return tree


def _value(node: ast.expr) -> Any:
    """Names and paths stay strings, until their place shows whether they stand for a kernel."""
    match node:
        case ast.Constant(value=str() | int() | float() | None):
            return node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.Name(id=name):
            return _WORDS.get(name.lower(), name)
        case ast.Call(func=ast.Name(id=name)):
            return _call(name, node.args, node.keywords)
        case ast.Call(func=ast.Constant(value=str(name))):
            raise InputError(f"{name} takes no parameters here: in the file, define a function of two sequences")
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return _combine(node, _as_kernel(_value(node.left)), _as_kernel(_value(node.right)))
    raise InputError(f"cannot read {ast.unparse(node)!r} in a kernel: use kernels, +, * and plain values")


def _as_kernel(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_as_kernel, value))
    if not isinstance(value, str):
        return value
    if value.lower() in PRESETS:
        return parse_kernel(PRESETS[value.lower()])
    if kernel_class(value):
        return _call(value, [], [])
    if FUNCTION.fullmatch(value):
        return strkernels.Similarity(load_function(value))
    if value.lower().endswith(".py"):
        raise InputError(f"name the function too, as in {value}:similarity")
    if _is_file(value):
        return strkernels.Precomputed(value)
    if re.fullmatch(r"\w\w+:\w+", value):
        raise InputError(f"name the file in full, as in {value.replace(':', '.py:')}")
    raise InputError(f"cannot read {value}: there is no such file") if re.search(r"[./\\]", value) else _unknown(value)


def _combine(node: ast.BinOp, left: Any, right: Any) -> Kernel:
    kernels = isinstance(left, Kernel) + isinstance(right, Kernel)
    if isinstance(node.op, ast.Add) and kernels == 2:
        return left + right
    if isinstance(node.op, ast.Mult) and kernels and all(isinstance(s, Kernel | int | float) for s in (left, right)):
        return left * right
    raise InputError(f"cannot read {ast.unparse(node)!r}: add a kernel to a kernel, or multiply it by one or a number")


def _call(name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Kernel:
    if (kind := kernel_class(name)) is None:
        raise InputError(f"the preset {name} takes no parameters") if name.lower() in PRESETS else _unknown(name)
    signature = inspect.signature(kind)
    spellings = {parameter.lower(): parameter for parameter in signature.parameters}
    options = {spellings.get(str(word.arg).lower(), str(word.arg)): _value(word.value) for word in keywords}
    if len(options) < len(keywords):
        raise InputError(f"{kind.__name__} is given a parameter twice")
    try:
        bound = signature.bind(*map(_value, arguments), **options)
    except TypeError as error:
        raise InputError(f"{kind.__name__}: {error}; it takes {', '.join(signature.parameters)}") from None
    bound.arguments.update({key: _argument(signature.parameters[key], value) for key, value in bound.arguments.items()})
    return kind(*bound.args, **bound.kwargs)


def _argument(parameter: inspect.Parameter, value: Any) -> Any:
    """The parameter's annotation says whether it takes a function or a kernel."""
    wanted = str(parameter.annotation)
    if isinstance(value, str) and "Callable" in wanted and (FUNCTION.fullmatch(value) or "str" not in wanted):
        return load_function(value)
    if "Kernel" not in wanted and not parameter.name.startswith("kernel"):
        return value
    found = _as_kernel(value)
    if not (found is parameter.default or isinstance(found, Kernel) or (isinstance(found, tuple) and "[" in wanted)):
        raise InputError(f"{parameter.name} must be a kernel, not {value!r}")
    return found


def _unknown(name: str) -> InputError:
    names = {key: kind.__name__ for key, kind in kernel_classes().items()} | {preset: preset for preset in PRESETS}
    close = difflib.get_close_matches(name.lower(), names, 1)
    hint = f"did you mean {names[close[0]]}?" if close else f"choose from {', '.join(sorted(names.values()))}"
    return InputError(f"there is no kernel {name!r}: {hint}")
