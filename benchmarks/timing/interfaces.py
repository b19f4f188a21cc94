"""Times every interface and every language on a small change and a large one."""

from editor import measure_keystrokes
from sources import LANGUAGES, PYTHON

FORMATS = ("text", "editor", "json", "sarif", "github", "gitlab", "markdown")
FUNCTIONS = 40
EDITED = "tests/test_cart0.py"


def _get_file_counts(runner):
    return 1, runner.scale_count(200)


def _build_header(runner, title):
    return title, *(f"{2 * files} files changed" for files in _get_file_counts(runner))


def measure_interfaces(runner):
    yield _build_header(runner, "Interface")
    small, large = (_measure_each_interface(runner, files) for files in _get_file_counts(runner))
    for (name, first), (_, second) in zip(small, large, strict=True):
        yield name, str(first), str(second)


def _measure_each_interface(runner, files):
    commits = [PYTHON.build_module(file, FUNCTIONS, edited=True) for file in range(files)]
    project = runner.create_project(PYTHON.build_modules(files, FUNCTIONS), *commits)
    for arguments in ("", "--base main", "main..HEAD", "--all", "main..HEAD --deep", "audit main..HEAD"):
        yield f"`{f'gmlint {arguments}'.strip()}`", runner.measure_gmlint(project, *arguments.split())
    yield "`gmlint --diff -`", runner.measure_gmlint(project, "--diff", "-", stdin=project.run_git("diff", "main"))
    for format in FORMATS:
        yield f"`--format {format}`", runner.measure_gmlint(project, "main..HEAD", "--format", format)
    yield "`gmlint.check()`, warm", runner.measure_library(project)
    texts = PYTHON.build_module(0, FUNCTIONS)[EDITED], commits[0][EDITED]
    yield "language server, one edit", measure_keystrokes(project, EDITED, texts, runner.runs)
    project.run_git("reset", "--soft", "main")
    yield "`gmlint --staged`", runner.measure_gmlint(project, "--staged")
    yield "pre-commit hook", runner.measure_gmlint(project, "pre-commit")
    yield "edit hook, one edit", runner.measure_hook(project, "PostToolUse", EDITED, *texts)
    yield "end-of-turn hook, one edit", runner.measure_hook(project, "Stop", EDITED, *texts)


def measure_languages(runner):
    yield _build_header(runner, "Language")
    for name, language in LANGUAGES.items():
        revisions = [
            [language.build_modules(files, FUNCTIONS, edited) for edited in (False, True)]
            for files in _get_file_counts(runner)
        ]
        yield name, *(str(runner.measure_gmlint(runner.create_project(*pair), "main..HEAD")) for pair in revisions)
