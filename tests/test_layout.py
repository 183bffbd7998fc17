import ast
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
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


def modules():
    """Each source file's tree, by its module's name. A package's own file ends in `__init__`."""
    for floor in ROOT / "mdp", ROOT / "solvers/mdp_solvers", ROOT / "problems/mdp_problems":
        for path in floor.rglob("*.py"):
            name = ".".join(path.relative_to(floor.parent).with_suffix("").parts)
            yield name, ast.parse(path.read_text("utf-8"))


def imports():
    """Pairs of our modules, also where the import is in a function or only for type checkers."""
    trees = dict(modules())
    for name, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                choices = [[alias.name] for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                choices = [[f"{base}.{alias.name}", base] for alias in node.names]
            else:
                continue
            for choice in choices:
                files = [x for module in choice for x in (module, f"{module}.__init__")]
                yield from [(name, file) for file in files if file in trees][:1]


def circle_among(pairs):
    sorter = TopologicalSorter()
    for importer, imported in pairs:
        sorter.add(importer, imported)
    try:
        sorter.prepare()
    except CycleError as error:
        return error.args[1]
    return None


def as_neighbours(importer, imported):
    """The files or folders that hold two modules, within the innermost folder that has both."""
    one, other = importer.split("."), imported.split(".")
    depth = next(x for x in range(len(one)) if one[x] != other[x]) + 1
    return ".".join(one[:depth]), ".".join(other[:depth])


def test_no_circle_of_files():
    assert circle_among(imports()) is None


def test_no_circle_of_folders():
    assert circle_among(as_neighbours(*pair) for pair in imports()) is None


def test_a_circle_of_folders_needs_none_of_files():
    pairs = [("p.a.one", "p.b.one"), ("p.b.other", "p.a.other")]
    assert circle_among(pairs) is None
    assert set(circle_among(as_neighbours(*pair) for pair in pairs)) == {"p.a", "p.b"}


def test_no_class_name_is_used_twice():
    nodes = [node for _, tree in modules() for node in tree.body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
