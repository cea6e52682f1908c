"""The layers import only downward, and the public surface is what was meant."""

import ast
import inspect
import sys
from pathlib import Path

import pytest

import molen_addon as molen
from molen_addon.cli import make_parser

PACKAGE = Path(molen.__file__).parent
LAYERS = ["model", "geometry", "solver", "embodiment", "analysis", "export", "api"]
LAYERS += ["scene", "operators", "panels", "cli"]
BLENDER = {"bpy", "bpy_extras", "mathutils", "bmesh", "gpu", "gpu_extras", "blf"}


def imports(path):
    """Each as its dotted name; the package's own start with an empty word."""
    here = path.relative_to(PACKAGE).parts
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["", *here[: -node.level]] if node.level else []
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below(layer):
    below = {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}
    outside = {"cloudpickle", "numpy", "tomlkit", *sys.stdlib_module_names}
    outside |= BLENDER if layer in ("scene", "operators", "panels") else set()
    outside |= {"distributed"} if layer == "analysis" else set()  # for a scheduler's address
    paths = list((PACKAGE / layer).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports(path):
            assert name[0] in outside if name[0] else name[1] in below, (path, name)


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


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
