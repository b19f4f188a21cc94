"""A PHP class is imported by its declared namespace, which need not match its directory."""

import pytest

CLASS_FILE = (
    "<?php\nnamespace App;\nclass AbTest {\n  function run() {\n"
    "    try { save(); } catch (\\Exception $error) {}\n  }\n}\n"
)


@pytest.mark.parametrize(("namespace", "expected_rules"), [("App", ["swallow/silent-handler"]), ("Vendor", [])])
def test_imported_class_with_test_name_is_production_code(repo, namespace, expected_rules):
    repo.commit({"README.md": "Shop\n"})
    importer = f"<?php\nnamespace App\\Http;\nuse {namespace}\\AbTest;\n(new AbTest())->run();\n"
    repo.write({"src/AbTest.php": CLASS_FILE, "src/Http/Home.php": importer})
    assert repo.check().rules == expected_rules
