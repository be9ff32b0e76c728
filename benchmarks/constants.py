"""How many numbers are set by hand in tracking and events, and how many lines those take.

python benchmarks/constants.py [CHECKOUT]

Counted are parameters' defaults, named constants, and thresholds, which are compared with or bound
a value. The second count is of all numbers, with those of formulae and array shapes. Both leave out 0, 1, 2,
255, indices, exponents, the arguments of `range`, and guards against division by zero under 0.001.
"""

import ast
import sys
from pathlib import Path

FOLDERS = "bgsub_app/analysis", "bgsub_app/tracking", "kernels/bgsub_kernels/tracking"


def numbers(node: ast.AST) -> int:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value not in (0, 1, 2, 255) and value >= 0.001
        case ast.Subscript(value=inner) | ast.BinOp(left=inner, op=ast.Pow()):
            return numbers(inner)
        case ast.Call(func=ast.Name(id="range")):
            return 0
    return sum(map(numbers, ast.iter_child_nodes(node)))


def set_by_hand(node: ast.AST, in_function: bool = False) -> int:
    match node:
        case ast.Assign() | ast.AnnAssign() if not in_function:
            return numbers(node)
        case ast.Compare() | ast.arguments():
            return numbers(node)
        case ast.Call(func=ast.Name(id="min" | "max") | ast.Attribute(attr="minimum" | "maximum" | "clip")):
            return numbers(node)
    in_function |= isinstance(node, ast.FunctionDef)
    return sum(set_by_hand(each, in_function) for each in ast.iter_child_nodes(node))


def main() -> None:
    root = Path(sys.argv[1] if sys.argv[1:] else ".")
    for folder in FOLDERS:
        texts = [path.read_text(encoding="utf-8") for path in sorted((root / folder).glob("*.py"))]
        counts = (sum(count(ast.parse(text)) for text in texts) for count in (set_by_hand, numbers))
        lines = sum(text.count("\n") for text in texts)
        print("{}: {} set by hand, {} numbers in all, {} lines".format(folder, *counts, lines))


if __name__ == "__main__":
    main()
