"""A test that moves to a path that the configuration of Jest, Vitest or PHPUnit excludes is a removed test."""

import pytest

JAVASCRIPT_TEST = 'test("total", () => {\n  expect(total([1, 2])).toBe(3);\n});\n'
PHP_TEST = (
    "<?php\nclass CartTest extends TestCase {\n  public function testTotal() {\n"
    "    $this->assertSame(3, total(1, 2));\n  }\n}\n"
)
JEST_ROOTS = {"jest.config.js": "module.exports = { roots: ['<rootDir>/src'] };\n"}
REMOVED = (1, ["tests/removed-test"])


def build_vitest_config(settings):
    return {"vitest.config.ts": f"export default defineConfig({{ test: {{ {settings} }} }});\n"}


def build_phpunit_config(elements):
    return f"<phpunit><testsuites><testsuite name='all'>{elements}</testsuite></testsuites></phpunit>\r\n"


def check_move(repo, old_path, new_path, base_files, changed_files=None):
    text = PHP_TEST if old_path.endswith(".php") else JAVASCRIPT_TEST
    repo.commit({old_path: text, **base_files})
    repo.commit({old_path: None, new_path: text, **(changed_files or {})})
    result = repo.check("--base", "HEAD~1")
    return result.status, result.rules


@pytest.mark.parametrize(
    "config",
    [
        JEST_ROOTS,
        {"package.json": '\ufeff{"jest": {"testMatch": ["<rootDir>/src/**/?(*.)+(spec|test).[jt]s?(x)"]}}\r\n'},
        {"package.json": '{"jest": {"rootDir": "src"}}'},
        {"jest.config.json": r'{"testRegex": "/src/.*\\.(test|spec)\\.tsx?$"}'},
        {"jest.config.json": '{"testPathIgnorePatterns": ["<rootDir>/legacy/"]}'},
        build_vitest_config("include: ['src/**/*.{test,spec}.?(c|m)[jt]s?(x)']"),
        build_vitest_config("exclude: [...configDefaults.exclude, '**/{legacy,dist}/**']"),
        build_vitest_config("dir: './src'"),
    ],
)
def test_javascript_settings(make_repo, config):
    assert check_move(make_repo("excluded"), "src/a.test.ts", "legacy/a.test.ts", config) == REMOVED
    assert check_move(make_repo("collected"), "src/a.test.ts", "src/unit/a.spec.tsx", config) == (0, [])


@pytest.mark.parametrize(
    "changed_files",
    [
        {"jest.config.js": "module.exports = { roots: ['<rootDir>/src', 'other'] };\n"},
        {"jest.other.config.js": "module.exports = { roots: ['other'] };\n"},
        {"other/jest-e2e.json": '{"rootDir": "."}'},
        {"other/package.json": "{}"},
        {"package.json": '{"scripts": {"e2e": "mocha other"}}'},
        {".mocharc.yml": "spec: other\n"},
        build_vitest_config("include: ['other/**']"),
    ],
)
def test_other_configuration_collects_the_file(repo, changed_files):
    assert check_move(repo, "src/a.test.js", "other/a.test.js", JEST_ROOTS, changed_files) == (0, [])


@pytest.mark.parametrize(
    "settings",
    [
        "roots: ['src', ...findRoots()]",
        "roots: ['src', `${base}/other`]",
        "roots: ['src'], projects: ['other']",
        "testMatch: ['**/src/**', '**/!(old)/*.js']",
    ],
)
def test_unknown_setting_excludes_nothing(repo, settings):
    config = {"jest.config.js": f"module.exports = {{ {settings} }};\n"}
    assert check_move(repo, "src/a.test.js", "other/a.test.js", config) == (0, [])


@pytest.mark.parametrize(
    ("directory", "other_files", "expected"),
    [
        ("tests/Legacy", {}, REMOVED),
        ("tests/Unit/Old", {}, REMOVED),
        ("tests/Unit/Cart", {}, (0, [])),
        ("modules/cart/tests", {}, (0, [])),
        ("tests/Slow", {"phpunit-slow.xml": build_phpunit_config("<directory>tests/Slow</directory>")}, (0, [])),
        ("tests/Slow", {"Makefile": "test:\n\tvendor/bin/phpunit tests\n"}, (0, [])),
    ],
)
def test_phpunit_suites(repo, directory, other_files, expected):
    config = build_phpunit_config(
        "<directory suffix='Test.php'>./tests/Unit/</directory><directory>modules/*/tests</directory>"
        "<exclude>tests/Unit/Old</exclude>"
    )
    base_files = {"phpunit.xml.dist": config, **other_files}
    assert check_move(repo, "tests/Unit/CartTest.php", f"{directory}/CartTest.php", base_files) == expected
