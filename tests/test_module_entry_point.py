import pytest


@pytest.mark.parametrize("module_name", ["typing", "re", "argparse", "subprocess"])
def test_python_m_imports_no_module_from_the_working_directory(repo, module_name):
    repo.commit({f"{module_name}.py": "open('was_imported', 'w').close()\n"})
    result = repo.run("-m", "gmlint", "--staged", program="python")
    assert (result.status, (repo.path / "was_imported").exists()) == (0, False), result
