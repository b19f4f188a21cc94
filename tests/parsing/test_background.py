import threading
import time

import pytest

from gmlint.parsing import background
from gmlint.parsing.background import BackgroundParser
from gmlint.parsing.module import ParsedModule, load_language
from gmlint.vcs.source import SourceFile


@pytest.fixture
def modules(monkeypatch):
    monkeypatch.setattr(background, "count_cpus", lambda: 2)
    texts = [f"def run_{number}():\n    return 1\n" * 300 for number in range(12)]
    return [ParsedModule(SourceFile("a.py", text.encode()), load_language("python")) for text in texts]


def get_last_function_names(modules):
    return [module.body[-1].definition.name for module in modules]


def test_each_module_is_parsed_once_across_threads(modules):
    with BackgroundParser([None, *modules]) as parsed_modules:
        trees = [module.tree for module in parsed_modules]
    assert all(tree is module.tree for tree, module in zip(trees, modules, strict=True))
    assert get_last_function_names(modules) == [f"run_{number}" for number in range(12)]


def test_background_thread_parses_while_main_thread_sleeps(modules):
    with BackgroundParser(modules):
        deadline = time.monotonic() + 60
        while not modules[0].is_parsed and time.monotonic() < deadline:
            time.sleep(0.001)
        assert all(module.is_parsed for module in modules)


def test_interrupt_joins_the_thread(modules):
    thread_count = threading.active_count()
    with pytest.raises(KeyboardInterrupt), BackgroundParser(modules):
        raise KeyboardInterrupt
    assert threading.active_count() <= thread_count


def test_main_thread_parses_when_thread_creation_fails(modules, monkeypatch):
    def fail_to_start(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", fail_to_start)
    with BackgroundParser(modules):
        assert not any(module.is_parsed for module in modules)
    assert all(module.is_parsed for module in modules)
