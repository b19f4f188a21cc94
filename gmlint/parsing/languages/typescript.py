"""The spec of TypeScript, which shares the handlers of JavaScript."""

from gmlint.parsing.languages.javascript import build_language_spec

LANGUAGE = build_language_spec("tree_sitter_typescript", "language_typescript")
