"""Overlays: file contents that turn a checkout of the change into the base's source with the new tests."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from gmlint.analysis.context import LintContext
from gmlint.analysis.interpreter.collector import collect_tests
from gmlint.config.roles import SOURCE, TEST
from gmlint.execution.discovery import can_contain_inline_tests
from gmlint.fixes.drafts import make_standalone_version
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.vcs.source import SourceFile

#: File contents by path. None means that the file does not exist.
FileContents = dict[str, bytes | None]

# Installed packages that are missing from .gitignore. They are not part of the change.
_INSTALLED_PACKAGE = re.compile(r"(^|/)((node_modules|site-packages|\.?venv)/|pyvenv\.cfg$)")
# Build and test configuration. New tests may depend on its new version.
_BUILD_CONFIG = re.compile(
    r"(^|/)(vendor/.*|(pyproject\.toml|setup\.(cfg|py)|pytest\.(ini|toml)|tox\.ini|noxfile\.py|requirements[^/]*\.txt"
    r"|package(-lock)?\.json|[^/]*\.lock|pnpm-[^/]*\.yaml|tsconfig[^/]*\.json|\.babelrc|\.mocharc\.\w+"
    r"|(jest|vitest|vite|babel)\.[^/]*|go\.(mod|sum|work)|Cargo\.toml|build\.rs|Makefile|justfile))$"
)
_CFG_TEST_ATTRIBUTE = re.compile(rb"#\[cfg\((?:all\()?test\b")
# A syntax error in every supported language, and in a shell.
_INVALID_SOURCE = b")]} this file was made unreadable on purpose by gmlint prove\n"


def build_base_overlay(context: LintContext, scripts: Collection[str]) -> FileContents:
    """Return the base's contents of each changed file, except tests and the `scripts` that run them."""
    get_role = context.policy.get_role
    files: FileContents = {}
    for file in context.change.files:
        if file.path in scripts or (file.old is None and _INSTALLED_PACKAGE.search(file.path)):
            continue
        if file.new and get_role(file.path) != TEST:
            files.setdefault(file.path, None)
        if file.old and get_role(file.old.path) != TEST:
            files[file.old.path] = file.old.raw
    for file in context.change.files:
        if file.old and file.new and files.get(file.old.path) and can_contain_inline_tests(file.path):
            files[file.old.path] = _transplant_inline_tests(file.new, file.old)
    code = {path: content for path, content in files.items() if not _BUILD_CONFIG.search(path)}
    # If only build configuration changed, it is the code under test.
    return code if any(get_role(path) == SOURCE for path in code) else files


def build_invalid_source_overlay(
    context: LintContext, base_overlay: FileContents, scripts: Collection[str]
) -> FileContents:
    """Return an overlay that fails every test that executes the project's source."""
    paths = {path for path in context.change.old.list_paths() if get_language_by_suffix(path)}
    paths |= {path for path, content in base_overlay.items() if content is not None}
    code = (path for path in paths if context.policy.get_role(path) == SOURCE and not _BUILD_CONFIG.search(path))
    return {path: _INVALID_SOURCE for path in code if path not in scripts}


def mask_ranges(data: bytes, ranges: Sequence[tuple[int, int]]) -> bytes:
    """Return `data` with `ranges` replaced by spaces, preserving line numbers."""
    text = bytearray(data)
    for start, end in ranges:
        text[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
    return bytes(text)


def _transplant_inline_tests(new: SourceFile, old: SourceFile) -> bytes:
    """Return the code of `old`, with its inline tests replaced by those of `new`."""
    tests = b"\n".join(new.data[start:end] for start, end in _iter_test_item_ranges(new))
    return mask_ranges(old.data, list(_iter_test_item_ranges(old))) + b"\n" + tests + b"\n"


def _iter_test_item_ranges(source: SourceFile) -> Iterator[tuple[int, int]]:
    """Yield the byte range of each test-only top-level item, including its attributes and comments."""
    module = make_standalone_version(source).module
    if module is None:
        return
    test_starts = [test.start for test in collect_tests(module)]
    start = None
    for node in module.tree.root_node.named_children:
        text = source.data[node.start_byte : node.end_byte]
        if text.startswith((b"#!", b"//!", b"/*!")):
            continue
        start = node.start_byte if start is None else start
        if not text.startswith((b"#[", b"//", b"/*")):
            if _CFG_TEST_ATTRIBUTE.search(source.data, start, node.start_byte) or any(
                start <= test_start < node.end_byte for test_start in test_starts
            ):
                yield start, node.end_byte
            start = None
