import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("problems", set()),
        ("solvers", {"mdp_problems"}),
        ("experiments", {"mdp"}),
    ],
)
def test_imports_only_point_down(folder, allowed):
    imported = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module)
    ours = {name.partition(".")[0] for name in imported if name.startswith("mdp")}
    assert ours == allowed
