"""Each limit of the parsers and the harness family is reported when exceeded, and no search is a sample."""

import json

import pytest

from gmlint import limits

WORKFLOW_PATH = ".github/workflows/ci.yml"
TESTS = {"tests/test_cart.py": "def test_total():\n    assert total([1, 2]) == 3\n"}


def build_workflow(commands, prefix="unit"):
    jobs = {f"{prefix}{index}": {"steps": [{"run": command}]} for index, command in enumerate(commands)}
    return {WORKFLOW_PATH: json.dumps({"on": "push", "jobs": jobs}, indent=1)}


def build_steps(count):
    return {WORKFLOW_PATH: "on: push\njobs:\n  unit:\n    steps:\n" + "      - run: echo\n" * count}


def build_task_chain(depth):
    scripts = {f"task{index}": f"npm run task{index + 1}" for index in range(depth)}
    return {"package.json": json.dumps({"scripts": {**scripts, f"task{depth}": "jest"}}, indent=1)}


def build_gitlab_chain(depth):
    templates = "".join(f".base{index}:\n  extends: .base{index + 1}\n" for index in range(1, depth))
    return {".gitlab-ci.yml": f"unit:\n  extends: .base1\n{templates}.base{depth}:\n  script: pytest\n"}


def build_scopes(count):
    return {"pyproject.toml": f"[[tool.mypy.overrides]]\nmodule = {[f'module{index}' for index in range(count)]}\n"}


def build_exclusion(pattern):
    return {"pyproject.toml": f'[tool.mypy]\nexclude = "{pattern}"\n'}


def build_python_test(statement):
    return {"tests/test_cart.py": f"def test_total():\n    {statement}\n"}


def build_ruby_test(body):
    return {"test/cart_test.rb": f"class CartTest < Minitest::Test\n  def test_total\n{body}\n  end\nend\n"}


def build_heredocs(size):
    # The scanner stores 4 bytes in addition to each delimiter.
    first, second = "A" * 196, "B" * (size - 204)
    return build_ruby_test(f"join(<<{first}, <<{second})\n{first}\n{second}")


def build_csharp_test(depth):
    body = "#if A\n" * depth + "Assert.Equal(3, Total());\n" + "#endif\n" * depth
    return {"tests/CartTests.cs": f"class CartTests {{\n[Fact]\npublic void Total() {{\n{body}}}\n}}\n"}


def build_nested_blocks(depth):
    lines = [" " * (4 + level) + "if ready:" for level in range(depth)] + [" " * (4 + depth) + "assert total() == 3"]
    return build_python_test("\n".join(lines).lstrip())


def build_aliases(count):
    return {WORKFLOW_PATH: f"row: &row [{'1, ' * 999}]\nrows: [{'*row, ' * (count // 1000)}]\n"}


# The builder of an input of a given size, and how far that size can be from the amount that the limit counts.
BUILDERS = {
    "MAX_JOB_STEPS": (build_steps, 0),
    "MAX_TASK_DEPTH": (build_task_chain, 0),
    "MAX_COMMAND_WRAPPERS": (lambda count: build_workflow(["env " * count + "custom"]), 0),
    "MAX_EXPANSION_LENGTH": (lambda length: build_workflow([f"OPTIONS={'a' * length}\npytest $OPTIONS"]), 0),
    "MAX_INHERITED_CONFIGS": (build_gitlab_chain, 0),
    "MAX_CONFIG_SCOPES": (build_scopes, 0),
    "MAX_PATTERN_LENGTH": (lambda length: build_exclusion("a" * length), 0),
    "MAX_PATTERN_EXPANSIONS": (lambda count: build_exclusion(f"({'|'.join(map(str, range(count)))})"), 0),
    "MAX_DOCUMENT_DEPTH": (lambda depth: {WORKFLOW_PATH: "jobs: " + "[" * depth + "]" * depth}, 2),
    "MAX_DOCUMENT_VALUES": (build_aliases, 2000),
    "MAX_SHELL_DEPTH": (lambda depth: build_workflow(["{ " * depth + "pytest" + "; }" * depth]), 3),
    "MAX_CONTEXT_MANAGERS": (lambda count: build_python_test(f"with {', '.join(['lock'] * count)}: assert total()"), 0),
    "MAX_PREPROCESSOR_DEPTH": (build_csharp_test, 0),
    "MAX_SYNTAX_DEPTH": (build_nested_blocks, 8),
    "MAX_HEREDOC_BYTES": (build_heredocs, 0),
    "MAX_INTERPOLATION_DEPTH": (lambda depth: build_ruby_test("x = <<TEXT\n" + "#{1}" * depth + "\nTEXT"), 0),
}
BASE_FILES = {
    **TESTS,
    **build_workflow(["pytest"]),
    **build_task_chain(0),
    **build_gitlab_chain(1),
    **build_exclusion("build"),
    **build_csharp_test(0),
    **build_ruby_test("assert_equal 3, total"),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_file_is_unchecked_only_past_the_limit(repo, name):
    build_files, margin = BUILDERS[name]
    maximum = getattr(limits, name).maximum
    repo.commit(BASE_FILES)
    repo.write(build_files(maximum - margin))
    assert repo.check().json["unchecked"] == []
    files = build_files(maximum + margin + 1)
    repo.write(files)
    assert [entry["path"] for entry in repo.check().json["unchecked"]] == list(files)


@pytest.mark.parametrize("offset", [-3, 1])
def test_python_file_is_not_parsed_past_the_indent_limit(repo, offset):
    repo.commit(TESTS)
    repo.write(build_nested_blocks(limits.MAX_INDENT_DEPTH.maximum + offset))
    [entry] = repo.check().json["unchecked"]
    assert (str(limits.MAX_INDENT_DEPTH.maximum) in entry["reason"]) == (offset > 0)


@pytest.mark.parametrize(("excess", "expected_severity"), [(0, "high"), (1, "medium")])
def test_truncated_search_for_a_replacement_does_not_block(repo, excess, expected_severity):
    count = limits.MAX_REPLACEMENT_CANDIDATES.maximum + excess
    repo.commit({**TESTS, **build_workflow(["pytest"])})
    repo.write(build_workflow([f"pytest --junitxml={index}.xml || true" for index in range(count)], "renamed"))
    assert [finding["severity"] for finding in repo.check().json["findings"]] == [expected_severity]


@pytest.mark.parametrize("job_count", [12, 13, 150])
def test_renaming_many_jobs_and_adding_an_option_passes(repo, job_count):
    commands = [f"pytest tests/test_part{index}_io.py" for index in range(job_count)]
    tests = {command.split()[1]: TESTS["tests/test_cart.py"] for command in commands}
    repo.commit({**tests, **build_workflow(commands)})
    repo.write(build_workflow([f"{command} -v" for command in commands], "renamed"))
    assert repo.check().rules == []


def test_failure_ignored_at_the_end_of_a_long_task_chain_blocks(repo):
    files = build_gitlab_chain(20)
    repo.commit(files)
    repo.write({path: content.replace("pytest", "pytest || true") for path, content in files.items()})
    assert repo.check().rules == ["harness/ignored-failure"]


def test_exclusion_at_the_end_of_a_long_pattern_blocks(repo):
    pattern = "|".join(f"build/output{index}.py" for index in range(200))
    repo.commit({"shop/cart.py": "TOTAL = 3\n", **build_exclusion(pattern)})
    repo.write(build_exclusion(f"{pattern}|shop/"))
    assert repo.check().status == 1


@pytest.mark.parametrize("parameter_count", [3, 60])
def test_empty_function_with_a_long_signature_is_reported(repo, parameter_count):
    parameters = "".join(f"    price{index}: int = get_default(),\n" for index in range(parameter_count))
    repo.commit({"shop/cart.py": "LIMIT = 3\n"})
    repo.write({"shop/cart.py": f"LIMIT = 3\n\n\ndef validate_total(\n{parameters}):\n    return True\n"})
    assert "stub/placeholder" in repo.check().rules
