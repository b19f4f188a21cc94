"""The report as a job summary or a comment. Unlike an annotation, it can show lines that were deleted."""

from __future__ import annotations

import re

from gmlint.findings import Finding, Report
from gmlint.report import DIAGNOSTIC_LEVELS, summary
from gmlint.report.escaping import escape_unprintable
from gmlint.report.snippet import build_snippet

# GitHub drops a job summary of more than 1 MiB altogether.
_MAX_BYTES = 900_000
# A quote that contains backticks has a delimiter of two.
_DOUBLE_BACKTICK_SPAN = r"`` (?:[^`]|`(?!`))+ ``"
_WORD = rf"(?:{_DOUBLE_BACKTICK_SPAN}|`[^`]*`|\S)+"
# A plain word or one code span, with surrounding punctuation. Neither Markdown nor a code host interprets it.
_PLAIN_WORD = (
    rf"""[("']*(?:\d+[.,]\d+|(?!GH-)[^\W_]+(?:['-][^\W_]+)*|`[^`]+`(?:'s)?|{_DOUBLE_BACKTICK_SPAN})[)"'.,;:?%]*"""
)


def render(report: Report) -> str:
    *verdict, scope_line = summary.format_footer(report)
    blocks = [" ".join(["## gmlint", *(f"- {line.rstrip('.')}" for line in verdict)]), escape_markdown(scope_line)]
    entries = [f"- {escape_markdown(line)}" for line in summary.format_notes(report)]
    entries += map(_format_finding, report.findings)
    for finding in report.waived:
        location = _format_code_span(f"{finding.path}:{finding.line}")
        entries.append(f"**waived** `{finding.rule}` at {location}: {escape_markdown(finding.reason)}")
    remaining_bytes = _MAX_BYTES
    for shown_count, entry in enumerate(entries):
        remaining_bytes -= len(entry.encode()) + 2
        if remaining_bytes < 0:
            blocks.append(f"And {len(entries) - shown_count:,} more. The other formats list them all.")
            break
        blocks.append(entry)
    return "\n\n".join(blocks) + "\n"


def escape_markdown(text: str) -> str:
    """Return `text` with each word that could be markup, a link or a mention in a code span."""
    return " ".join(map(_escape_word, re.findall(_WORD, escape_unprintable(text))))


def _escape_word(word: str) -> str:
    if re.fullmatch(_PLAIN_WORD, word):
        return word
    # The sentence's own punctuation stays outside, so that the code can be copied.
    stripped = word.rstrip(".,;:") or word
    return _format_code_span(stripped) + word[len(stripped) :]


def format_code_block(lines: list[str], language: str) -> str:
    body = "\n".join(escape_unprintable(line).rstrip() for line in lines)
    fence = _build_fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def _format_finding(finding: Finding) -> str:
    location = _format_code_span(f"{finding.path}:{finding.line}")
    if (before := finding.before) and (before.path, before.line) != (finding.path, finding.line):
        location += f" (was {_format_code_span(f'{before.path}:{before.line}')})"
    parts = [
        f"**{DIAGNOSTIC_LEVELS[finding.severity]}** `{finding.rule}` at {location}: {escape_markdown(finding.message)}"
    ]
    if snippet := build_snippet(finding):
        parts.append(format_code_block([f"{line.sign} {line.text}" for line in snippet], "diff"))
    parts.append(f"Help: {escape_markdown(finding.remedy)} Fingerprint: `{finding.fingerprint}`")
    return "\n\n".join(parts)


def _format_code_span(text: str) -> str:
    text = escape_unprintable(text)
    fence, padding = _build_fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"


def _build_fence(text: str, min_length: int) -> str:
    """Return at least `min_length` backticks, more than any run in `text`, which then cannot close the fence."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])
