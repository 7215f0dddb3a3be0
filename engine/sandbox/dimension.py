"""Classifies a program into a dimension of the code game, from its syntax tree.

This runs inside the sandbox, whose Python may parse newer syntax than the host's. So it imports nothing from
LivingArena.
"""

import ast
from collections.abc import Iterator

_NODES = {
    "Strings": {"JoinedStr": 2, "TemplateStr": 2},
    "Numbers": dict.fromkeys(("Div", "FloorDiv", "Pow", "LShift", "RShift", "BitXor", "Invert"), 2)
    | dict.fromkeys(("Mod", "BitAnd", "BitOr", "Mult", "Sub"), 1),
    "Collections": dict.fromkeys(("Dict", "Set", "ListComp", "DictComp", "SetComp", "Starred", "Delete"), 2)
    | {"List": 1},
    "Control flow": dict.fromkeys(("While", "Try", "TryStar", "Match", "Yield", "YieldFrom"), 4)
    | dict.fromkeys(("For", "Break", "Continue", "Raise", "With", "GeneratorExp"), 2)
    | dict.fromkeys(("If", "IfExp", "BoolOp"), 1),
    "Functions": {"FunctionDef": 2, "AsyncFunctionDef": 2, "Lambda": 3, "Global": 5, "Nonlocal": 5},
    "Classes": {"ClassDef": 10},
}
"""The weight that each kind of node adds to a dimension of `subjects.code`. A tie goes to the first."""
_NAMES = {
    "Strings": {*dir(str), *dir(bytes), "chr", "ord", "repr", "ascii", "re", "textwrap"}
    - {*dir(list), "hex"},
    "Numbers": {"int", "float", "round", "abs", "divmod", "pow", "bin", "hex", "oct", "complex", "bit_length"}
    | {"math", "cmath", "Fraction", "Decimal"},
    "Collections": {*dir(list), *dir(dict), *dir(set), "list", "dict", "set", "tuple", "sorted", "zip"}
    | {"Counter", "deque", "defaultdict", "heapq", "bisect", "itertools"},
}
_NAME_WEIGHT = 2
_BY_KIND = {kind: (name, weight) for name, weights in _NODES.items() for kind, weight in weights.items()}
_TELLING = {"Attribute", "Call", "Constant", "BinOp", "FunctionDef"}
"""The kinds of syntax node that can hint at a program's topic, and so are examined by `_evidence`."""


def dimension(tree: ast.AST) -> str:
    """Returns the dimension for which the program's nodes and names score highest."""
    # This takes half of a short program's time, so it avoids `ast.walk` and examines few nodes closely.
    scores, nodes = dict.fromkeys(_NODES, 0), [tree]
    for node in nodes:
        kind = type(node).__name__
        if kind in _BY_KIND:
            name, weight = _BY_KIND[kind]
            scores[name] += weight
        for name, weight in _evidence(node) if kind in _TELLING else ():
            scores[name] += weight
        for value in vars(node).values():
            if type(value) is list:
                nodes += [child for child in value if isinstance(child, ast.AST)]
            elif isinstance(value, ast.AST):
                nodes.append(value)
    return max(_NODES, key=scores.__getitem__)


def _evidence(node: ast.AST) -> Iterator[tuple[str, int]]:
    """Yields what one syntax node suggests about a program's topic, as (dimension, weight) pairs.

    The hints are the node's names, its constants, or the shape of a function.
    """
    match node:
        case ast.Attribute(attr=word) | ast.Call(func=ast.Name(id=word)):
            owner = (
                node.value.id if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else ""
            )
            for name, words in _NAMES.items():
                if not word.startswith("_") and not words.isdisjoint((word, owner)):
                    yield name, _NAME_WEIGHT
        case ast.Constant(value=str() | bytes()):
            yield "Strings", 1
        case ast.Constant(value=float() | complex()) | ast.BinOp(right=ast.Constant(value=int())):
            yield "Numbers", 1
        case ast.FunctionDef():
            inner = [child for statement in node.body for child in ast.walk(statement)]
            recursive = any(isinstance(child, ast.Name) and child.id == node.name for child in inner)
            nested = any(isinstance(child, ast.FunctionDef | ast.Lambda) for child in inner)
            signs = (recursive, nested, node.decorator_list, node.args.defaults, node.args.kw_defaults)
            yield "Functions", sum(4 for sign in signs if sign)
