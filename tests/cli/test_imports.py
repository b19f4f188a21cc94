"""Start-up dominates a typical run, so a plain run imports no third-party package that it does not need."""

import sys

import pytest

IMPORT_PROBE = """
import sys
initial_modules = set(sys.modules)
from gmlint.cli import run_cli
status = run_cli(sys.argv[1:])
print(*set(sys.modules) - initial_modules, file=sys.stderr)
sys.exit(status)
"""


def collect_imported_modules(repo, *arguments):
    result = repo.run("-P", "-c", IMPORT_PROBE, *arguments, program="python")
    assert result.status in (0, 1), result
    return set(result.err.split())


def get_third_party_packages(modules):
    return {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {"gmlint"}


@pytest.mark.parametrize("arguments", [(), ("--staged",), ("HEAD~1..HEAD", "--format=json")])
def test_plain_run_imports_only_tree_sitter_and_one_grammar(sample_repo, arguments):
    sample_repo.weaken_assertion()
    sample_repo.add_silent_handler()
    sample_repo.add_hedge_comment()
    sample_repo.git("add", "--all")
    if len(arguments) > 1:
        sample_repo.commit()
    modules = collect_imported_modules(sample_repo, *arguments)
    assert "gmlint.rules.swallow" in modules
    assert get_third_party_packages(modules) <= {"tree_sitter", "tree_sitter_python"}


def test_markdown_change_imports_no_package(sample_repo):
    sample_repo.write({"README.md": "A shop.\n"})
    assert get_third_party_packages(collect_imported_modules(sample_repo)) == set()


def test_probe_detects_an_imported_package(sample_repo):
    assert "sarif_om" in get_third_party_packages(collect_imported_modules(sample_repo, "--format=sarif"))
