"""The shape of the source: which way imports run, the size of folders, and one meaning for each class name."""

import ast
from collections import Counter, defaultdict
from functools import cache
from graphlib import TopologicalSorter

import pytest

from support.paths import ROOT

SOURCE = sorted(path for top in ("euchre_env", "agents", "experiments") for path in (ROOT / top).rglob("*.py"))
TESTS = sorted((ROOT / "tests").rglob("*.py"))
MOST_LOOSE_FILES = 13


@cache
def nodes(path):
    return list(ast.walk(ast.parse(path.read_bytes())))


def module_name(path):
    parts = [part for part in path.relative_to(ROOT).with_suffix("").parts if part != "__init__"]
    return ".".join(parts if parts[0] == "euchre_env" else ["euchre_env", *parts])


MODULES = {module_name(path): path for path in SOURCE}
# The public names load lazily, from the modules that each package's stub gives.
LAZY = {
    f"{module_name(stub)}.{name.name}": f"{module_name(stub)}.{node.module or name.name}"
    for stub in (ROOT / top / "__init__.pyi" for top in ("euchre_env", "agents", "experiments"))
    for node in nodes(stub)
    if isinstance(node, ast.ImportFrom)
    for name in node.names
}


def imported_names(path):
    """Every dotted name that a file imports, even inside a function or only for type checking."""
    for node in nodes(path):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{name.name}".lstrip(".") for name in node.names)


def imported_modules(path):
    for name in imported_names(path):
        name = LAZY.get(name, name)
        while name and name not in MODULES:
            name = name.rpartition(".")[0]
        if name and MODULES[name] != path:
            yield MODULES[name]


def test_no_two_files_import_each_other():
    imports = {(path, target) for path in SOURCE for target in imported_modules(path)}
    assert len(imports) > 1000
    assert [(path, target) for path, target in imports if (target, path) in imports] == []


@pytest.mark.parametrize("depth", [2, 9], ids=["folders", "files"])
def test_no_chain_of_imports_returns_to_its_start(depth):
    """But for one step: `specs.load` imports a kind of agent on first use, and `columbus` loads a spec in its turn."""

    def group(path):
        return "/".join(path.relative_to(ROOT).parts[:depth])

    graph = defaultdict(set)
    for path in SOURCE:
        graph[group(path)] |= {group(target) for target in imported_modules(path)} - {group(path)}
    graph["agents/specs.py"] -= {name for name in graph if name.startswith(("agents/nn", "agents/rulebased"))}
    TopologicalSorter(graph).prepare()  # its CycleError names the chain


@pytest.mark.parametrize(
    ("folder", "barred"),
    [
        ("euchre_env", ("torch", "euchre_env.agents", "euchre_env.experiments")),
        ("agents", ("euchre_env.experiments",)),
    ],
)
def test_imports_run_from_experiments_to_agents_to_the_game(folder, barred):
    files = {path for path in SOURCE if path.is_relative_to(ROOT / folder)} - {ROOT / "euchre_env" / "__main__.py"}
    assert [name for path in files for name in imported_names(path) if name.startswith(barred)] == []


def test_only_the_jit_folder_imports_llvm_or_the_inside_of_numba():
    inside = ("llvmlite", "numba.core", "numba.extending", "numba.cpython", "numba.np")
    folders = {path.parent for path in SOURCE for name in imported_names(path) if name.startswith(inside)}
    assert folders == {ROOT / "euchre_env" / "engine" / "jit"}


def test_no_class_name_means_two_things():
    names = Counter(node.name for path in SOURCE for node in nodes(path) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_has_more_than_about_a_dozen_loose_files():
    sizes = Counter(path.parent for path in (*SOURCE, *TESTS) if path.name != "__init__.py")
    assert {folder: size for folder, size in sizes.items() if size > MOST_LOOSE_FILES} == {}


def test_no_test_file_imports_another():
    assert [path for path in TESTS for name in imported_names(path) if name.startswith(("test_", "tests."))] == []
