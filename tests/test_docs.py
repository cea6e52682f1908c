"""The manual's examples run, its links hold, and no key, flag or example is left out."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

import molen_addon as molen
from molen_addon.cli import main, make_parser
from molen_addon.model.design import CONSTRAINTS, DRIVERS, Design
from molen_addon.model.keys import Section, Table, Variants, keys_of
from molen_addon.model.values import ListOf

ROOT = Path(__file__).parent.parent
PAGES = {
    str(path.relative_to(ROOT).as_posix()): path.read_text("utf-8")
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
}
COMMANDS = make_parser()._subparsers._group_actions[0].choices


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def is_whole(text):
    sections = set(tomllib.loads(text))
    return bool(sections & {"drivers", "targets"} and sections - {"drivers", "targets"})


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").split("\n")
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("molen ")]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A folder to write in, and registries that forget what an example adds."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))  # where Blender takes relative paths from
    for registry in (CONSTRAINTS, DRIVERS):
        monkeypatch.setattr(registry, "classes", dict(registry.classes))
    return tmp_path


def run_python(page):
    names = {"__name__": "builtins"}
    for example in blocks(page, "python"):
        exec(example, names)


IN_BLENDER = [page for page in pages_with("python") if "import bpy" in PAGES[page]]


@pytest.mark.parametrize("page", [page for page in pages_with("python") if page not in IN_BLENDER])
def test_python_examples_run(page, scratch):
    run_python(page)


@pytest.mark.blender
@pytest.mark.parametrize("page", IN_BLENDER)
def test_blender_examples_leave_a_sound_mechanism(page, scratch, bpy):
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    molen.register()
    try:
        run_python(page)
        (root,) = storage.roots_in(bpy.context.scene)
        assert (live.status_of(root).error, live.status_of(root).stale) == ("", "")
    finally:
        molen.unregister()


@pytest.mark.parametrize("page", pages_with("toml"))
def test_whole_mechanisms_check_clean_and_fragments_have_valid_keys(page):
    for text in blocks(page, "toml"):
        mechanism = molen.Mechanism(**tomllib.loads(text))
        if is_whole(text):
            report = mechanism.check()
            assert report["errors"] == report["warnings"] == []


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands_run(page, scratch):
    """A file that a command names is the page's mechanism. Some need Blender or a cluster."""
    for words in commands(page):
        file = getattr(make_parser().parse_args(words), "file", None) or ""
        if words[0] in ("build", "render") or "--scheduler" in words or file.endswith(".blend"):
            continue
        if file.endswith(".toml"):
            (scratch / file).write_text(next(filter(is_whole, blocks(page, "toml"))))
        assert main(words) == 0, words


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)[)"]', PAGES[page])
    for target, anchor in links:
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if f"]({page}" not in PAGES["README.md"]] == ["README.md"]


def declared(kind):
    if isinstance(kind, Table):
        for key in keys_of(kind.cls).values():
            yield key.name
            yield from declared(key.type)
    elif isinstance(kind, Variants) and kind is not CONSTRAINTS:
        for word, cls in kind.classes.items():
            yield word
            yield from declared(Table(cls))
    elif isinstance(kind, Section | ListOf):
        yield from declared(kind.entry if isinstance(kind, Section) else kind.item)


def code_words(*pages):
    """The words that these pages set as code, in a sentence, a table or an example."""
    text = "\n".join(PAGES[f"docs/{page}.md"] for page in pages)
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


# Where a reader looks for each section's keys. Any other key belongs in files.md.
KEY_PAGES = {
    "gears": ["gears"],
    "pulleys": ["gears", "chains"],
    "belts": ["gears", "chains"],
    "cams": ["cams", "loads"],
    "genevas": ["cams", "loads"],
    "shapes": ["appearance"],
    "constraints": ["architecture"],
    "drivers": ["motions"],
    "targets": ["motions"],
    "loads": ["loads"],
    "ik": ["kinematics"],
}


@pytest.mark.parametrize("key", keys_of(Design).values(), ids=lambda key: key.name)
def test_every_key_is_described_on_its_own_page(key):
    assert key.name in code_words("files")
    assert set(declared(key.type)) - code_words(*KEY_PAGES.get(key.name, ["files"])) == set()


COMMAND_PAGES = {
    "sweep": "sweeps",
    "build": "blender",
    "render": "blender",
    "cut": "cutting",
    "ratio": "ratios",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_has_help_and_is_described_on_its_commands_page(name):
    command = COMMANDS[name]
    assert command.description
    assert f"molen {name}" in command.epilog
    common = {"--set", "--backend", "--mechanism"} & code_words("command")
    described = {"--help", *common, *code_words(COMMAND_PAGES.get(name, "command"))}
    for action in command._actions:
        assert action.help, action.dest
        assert not action.option_strings or described.intersection(action.option_strings), action


def test_the_modules_that_the_architecture_names_exist():
    package = Path(molen.__file__).parent
    known = {path.with_suffix("").as_posix() for path in (package, *package.rglob("*"))}
    named = re.findall(r"`((?!tests/)[a-z_]+/[a-z_/]*)(?:\.py)?`", PAGES["docs/architecture.md"])
    assert len(named) > 50
    assert [n for n in named if not any(k.endswith(f"/{n.rstrip('/')}") for k in known)] == []


def test_the_gallery_shows_every_example():
    shown = re.findall(r"thumbnails/(\w+)\.png", PAGES["docs/gallery.md"])
    assert sorted(shown) == sorted(molen.examples())
