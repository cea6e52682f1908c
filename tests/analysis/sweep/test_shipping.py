import pickle
import sys
from types import ModuleType

import cloudpickle
import pytest

from molen_addon.analysis.sweep.shipping import pack


def test_a_function_of_a_module_made_in_memory_travels_with_its_code(monkeypatch):
    monkeypatch.setitem(sys.modules, "a_text_block", module := ModuleType("a_text_block"))
    exec("FACTOR = 3\ndef triple(x): return FACTOR * x", vars(module))
    packed = pack(module.triple)
    monkeypatch.delitem(sys.modules, "a_text_block")
    assert pickle.loads(packed)(2) == 6
    assert "a_text_block" not in cloudpickle.list_registry_pickle_by_value()


def test_the_main_module_is_not_sent_since_another_process_has_its_own():
    main = sys.modules["__main__"]
    with pytest.raises(pickle.PicklingError, match="__main__"):
        pack(lambda: main.setting)
