"""The layers import only downward, and the public surface is what was meant."""

import ast
import graphlib
import inspect
import sys
from collections import Counter
from pathlib import Path

import pytest

import molen_addon as molen
from molen_addon.cli import make_parser

PACKAGE = Path(molen.__file__).parent
# Each may import those before it. The same holds inside the two largest.
ORDER = {
    (): [
        *("blender_process", "model", "geometry", "solver", "embodiment", "analysis", "export"),
        *("maths", "api", "editing", "scene", "operators", "panels", "cli", "registration"),
        *("__main__",),
    ],
    ("solver",): [
        *("autodiff", "multibody", "assembly", "mass", "planning", "continuation", "dynamics"),
        *("motions", "ik", "trajectory", "results", "pipeline", "batch"),
    ],
    ("scene",): ["data", "animation", "build", "render", "undo", "workers", "live", "export", "ui"],
}
BLENDER = {"bpy", "bpy_extras", "mathutils", "bmesh", "gpu", "gpu_extras", "blf"}
IN_BLENDER = {"scene", "operators", "panels", "registration", "blender_process"}
MODULES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    """Each as its dotted name; the package's own start with an empty word."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["", *module[: -node.level]] if node.level else []
            path = node.module.split(".") if node.module else []
            yield from ((*base, *path, alias.name) for alias in node.names)


def own_imports(module):
    """The package's modules that one imports, also for types or inside a function."""
    for name in (name[1:] for name in imports(module) if not name[0]):
        candidates = (name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__"))
        yield next(each for each in candidates if each in MODULES)


@pytest.mark.parametrize("package", ORDER)
def test_a_layer_imports_only_those_before_it(package):
    order, depth = ORDER[package], len(package)
    inside = {module for module in MODULES if module[:depth] == package}
    assert {module[depth] for module in inside} == {"__init__", *order}
    upward = [
        (module, other)
        for module in inside
        for other in own_imports(module)
        if other in inside
        and "__init__" not in (module[depth], other[depth])
        and order.index(other[depth]) > order.index(module[depth])
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(own_imports(module)) - {("__init__",), module} for module in MODULES}
    graphlib.TopologicalSorter(graph).prepare()


def test_only_numpy_and_the_bundled_wheels_are_needed():
    allowed = {"", "numpy", "tomlkit", "cloudpickle", *sys.stdlib_module_names}
    for module in MODULES:
        further = BLENDER if module[0] in IN_BLENDER else set()
        further = {"distributed"} if module[0] == "analysis" else further  # a scheduler's address
        assert {name[0] for name in imports(module)} <= allowed | further, module


def test_no_other_module_reaches_blender_by_a_string():
    for module in (module for module in MODULES if module[0] not in IN_BLENDER):
        lookups = (n for n in ast.walk(MODULES[module]) if isinstance(n, ast.Call | ast.Subscript))
        nodes = (node for lookup in lookups for node in ast.walk(lookup))
        texts = (node.value for node in nodes if isinstance(node, ast.Constant))
        assert not BLENDER.intersection(texts), module


def test_a_class_name_means_one_thing():
    classes = (node for tree in MODULES.values() for node in tree.body)
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_a_folder_is_small_and_says_what_it_is_for():
    for folder, count in Counter(module[:-1] for module in MODULES).items():
        assert count <= 26, folder  # with its __init__
        assert ast.get_docstring(MODULES[(*folder, "__init__")]), folder


def signature(function):
    return " ".join(name for name in inspect.signature(function).parameters if name != "self")


def test_the_public_api():
    """Programs rely on these. Add to them; never rename, reorder or remove."""
    assert molen.__all__ == [
        *("Constraint", "IkResult", "InputError", "Mechanism", "MechanismError", "MolenError"),
        *("MolenWarning", "Pose", "Result", "Sweep", "cut", "examples", "load", "load_path"),
        *("maths", "ratio", "save_path", "sweep"),
    ]
    assert signature(molen.ratio) == "wanted stages teeth gears coaxial hunting count"
    assert signature(molen.cut) == (
        "mechanism path part kerf stock clearance sheet parts_list backend"
    )
    assert signature(molen.sweep) == (
        "mechanism vary measures random seed duration rate backend executor progress"
    )
    found = {
        f"{cls.__name__}.{name}": signature(member) if callable(member) else None
        for cls in (molen.Mechanism, molen.Result, molen.Sweep, molen.Pose)
        for name, member in vars(cls).items()
        if not name.startswith("_")
    }
    assert found == {
        "Mechanism.joint": "name at keys",
        "Mechanism.link": "name joints keys",
        "Mechanism.gear": "name keys",
        "Mechanism.pulley": "name keys",
        "Mechanism.belt": "name around keys",
        "Mechanism.cam": "name keys",
        "Mechanism.geneva": "name keys",
        "Mechanism.shape": "name keys",
        "Mechanism.driver": "name keys",
        "Mechanism.target": "name keys",
        "Mechanism.load": "name keys",
        "Mechanism.constraint": "name constraint",
        "Mechanism.set": "path value",
        "Mechanism.to_dict": "",
        "Mechanism.save": "path like",
        "Mechanism.check": "backend",
        "Mechanism.simulate": "duration rate backend",
        "Mechanism.forward": "values backend",
        "Mechanism.inverse": (
            "targets start max_iterations tolerance damping epsilon restarts seed backend"
        ),
        "Result.units": None,
        "Result.backend": None,
        "Result.warnings": None,
        "Result.pose": "part",
        "Result.save": "path view progress",
        "Result.plot": "path columns",
        "Sweep.units": None,
        "Sweep.complete": None,
        "Sweep.save": "path",
        "Pose.position": "joint",
        "Pose.point": "part at",
        "Pose.direction": "part along",
        "Pose.angle": "name",
        "Pose.travel": "name",
    }


def test_the_commands_flags():
    commands = make_parser()._subparsers._group_actions[0].choices
    flags = {
        name: {flag for action in command._actions for flag in action.option_strings}
        - {"-h", "--help"}
        for name, command in commands.items()
    }
    common, output = {"--set", "--backend", "--mechanism"}, {"-o", "--output", "--duration"}
    assert flags == {
        "run": common | output | {"--rate", "--view", "--plot"},
        "check": common | {"--json"},
        "sweep": common
        | output
        | {"--rate", "--vary", "--designs", "--random", "--seed", "--measure", "--scheduler"},
        "build": common | output | {"--fps", "--view"},
        "render": common
        | output
        | {"--fps", "--size", "--engine", "--samples", "--transparent", "--view", "--time"},
        "ratio": {"--stages", "--teeth", "--gears", "--coaxial", "--hunting", "--count", "--json"}
        | {"-o", "--output", "--pick", "--module"},
        "cut": common
        | {"-o", "--output", "--part", "--kerf", "--stock", "--clearance", "--sheet"}
        | {"--parts-list"},
        "examples": set(),
    }
