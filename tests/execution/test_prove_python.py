"""`gmlint prove` with pytest and generic commands, and the behaviour that all runners share."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import pytest

PYTEST = (sys.executable, "-m", "pytest", "-q")
BUGGY = "def add(a, b):\n    return abs(a) + b\n"
FIXED = "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a * b\n"
OLD_TESTS = "import pytest\n\nimport calc\n\n\ndef test_old():\n    assert calc.add(1, 1) == 2\n"
RED_TEST = "\n\ndef test_negative():\n    assert calc.add(-1, 1) == 0\n"
GREEN_TEST = "\n\ndef test_positive():\n    assert calc.add(2, 1) == 3\n"
TEST_PATH = "tests/test_calc.py"


@pytest.fixture
def calc(repo):
    """A fix, with no test yet."""
    repo.commit({"calc.py": BUGGY, TEST_PATH: OLD_TESTS, ".gitignore": ".venv/\nbuild/\n"})
    repo.write({"calc.py": FIXED})
    return repo


def test_each_new_test_gets_its_own_outcome(calc, prove):
    extra_tests = """

class TestRows:
    @pytest.mark.parametrize("a", [1, -1])
    def test_one_row_fails(self, a):
        assert calc.add(a, 0) == a

    @pytest.mark.parametrize("a", [1, 2])
    def test_no_row_fails(self, a):
        assert calc.add(a, 0) == a


def test_attribute():
    assert calc.mul(2, 3) == 6


def test_mentions_the_new_name():
    assert calc.add(-1, 0) == -1, "ImportError: calc has no attribute mul"


@pytest.mark.skip
def test_skipped():
    assert calc.add(5, 5) == 10
"""
    imports = "from calc import mul\n\n\ndef test_import():\n    assert mul(2, 2) == 4\n"
    calc.write({TEST_PATH: OLD_TESTS + RED_TEST + GREEN_TEST + extra_tests, "tests/test_a.py": imports})
    result = prove(*PYTEST, "-x")
    assert result.outcomes == {
        "test_negative": "red",
        "test_positive": "never-red",
        "TestRows > test_one_row_fails": "red",
        "TestRows > test_no_row_fails": "never-red",
        "test_attribute": "missing",
        "test_mentions_the_new_name": "red",
        "test_import": "missing",
        "test_skipped": "unchecked",
    }
    first = result.json["findings"][0]
    assert (first["rule"], first["severity"], first["path"], first["line"]) == (
        "tests/never-red",
        "medium",
        TEST_PATH,
        14,
    )
    assert result.status == 0


def test_a_moved_or_renamed_test_is_not_new(calc, prove):
    calc.write({TEST_PATH: None, "tests/unit/test_sums.py": OLD_TESTS.replace("test_old", "test_renamed")})
    result = prove("no-such-program")
    assert (result.status, result.outcomes) == (0, {})
    assert "adds no test" in result.json["notes"][0]


@pytest.mark.parametrize("install", ["path", "finder", "copy"])
def test_the_copy_runs_however_the_project_is_installed(repo, prove, install):
    tests = OLD_TESTS.replace("import calc", "from shop import calc")
    repo.commit({"src/shop/__init__.py": "", "src/shop/calc.py": BUGGY, TEST_PATH: tests, ".gitignore": ".venv/\n"})
    added = "\n\ndef test_module():\n    import shop.added\n\n    assert shop.added.X == 1\n"
    repo.write(
        {"src/shop/calc.py": FIXED, "src/shop/added.py": "X = 1\n", TEST_PATH: tests + RED_TEST + GREEN_TEST + added}
    )
    venv_directory = repo.path / ".venv"
    venv.create(venv_directory)
    site, scripts = (
        Path(sysconfig.get_path(name, "venv", {"base": venv_directory})) for name in ("purelib", "scripts")
    )
    (site / "pytest.pth").write_text(str(Path(pytest.__file__).parents[1]))
    source = repo.path / "src"
    if install == "path":
        (site / "shop.pth").write_text(str(source))
    elif install == "finder":
        find = f"lambda name, *_: PathFinder.find_spec(name, [{str(source)!r}]) if name == 'shop' else None"
        (site / "finder.py").write_text(f"from importlib.machinery import PathFinder\nfind_spec = {find}\n")
        (site / "shop.pth").write_text("import sys, finder; sys.meta_path.append(finder)")
    else:
        shutil.copytree(source / "shop", site / "shop")
    result = prove(scripts / "python", "-m", "pytest", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert result.outcomes == {"test_negative": "red", "test_positive": "never-red", "test_module": "missing"}, result


def test_source_loaded_from_a_fixed_path_is_rejected(calc, prove):
    load = (
        "import sys\nfrom importlib.util import module_from_spec, spec_from_file_location\n"
        f"spec = spec_from_file_location('calc', {str(calc.path / 'calc.py')!r})\n"
        "calc = sys.modules['calc'] = module_from_spec(spec)\nspec.loader.exec_module(calc)\n"
    )
    calc.write({"tests/test_new.py": load + RED_TEST})
    result = prove("pytest")
    assert result.status == 2
    assert "outside the copy" in result.err


def test_a_program_that_ignores_the_copy_is_rejected(calc, prove):
    code = f"import sys; sys.path.insert(0, {str(calc.path)!r}); import calc; assert calc.add(-1, 1) == 0"
    test = f"def test_cli():\n    assert subprocess.call([sys.executable, '-IB', '-c', {code!r}]) == 0\n"
    calc.write({"tests/test_new.py": "import subprocess, sys\n" + test})
    result = prove("pytest")
    assert result.status == 2
    assert "cannot establish" in result.err


@pytest.mark.parametrize(
    ("arguments", "outcome"), [("add(-1, 1), 0", "red"), ("add(2, 1), 3", "never-red"), ("mul(1, 1), 1", "missing")]
)
def test_any_other_command_gets_one_outcome(calc, prove, arguments, outcome):
    test = "import unittest\nimport calc\nclass Sums(unittest.TestCase):\n"
    test += f"    def test_it(self):\n        self.assertEqual(calc.{arguments})\n"
    calc.write({"test_unit.py": test})
    assert prove(sys.executable, "-m", "unittest", "test_unit").outcomes == {"Sums > test_it": outcome}


def test_a_script_that_the_command_names_is_the_test(calc, prove):
    calc.write({"verify.py": "import calc\n\nassert calc.add(-1, 1) == 0\n"})
    assert prove(sys.executable, "verify.py").outcomes == {"verify.py": "red"}


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_tests_in_a_language_that_is_not_parsed(repo, prove):
    repo.commit({"greet.sh": "echo helo\n"})
    repo.write({"greet.sh": "echo hello\n", "tests/greet.sh": 'test -n "$(sh greet.sh)"\n'})
    assert prove("sh", "tests/greet.sh").outcomes == {"tests/greet.sh": "never-red"}


@pytest.mark.parametrize(
    ("options", "command", "cause"),
    [
        ((), ["no-such-program"], "cannot start"),
        (("--timeout", "0.2"), [sys.executable, "-c", "import time; time.sleep(60)"], "timed out"),
        (("--timeout", "soon"), PYTEST, "--timeout"),
        ((), [], "must follow `--`"),
        ((), [*PYTEST, "-k", "old"], "were not run"),
        ((), [*PYTEST, "--no-such-option"], "unrecognized arguments"),
        ((), [sys.executable, "-c", "exit(1)"], "even with the change"),
        ((), [sys.executable, "-c", "pass"], "cannot establish"),
    ],
)
def test_what_cannot_be_proved_is_status_2(calc, prove, options, command, cause):
    calc.write({TEST_PATH: OLD_TESTS + GREEN_TEST})
    result = prove(*command, options=options)
    assert result.status == 2
    assert cause in result.err


def test_a_test_that_fails_with_the_change_too_proves_nothing(calc, prove):
    calc.write({TEST_PATH: OLD_TESTS + RED_TEST + GREEN_TEST.replace("== 3", "== 4")})
    result = prove(*PYTEST)
    assert (result.status, result.outcomes) == (2, {"test_negative": "red", "test_positive": "unchecked"})


def test_staged_and_committed_changes_run_as_they_are_in_git(calc, prove):
    calc.write({TEST_PATH: OLD_TESTS + RED_TEST + GREEN_TEST})
    calc.git("add", "--all")
    calc.write({"calc.py": "raise SystemExit\n"})
    expected = {"test_negative": "red", "test_positive": "never-red"}
    assert prove(*PYTEST, options=["--staged"]).outcomes == expected
    calc.git("commit", "--message", "Fix")
    assert prove(*PYTEST, options=["HEAD~..HEAD"]).outcomes == expected


def test_installed_packages_stay_though_git_does_not_ignore_them(calc, prove):
    calc.write({"env/site-packages/aid.py": "", TEST_PATH: "import aid\n" + OLD_TESTS + GREEN_TEST})
    result = prove(*PYTEST, env={"PYTHONPATH": str(calc.path / "env/site-packages")})
    assert result.outcomes == {"test_positive": "never-red"}


def test_a_data_file_that_the_change_adds_is_no_proof(calc, prove):
    calc.write(
        {
            "data/sums.txt": "3",
            TEST_PATH: OLD_TESTS + "\n\ndef test_data():\n    assert open('data/sums.txt').read() == '3'\n",
        }
    )
    assert prove(*PYTEST).outcomes == {"test_data": "missing"}


def test_read_only_source(calc, prove):
    calc.write({TEST_PATH: OLD_TESTS + RED_TEST})
    (calc.path / "calc.py").chmod(0o444)
    assert prove(*PYTEST).outcomes == {"test_negative": "red"}


def test_from_a_subdirectory(repo, prove):
    repo.commit({"shop/calc.py": BUGGY, f"shop/{TEST_PATH}": OLD_TESTS})
    repo.write({"shop/calc.py": FIXED, f"shop/{TEST_PATH}": OLD_TESTS + RED_TEST + GREEN_TEST})
    result = prove(*PYTEST, "--", repo.path / "shop" / TEST_PATH, cwd="shop")
    assert result.outcomes == {"test_negative": "red", "test_positive": "never-red"}


def test_findings_take_thresholds_waivers_and_formats(calc, prove):
    calc.write({TEST_PATH: OLD_TESTS + GREEN_TEST})
    result = calc.run("prove", "--fail-on", "medium", "--format", "editor", "--", *PYTEST)
    assert result.status == 1
    assert result.out.startswith(f"{TEST_PATH}:10: warning: `test_positive` also passes")
    calc.write(
        {
            TEST_PATH: OLD_TESTS
            + GREEN_TEST.replace("def", "# gmlint: allow tests/never-red -- it records today's sums\ndef")
        }
    )
    result = prove(*PYTEST, options=["--fail-on", "medium"])
    assert (result.status, [finding["rule"] for finding in result.json["waived"]]) == (0, ["tests/never-red"])


@pytest.mark.parametrize(
    "command", [PYTEST, [sys.executable, "-c", "import calc"]], ids=["per-test results", "exit status only"]
)
def test_allow_takes_the_fingerprint_and_prune_keeps_it_while_the_test_is_new(calc, prove, command):
    calc.write({TEST_PATH: OLD_TESTS + GREEN_TEST + RED_TEST})
    [finding] = prove(*command).json["findings"]
    assert calc.run("allow", finding["fingerprint"], "--reason", "it records today's sums").status == 0
    assert calc.run("allow", "--prune").out == "No waiver is stale.\n"
    assert [waived["fingerprint"] for waived in prove(*command).json["waived"]] == [finding["fingerprint"]]
    calc.write({TEST_PATH: OLD_TESTS})
    assert "Deleted" in calc.run("allow", "--prune").out


def read_all_files(directory):
    return {file: file.read_bytes() for file in directory.rglob("*") if file.is_file()}


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("interrupt", [None, signal.SIGINT, signal.SIGTERM])
def test_the_users_repository_is_unchanged(calc, tmp_path, interrupt):
    calc.git("stash")
    calc.write({"calc.py": FIXED})
    calc.git("add", "calc.py")
    started, temporary_directory = tmp_path / "started", tmp_path / "scratch"
    temporary_directory.mkdir()
    wait = f"open({str(started)!r}, 'w').write(str(os.getpid())); time.sleep({60 if interrupt else 0})"
    test = f"import os, time\ndef test_slow():\n    open('litter', 'w').close(); {wait}\n"
    calc.write({"tests/test_new.py": test})
    old_files = read_all_files(calc.path)
    with subprocess.Popen(
        [shutil.which("gmlint"), "prove", "--", *PYTEST],
        cwd=calc.path,
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        # If the suite runs in the background, the child would inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while interrupt and process.poll() is None and not (started.exists() and started.read_text()):
            time.sleep(0.02)
        if interrupt:
            process.send_signal(interrupt)
        assert process.wait(60) == (130 if interrupt else 0)
    assert read_all_files(calc.path) == old_files
    assert not list(temporary_directory.iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)
