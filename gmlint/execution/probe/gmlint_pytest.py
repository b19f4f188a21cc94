"""A pytest plugin that runs only the new tests and records the outcome of each."""

import json
import os
import sys

import gmlint_redirect
import pytest

with open(os.environ["GMLINT_PROVE_TESTS"]) as _file:
    _REQUEST = json.load(_file)
_TEST_INDEXES = {tuple(key): index for index, key in enumerate(_REQUEST["tests"])}
_TEST_PATHS = {key[0] for key in _TEST_INDEXES}
_SPAWN_EVENTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn")
_state = {"running": False, "spawned": False}


def _write_record(**record):
    # A file for each process, since pytest-xdist runs several.
    with open(os.path.join(_REQUEST["results_directory"], str(os.getpid())), "a") as file:
        file.write(json.dumps(record) + "\n")


def _get_relative_path(node):
    file = os.path.realpath(str(getattr(node, "path", None) or node.fspath))
    return file[len(gmlint_redirect.CHECKOUT_ROOT) :].replace(os.sep, "/")


def _get_test_index(item):
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return _TEST_INDEXES.get((_get_relative_path(item), *classes, getattr(item, "originalname", None) or item.name))


def _record_spawn(event, arguments):
    if _state["running"] and event in _SPAWN_EVENTS:
        _state["spawned"] = True


sys.addaudithook(_record_spawn)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if _get_test_index(item) is not None]


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    if not report.passed and isinstance(collector, pytest.Module) and _get_relative_path(collector) in _TEST_PATHS:
        for key, index in _TEST_INDEXES.items():
            if key[0] == _get_relative_path(collector):
                _write_record(test=index, outcome="SKIPPED" if report.skipped else "BROKEN", error=str(report.longrepr))


def pytest_runtest_logstart():
    _state["running"] = True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    error = call.excinfo.exconly() if call.excinfo else str(report.longrepr)
    if report.skipped or hasattr(report, "wasxfail"):
        _write_record(test=_get_test_index(item), outcome="SKIPPED", error="")
    elif report.failed:
        _write_record(test=_get_test_index(item), outcome="FAILED" if call.when == "call" else "BROKEN", error=error)
    elif call.when == "call":
        _write_record(test=_get_test_index(item), outcome="PASSED", error="")


def pytest_sessionfinish():
    files = {
        name: vars(module).get("__file__") for name, module in list(sys.modules.items()) if type(module) is type(sys)
    }
    external_modules = [
        name for name, file in files.items() if isinstance(file, str) and gmlint_redirect.find_checkout_path(name, file)
    ]
    _write_record(external_modules=[name for name in external_modules if name != "__main__"], spawned=_state["spawned"])
