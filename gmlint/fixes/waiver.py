"""The fix that inserts an inline waiver."""

from __future__ import annotations

from gmlint.config.validation import UNWAIVABLE_RULES
from gmlint.findings import Finding, Fix
from gmlint.fixes import build_fix
from gmlint.fixes.drafts import make_standalone_version
from gmlint.parsing.lexer import get_comment_delimiters
from gmlint.suppression.inline import iter_inline_waivers
from gmlint.vcs.source import SourceFile


def suggest_waiver_fixes(finding: Finding, source: SourceFile) -> list[Fix]:
    """Return a fix that adds a waiver comment above `finding`. It takes effect once the user types a reason."""
    delimiters = _get_waiver_delimiters(source)
    if not delimiters or finding.rule in UNWAIVABLE_RULES or finding.line > len(source.lines):
        return []
    lines = source.text.split("\n")
    line = lines[finding.line - 1]
    indent = line[: len(line) - len(line.lstrip())]
    lines.insert(finding.line - 1, f"{indent}{delimiters[0]} gmlint: allow {finding.rule} -- {delimiters[1]}")
    text = "\n".join(lines)
    version = make_standalone_version(SourceFile(source.path, text.encode()))
    # Inside a string literal, the line would not be a comment and would change the program.
    if line.startswith("#!") or not any(
        waiver.line == finding.line and waiver.is_in_comment() for waiver in iter_inline_waivers(version)
    ):
        return []
    return [build_fix(f"Add a waiver for {finding.rule} (then type the reason)", source, text)]


def _get_waiver_delimiters(source: SourceFile) -> tuple[str, str] | None:
    if source.path.endswith((".md", ".markdown")):
        return "<!--", " -->"
    if (delimiters := get_comment_delimiters(source)) is None:
        return None
    opener, closer = delimiters
    return opener, closer and f" {closer}"
