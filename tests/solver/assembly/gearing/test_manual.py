import re
import tomllib
from pathlib import Path

import pytest

import molen_addon as molen
from molen_addon.model.keys import keys_of
from molen_addon.model.parts.wheels import Belt, Gear, Pulley

DOCS = Path(__file__).parents[4] / "docs"
PAGE = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("gears.md", "chains.md"))


@pytest.mark.parametrize("text", re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL), ids=len)
def test_each_example_runs_without_a_warning(text):
    report = molen.Mechanism(**tomllib.loads(text)).check()
    assert (report["errors"], report["warnings"], report["mobility"]) == ([], [], 1)


def test_every_key_of_a_wheel_is_described():
    keys = {key for entry in (Gear, Pulley, Belt) for key in keys_of(entry)}
    assert {key for key in keys if f"`{key}`" not in PAGE} == set()
