"""The settings that the docs give for editors and CI, run against real output."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
EXPECTED = [("my orders/naïve.py", 4, "error"), ("cart.py", 1, "warning"), ("todo.py", 1, "note")]


def require_program(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def read_code_block(page, heading):
    """Return the first code block under `heading` in `page`."""
    section = (ROOT / "docs" / page).read_text("utf-8").partition(f"## {heading}\n")[2]
    return re.search(r"(?s)```\w+\n(.*?)```", section)[1]


@pytest.fixture
def repo_with_findings(sample_repo):
    sample_repo.add_silent_handler("my orders/naïve.py")
    sample_repo.add_hedge_comment()
    sample_repo.write({"todo.py": "# TODO: round the total\nLIMIT = 3\n"})
    return sample_repo


def apply_matchers(output, matchers):
    for line in output.splitlines():
        for matcher in matchers:
            [pattern] = matcher["pattern"]
            if match := re.search(pattern["regexp"], line):
                assert re.fullmatch(r"\w+/[\w-]+", match[pattern["code"]])
                assert line.endswith(f": {match[pattern['message']]} [{match[pattern['code']]}]")
                level = match[pattern["severity"]] if "severity" in pattern else matcher["severity"]
                yield match[pattern["file"]], int(match[pattern["line"]]), level


def test_the_vs_code_task(repo_with_findings):
    [task] = json.loads(read_code_block("problem-matchers.md", "VS Code"))["tasks"]
    result = repo_with_findings.run(*task["args"], program=task["command"])
    assert list(apply_matchers(result.out + result.err, [task["problemMatcher"]])) == EXPECTED


def test_the_github_matcher(repo_with_findings):
    matchers = json.loads(read_code_block("problem-matchers.md", "GitHub Actions"))["problemMatcher"]
    result = repo_with_findings.run("--format=editor")
    assert list(apply_matchers(result.out + result.err, matchers)) == [*EXPECTED[:2], ("todo.py", 1, "notice")]


@require_program("vim")
def test_the_vim_settings(repo_with_findings, tmp_path):
    listing = "map(getqflist(), {_, e -> [bufname(e.bufnr), e.lnum, e.type]})"
    script = (
        read_code_block("problem-matchers.md", "Vim")
        + f"silent make!\ncall writefile([json_encode({listing})], '../list')\n"
    )
    (tmp_path / "script.vim").write_text(f"set encoding=utf-8\n{script}qall!\n")
    repo_with_findings.run("-N", "-u", "NONE", "-i", "NONE", "-es", "-S", "../script.vim", program="vim")
    assert json.loads((tmp_path / "list").read_bytes()) == [[path, line, level[0]] for path, line, level in EXPECTED]


EMACS_LISTING = """
(set-language-environment "UTF-8")
(gmlint)
(setq compilation-skip-threshold 0)
(with-current-buffer "*compilation*"
  (while compilation-in-progress (accept-process-output nil 0.1))
  (goto-char (point-min))
  (while (ignore-errors (compilation-next-error 1))
    (let* ((message (get-text-property (point) 'compilation-message)) (place (compilation--message->loc message)))
      (princ (format "%s|%d|%s\\n" (caar (compilation--loc->file-struct place)) (compilation--loc->line place)
                     (nth (compilation--message->type message) '("note" "warning" "error")))))))
"""


@require_program("emacs")
def test_the_emacs_settings(repo_with_findings, tmp_path):
    (tmp_path / "script.el").write_text(read_code_block("problem-matchers.md", "Emacs") + EMACS_LISTING)
    result = repo_with_findings.run(
        "--quick", "--batch", "--load", "../script.el", program="emacs", env={"LC_ALL": "C.UTF-8"}
    )
    assert result.out.splitlines() == ["|".join(map(str, entry)) for entry in EXPECTED], result


@require_program("bash")
@pytest.mark.parametrize(
    ("overrides", "status"), [({}, 1), ({"fail-on": "never", "deep": "true"}, 0), ({"ignore": "swallow"}, 0)]
)
def test_the_actions_check_step(sample_repo, tmp_path, overrides, status):
    action = yaml.safe_load((ROOT / "action.yml").read_bytes())
    base = sample_repo.git("rev-parse", "HEAD")
    sample_repo.add_silent_handler()
    sample_repo.commit({"gmlint/__init__.py": "raise SystemExit(77)\n"})
    (tmp_path / "event.json").write_text(json.dumps({"before": base, "ref": "refs/heads/main"}))

    inputs = (
        {name: entry["default"] for name, entry in action["inputs"].items()} | overrides | {"sarif-file": "out.sarif"}
    )
    values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
    values["${{ steps.install.outputs.python }}"] = sys.executable
    step = action["runs"]["steps"][-1]
    env = {name: values[expression] for name, expression in step["env"].items()}
    env |= {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}
    env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary.md")
    result = sample_repo.run("-eo", "pipefail", "-c", step["run"], program="bash", env=env)

    assert result.status == status, result
    reported = "ignore" not in overrides
    assert ("::error file=orders.py" in result.out) is reported
    [run] = json.loads((sample_repo.path / "out.sarif").read_bytes())["runs"]
    assert ("swallow/silent-handler" in [sarif_result["ruleId"] for sarif_result in run["results"]]) is reported
    assert (tmp_path / "summary.md").read_text().count("## gmlint") == 1


def test_the_gitlab_job(sample_repo):
    job = yaml.safe_load(read_code_block("ci.md", "GitLab CI"))["gmlint"]
    env = {"CI": "true", "GITLAB_CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": sample_repo.git("rev-parse", "HEAD")}
    sample_repo.add_silent_handler()
    sample_repo.commit()
    program, *arguments = job["script"][-1].split()
    assert sample_repo.run(*arguments, program=program, env=env).status == 1
    [issue] = json.loads((sample_repo.path / job["artifacts"]["reports"]["codequality"]).read_bytes())
    assert issue["check_name"] == "swallow/silent-handler"
