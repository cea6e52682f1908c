"""A kind of part is known only where it is registered."""

import re
from pathlib import Path

import molen_addon as molen
from molen_addon.model.design import Design
from molen_addon.model.keys import keys_of
from molen_addon.model.values import PART
from molen_addon.solver.assembly.kinds import KINDS

PACKAGE = Path(molen.__file__).parent


def test_each_kind_is_a_section_of_parts_with_a_builder():
    for kind in KINDS:
        assert kind.section in keys_of(Design)
        assert kind.section in PART.sections
        assert callable(getattr(molen.Mechanism, kind.section.removesuffix("s")))


def test_the_solver_embodiment_and_exporters_name_no_kind():
    sections = "|".join(kind.section for kind in KINDS)
    users = {
        path.relative_to(PACKAGE).as_posix()
        for layer in ("solver", "embodiment", "analysis", "export")
        for path in (PACKAGE / layer).rglob("*.py")
        if re.search(rf"""[."']({sections})\b""", path.read_text("utf-8"))
    }
    assert users
    assert [user for user in users if not user.startswith("solver/assembly/kinds/")] == []
