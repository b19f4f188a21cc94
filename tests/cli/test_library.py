import json

import pytest

import gmlint
from gmlint.report import render


def test_check_returns_what_the_command_prints(sample_repo):
    sample_repo.add_silent_handler()
    report = gmlint.check(project=sample_repo.path)
    assert isinstance(report, gmlint.Report)
    assert [finding.rule for finding in report.blocking] == ["swallow/silent-handler"]
    assert json.loads(render(report, "json")) == sample_repo.check().json


def test_a_lone_string_is_one_name(sample_repo):
    sample_repo.add_silent_handler()
    sample_repo.add_hedge_comment()
    assert [finding.path for finding in gmlint.check(project=sample_repo.path, select="hedge").findings] == ["cart.py"]
    assert [finding.path for finding in gmlint.check(project=sample_repo.path, paths="orders.py").findings] == [
        "orders.py"
    ]


def test_a_patch_may_be_text(sample_repo):
    sample_repo.add_silent_handler()
    assert gmlint.check(project=sample_repo.path, diff=sample_repo.git("diff") + "\n").verdict == "block"


@pytest.mark.parametrize("arguments", [{"base": "nowhere"}, {"fail_on": "hihg"}, {"select": ["nothing"]}])
def test_what_cannot_be_checked_raises(sample_repo, arguments):
    with pytest.raises(gmlint.GmlintError) as caught:
        gmlint.check(project=sample_repo.path, **arguments)
    assert caught.value.remedy


def test_importing_the_package_loads_nothing_else(cli):
    code = "import sys, gmlint; print([name for name in sys.modules if name.startswith('gmlint.')])"
    assert cli("-c", code, program="python").out.strip() == "[]"
