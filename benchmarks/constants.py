"""How many numbers are set by hand in tracking and events, and how many lines those take.

python benchmarks/constants.py [CHECKOUT]

Every numeric literal counts: defaults, named constants and those in expressions. Left out are 0, 1 and 2,
indices, exponents, the arguments of `range`, 255, and guards against division by zero under 0.001.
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


def main() -> None:
    root = Path(sys.argv[1] if sys.argv[1:] else ".")
    for folder in FOLDERS:
        texts = [path.read_text(encoding="utf-8") for path in sorted((root / folder).glob("*.py"))]
        count, lines = (
            sum(numbers(ast.parse(text)) for text in texts),
            sum(text.count("\n") for text in texts),
        )
        print(f"{folder}: {count} numbers, {lines} lines")


if __name__ == "__main__":
    main()
