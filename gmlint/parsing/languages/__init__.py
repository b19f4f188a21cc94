"""Detects the language of a file. The module named for each language holds its spec, and is imported on demand."""

from __future__ import annotations

_LANGUAGE_BY_SUFFIX = {
    "py": "python",
    "pyi": "python",
    "pyw": "python",
    "js": "javascript",
    "jsx": "javascript",
    "mjs": "javascript",
    "cjs": "javascript",
    "ts": "typescript",
    "mts": "typescript",
    "cts": "typescript",
    "tsx": "tsx",
    "go": "go",
    "rs": "rust",
    "java": "java",
    "cs": "csharp",
    "rb": "ruby",
    "rake": "ruby",
    "php": "php",
}
#: The programs that a shebang line may name, without a version number.
_LANGUAGE_BY_INTERPRETER = {
    **dict.fromkeys(("python", "pypy", "uv", "pipx"), "python"),
    **dict.fromkeys(("node", "nodejs", "zx"), "javascript"),
    **dict.fromkeys(("deno", "bun", "tsx", "ts-node"), "typescript"),
    **dict.fromkeys(("ruby", "jruby"), "ruby"),
    "php": "php",
}

#: For languages with tests in production files, the text that marks such a test.
INLINE_TEST_MARKERS = {"rust": ("#[cfg(test)]", "#[test]", "::test", "#[rstest")}
#: For languages that compile a file only if another declares it, the text of a declaration and of its condition.
MODULE_DECLARATION_MARKERS = {"rust": ("mod ", "#[cfg(")}


def get_language_by_suffix(path: str) -> str:
    """Return the language module for the suffix of `path`, or the empty string."""
    return _LANGUAGE_BY_SUFFIX.get(path.rpartition(".")[2], "")


def has_extension(path: str) -> bool:
    return "." in path.rpartition("/")[2][1:]


def detect_language(path: str, content: bytes) -> str:
    """Return the language of `path` by its suffix or, if it has none, by the shebang line of `content`."""
    if has_extension(path) or not content.startswith((b"#!", b"\xef\xbb\xbf#!")):
        return get_language_by_suffix(path)
    words = content.partition(b"\n")[0].decode("utf-8", "replace").partition("#!")[2].split()
    programs = (word.rpartition("/")[2].rstrip("0123456789.") for word in words)
    return next((_LANGUAGE_BY_INTERPRETER[program] for program in programs if program in _LANGUAGE_BY_INTERPRETER), "")
