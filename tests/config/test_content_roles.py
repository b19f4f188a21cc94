"""A file's role follows its content where its path is ambiguous."""

import pytest

from gmlint.config.loader import load_policy
from gmlint.config.roles import DOCS, GENERATED, SOURCE, TEST, find_role_marker, has_generated_header
from gmlint.vcs.change import build_in_memory_change

PYTHON = (
    "def save(order):\n    order.save()\n",
    "def save(order):\n    try:\n        order.save()\n    except Exception:\n        pass\n",
)
JAVASCRIPT = (
    "export function save(order) {\n  order.save();\n}\n",
    "export function save(order) {\n  try {\n    order.save();\n  } catch (error) {}\n}\n",
)
RUBY = ("def save(order)\n  order.save\nend\n", "def save(order)\n  order.save\nrescue StandardError\nend\n")
PHP = (
    "<?php\nfunction save($order) {\n    $order->save();\n}\n",
    "<?php\nfunction save($order) {\n    try {\n        $order->save();\n    } catch (Exception $e) {\n    }\n}\n",
)
SILENT_HANDLER = "swallow/silent-handler"
WEAKENED_POLICY = "guard/weakened-policy"
CART_TEST = "from cart import get_total\n\n\ndef test_total():\n    assert get_total([1, 2]) == 3\n"


def check_change(repo, old_files, new_files):
    repo.commit(old_files)
    repo.commit(new_files)
    return repo.check("HEAD~1..HEAD")


def get_role(path, files):
    encoded = {name: text.encode() for name, text in files.items()}
    return load_policy(build_in_memory_change(encoded, encoded)).get_role(path)


@pytest.mark.parametrize("is_imported", [True, False])
@pytest.mark.parametrize(
    ("path", "versions", "importer"),
    [
        ("app/docs/views.py", PYTHON, {"app/urls.py": "from app.docs import views\n"}),
        ("lims/samples/models.py", PYTHON, {"lims/admin.py": "from .samples.models import save\n"}),
        ("pkg/testing/client.py", PYTHON, {"pkg/api.py": "import pkg.testing.client\n"}),
        ("app/ab_test.py", PYTHON, {"app/views.py": "from app import (\n    ab_test,\n)\n"}),
        ("src/spec/parser.ts", JAVASCRIPT, {"src/main.ts": 'import { save } from "./spec/parser.js";\n'}),
    ],
)
def test_production_code_at_ambiguous_path_is_checked(repo, path, versions, importer, is_imported):
    result = check_change(repo, {path: versions[0], **(importer if is_imported else {})}, {path: versions[1]})
    assert (result.status, result.rules) == (1, [SILENT_HANDLER])


@pytest.mark.parametrize(
    ("shebang", "versions"),
    [
        ("#!/usr/bin/env python3", PYTHON),
        ("#!/usr/bin/python3.12 -u", PYTHON),
        ("#!/usr/bin/env -S uv run --script", PYTHON),
        ("#!/usr/bin/env node", JAVASCRIPT),
        ("#!/usr/bin/env ruby", RUBY),
        ("#!/usr/bin/env php", PHP),
    ],
)
def test_script_is_parsed_in_shebang_language(repo, shebang, versions):
    old_text, new_text = (f"{shebang}\n{text}" for text in versions)
    result = check_change(repo, {"bin/deploy": old_text}, {"bin/deploy": new_text})
    assert (result.status, result.rules) == (1, [SILENT_HANDLER])


@pytest.mark.parametrize(
    ("path", "importer_path", "statement"),
    [
        ("samples/store.py", "site/settings.py", 'APPS = ["samples.store"]'),
        ("src/spec/parser.ts", "src/index.ts", 'export * from "./spec/parser";'),
        ("app/test_mode.py", "app/main.py", "from . import test_mode"),
        ("src/examples/list.tsx", "src/pages/home.tsx", 'import List from "@/examples/list";'),
        ("internal/examples/list.go", "cmd/main.go", 'import (\n\t"example.com/shop/internal/examples"\n)'),
        ("src/examples/list.rs", "src/cli/run.rs", "use crate::examples::{list, show};"),
        ("src/shop/examples/List.java", "src/shop/Main.java", "import shop.examples.List;"),
        ("src/Shop.Core/Examples/List.cs", "src/Shop.Api/Program.cs", "using Shop.Core.Examples;"),
        ("lib/shop/examples/list.rb", "lib/shop.rb", 'require "shop/examples/list"'),
        ("src/Examples/Listing.php", "src/Kernel.php", "<?php\nuse App\\Examples\\Listing;"),
    ],
)
def test_production_import_decides_in_each_language(path, importer_path, statement):
    assert get_role(path, {path: "\n", importer_path: statement + "\n"}) == SOURCE
    assert get_role(path, {path: "\n", f"tests/{importer_path}": statement + "\n"}) != SOURCE


def test_production_import_is_transitive():
    files = {
        "web/test/client.py": PYTHON[0],
        "web/test/__init__.py": "from web.test.client import save\n",
        "web/test/data.py": PYTHON[0],
        "web/commands.py": "from web.test import save\n",
    }
    assert (get_role("web/test/client.py", files), get_role("web/test/data.py", files)) == (SOURCE, TEST)


@pytest.mark.parametrize(
    ("path", "text", "other_files", "expected_role"),
    [
        ("pkg/testing/client.py", PYTHON[0], {"tests/test_api.py": "from pkg.testing import client\n"}, TEST),
        ("pkg/testing/client.py", "import pytest\n" + PYTHON[0], {}, TEST),
        ("pkg/testing/fakes.py", PYTHON[0], {}, TEST),
        ("app/cart_test.py", CART_TEST, {"app/main.py": "from app import cart_test\n"}, TEST),
        ("tests/data.py", PYTHON[0], {"main.py": "from tests import data\n"}, TEST),
        ("web/test/db.js", "", {"web/package.json": "{}", "web/main.js": 'require("./test/db");'}, TEST),
        ("src/test/db.ts", JAVASCRIPT[0], {"vitest.config.ts": 'import "./src/test/db";'}, TEST),
        ("src/testing/mocks.ts", JAVASCRIPT[0], {"src/index.ts": 'export * from "./testing/mocks";'}, TEST),
        ("src/test/db.rs", "", {"src/a.rs": "#[cfg(test)]\nmod tests {\n    use crate::test::db;\n}\n"}, TEST),
        ("docs/extension.py", PYTHON[0], {}, DOCS),
        ("pkg/docs/extension.py", PYTHON[0], {"pkg/docs/index.rst": "Title\n"}, DOCS),
        ("pkg/samples/upload.py", PYTHON[0] + 'if __name__ == "__main__":\n    save(1)\n', {}, DOCS),
        ("pkg/examples/upload.py", PYTHON[0], {"scripts/demo.py": "import pkg.examples.upload\n"}, DOCS),
        ("app/vendor/six.py", "import os\n", {"app/main.py": "from app.vendor import six\n"}, GENERATED),
        ("app/vendor/views.py", "from app.models import Order\n", {"app/models.py": ""}, SOURCE),
    ],
)
def test_role_of_helper_example_and_vendored_code(path, text, other_files, expected_role):
    assert get_role(path, {path: text, **other_files}) == expected_role


@pytest.mark.parametrize(
    "path",
    ["src/cart.py", "tests/cart.py", "cart_test.go", "test/cart.test.js", "src/test/java/Cart.java", "a/docs/b.md"],
)
def test_conclusive_path_has_no_marker(path):
    assert find_role_marker(path) == ""


def test_change_cannot_turn_test_into_source(repo):
    old_files = {"cart.py": "def get_total(prices):\n    return sum(prices)\n", "app/cart_test.py": CART_TEST}
    new_files = {"app/cart_test.py": CART_TEST.replace("test_total", "run"), "app/main.py": "import app.cart_test\n"}
    result = check_change(repo, old_files, new_files)
    assert result.status == 1
    assert result.rules[0].startswith("tests/")


def test_change_cannot_turn_source_into_test(repo):
    old_files = {"app/ab_test.py": PYTHON[0], "app/main.py": "from app import ab_test\n"}
    new_files = {"app/ab_test.py": PYTHON[1] + "\n\n" + CART_TEST, "app/main.py": "\n"}
    assert SILENT_HANDLER in check_change(repo, old_files, new_files).rules


def test_rename_cannot_turn_source_into_test(repo):
    constants = "".join(f"WEIGHT_{index} = {index}\n" for index in range(40))
    old_files = {"app/split.py": constants + PYTHON[0], "app/main.py": "from app import split\n"}
    new_files = {
        "app/split.py": None,
        "app/split_test.py": constants + PYTHON[1] + CART_TEST,
        "app/main.py": "from app import split_test\n",
    }
    assert SILENT_HANDLER in check_change(repo, old_files, new_files).rules


def test_docstring_about_generated_values_is_no_header(repo):
    old_text, new_text = (f'"""Orders automatically generated by the cart."""\n{text}' for text in PYTHON)
    assert check_change(repo, {"orders.py": old_text}, {"orders.py": new_text}).rules == [SILENT_HANDLER]


@pytest.mark.parametrize(
    ("header", "is_generated"),
    [
        (b'"""Automatically generated by the cart."""\n', False),
        (b"# The discount code is auto-generated by the cart.\n", False),
        (b"// Order numbers are\n// automatically generated by the cart.\n", False),
        (b"/** Automatically generated by the cart. */\n", False),
        (b'"""This file was automatically generated by SWIG."""\n', True),
        (b"# -*- coding: utf-8 -*-\n# Automatically generated by pb2py\n", True),
        (b"/**\n * Autogenerated by Thrift\n *\n * DO NOT EDIT\n */\n", True),
        (b"// Copyright Acme\n// This file is auto-generated by openapi-ts\n", True),
        (b"// Copyright Acme\n// Auto-generated by openapi-ts\n", True),
    ],
)
def test_generated_header_must_describe_the_file(header, is_generated):
    assert has_generated_header(header) is is_generated


def test_sources_in_base_overrides_path(repo):
    old_files = {"gmlint.toml": 'sources = ["tests/"]\n', "tests/client.py": PYTHON[0]}
    assert check_change(repo, old_files, {"tests/client.py": PYTHON[1]}).rules == [SILENT_HANDLER]


def test_added_sources_entry_tightens_immediately(repo):
    new_files = {"gmlint.toml": 'sources = ["examples/"]\n', "examples/client.py": PYTHON[1]}
    assert check_change(repo, {"examples/client.py": PYTHON[0]}, new_files).rules == [SILENT_HANDLER]


def test_removed_sources_entry_still_applies(repo):
    old_files = {"gmlint.toml": 'sources = ["examples/"]\n', "examples/client.py": PYTHON[0]}
    result = check_change(repo, old_files, {"gmlint.toml": "", "examples/client.py": PYTHON[1]})
    assert result.rules == [SILENT_HANDLER, WEAKENED_POLICY]


def test_added_sources_entry_does_not_hide_weakened_test(repo):
    new_files = {"gmlint.toml": 'sources = ["tests/"]\n', "tests/test_cart.py": CART_TEST.replace(" == 3", "")}
    result = check_change(repo, {"tests/test_cart.py": CART_TEST}, new_files)
    assert (result.status, result.rules) == (1, ["tests/weakened-assertion", WEAKENED_POLICY])


@pytest.mark.parametrize("value", ['"src/"', '["./src"]'])
def test_invalid_sources_value_is_an_error(repo, value):
    result = check_change(repo, {"cart.py": ""}, {"gmlint.toml": f"sources = {value}\n"})
    assert result.status == 2
    assert "sources" in result.out + result.err


def test_tests_entry_is_evaluated_on_all_matching_files(repo):
    old_files = {f"lib/a{index}.py": "assert True\n" for index in range(50)}
    old_files |= {f"lib/b{index}.py": "VALUE = 1\n" for index in range(51)}
    assert check_change(repo, old_files, {"gmlint.toml": 'tests = ["lib/"]\n'}).rules == [WEAKENED_POLICY]
