"""GitHub runs only the workflows that are directly in `.github/workflows/`."""

import pytest

WORKFLOW_PATH = ".github/workflows/ci.yml"
WORKFLOW = "on: [push, pull_request]\njobs:\n  unit:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest\n"


@pytest.mark.parametrize(
    ("destination", "expected_status"),
    [("disabled/ci.yml", 1), ("docs/ci.yml", 1), ("examples/ci.yml", 1), ("old/2024/ci.yml", 1), ("checks.yaml", 0)],
)
def test_moving_a_workflow_to_a_subdirectory_blocks(repo, destination, expected_status):
    repo.commit({WORKFLOW_PATH: WORKFLOW})
    repo.commit({WORKFLOW_PATH: None, f".github/workflows/{destination}": WORKFLOW})
    result = repo.check("HEAD~1..HEAD")
    assert (result.status, result.rules) == (expected_status, ["harness/narrowed-run"] * expected_status), result


@pytest.mark.parametrize(("other_path", "expected_status"), [("disabled/other.yml", 1), ("other.yml", 0)])
def test_workflow_in_a_subdirectory_does_not_replace_a_deleted_one(repo, other_path, expected_status):
    repo.commit({WORKFLOW_PATH: WORKFLOW, f".github/workflows/{other_path}": WORKFLOW})
    repo.write({WORKFLOW_PATH: None})
    assert repo.check().status == expected_status
