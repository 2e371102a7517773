"""Imports run one way, from the tires up to the command line."""

import ast

from vehlib.paths import PACKAGE

LAYERS = [
    {"errors", "units", "paths", "compiled"},
    {"parameters"},
    {"road", "tables"},
    {"tires"},
    {"vehicle"},
    {"plots"},
    {"simulation"},
    {"manoeuvres", "control", "studies", "fitting"},
    {"analysis"},
    {"logs"},
    {"estimation"},
    {"saved_runs"},
    {"workbook"},
    {"commands"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path.parent != PACKAGE or not path.stem.startswith("__")]


def imported(node):
    """The parts of vehlib that a module imports when it runs, which leaves out its type annotations."""
    if isinstance(node, ast.ImportFrom):
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    else:
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    yield from (name.split(".")[1] for name in names if name.startswith("vehlib."))
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_imports_run_one_way():
    upward = []
    for path in MODULES:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        others = set(imported(ast.parse(path.read_bytes()))) - {part, "__version__"}
        upward += [f"{path.relative_to(PACKAGE)}: {other}" for other in others if LEVEL[other] >= LEVEL[part]]
    assert upward == []
