"""The spec of TypeScript with JSX, whose grammar rejects the `<T>value` casts of plain TypeScript."""

from gmlint.parsing.languages.javascript import build_language_spec

LANGUAGE = build_language_spec("tree_sitter_typescript", "language_tsx")
