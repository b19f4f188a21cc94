"""The terminal report. Colour carries no information of its own."""

from __future__ import annotations

from gmlint.findings import Finding, Report
from gmlint.report import DIAGNOSTIC_LEVELS, summary
from gmlint.report.escaping import escape_unprintable
from gmlint.report.snippet import SnippetLine, build_snippet
from gmlint.report.style import BLUE, BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, Style

_COLORS = {"error": RED, "warning": YELLOW, "note": CYAN, "block": RED, "incomplete": YELLOW, "pass": GREEN}
_MAX_WAIVED_LINES = 20


def render(report: Report, style: Style = PLAIN) -> str:
    is_verbose = report.profile == "novice"
    blocks = [_format_finding(finding, style, is_verbose) for finding in report.findings]
    notes = _format_waived(report) + summary.format_notes(report)
    blocks.append([line for text in notes for line in style.wrap_text(text, indent=2)])
    blocks.append(
        [style.apply_color(line, DIM) for text in _format_hints(report, is_verbose) for line in style.wrap_text(text)]
    )
    *verdict, scope_line = summary.format_footer(report)
    blocks.append(
        [style.apply_color(line, BOLD, _COLORS[report.verdict]) for line in verdict] + style.wrap_text(scope_line)
    )
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _format_finding(finding: Finding, style: Style, is_verbose: bool) -> list[str]:
    level = DIAGNOSTIC_LEVELS[finding.severity]
    title = f"{level}[{finding.rule}]"
    first, *rest = style.wrap_text(f"{title}: {finding.message}", indent=2)
    lines = [style.apply_color(title, BOLD, _COLORS[level]) + style.apply_color(first[len(title) :], BOLD)]
    lines += [style.apply_color(line, BOLD) for line in rest]
    snippet = build_snippet(finding)
    margin = " " * max([2, *(len(str(snippet_line.number)) for snippet_line in snippet)])
    location = escape_unprintable(f"{finding.path}:{finding.line}:{finding.column}")
    lines.append(f"{margin}{style.apply_color('-->', BLUE)} {location}")
    lines += _format_snippet(snippet, margin, _COLORS[level], style)
    for label, text in _get_annotations(finding, is_verbose).items():
        prefix = f"{margin} = {label}:"
        first, *rest = style.wrap_text(f"{prefix} {text}", indent=len(prefix) + 1)
        lines += [style.apply_color(prefix, BLUE) + first[len(prefix) :], *rest]
    return lines


def _format_snippet(snippet: list[SnippetLine], margin: str, color: str, style: Style) -> list[str]:
    bar = style.apply_color("|", BLUE)
    lines = []
    for snippet_line in snippet:
        marked = style.apply_color(
            f"{snippet_line.sign} {snippet_line.text}".rstrip(), RED if snippet_line.sign == "-" else GREEN
        )
        code = f"{bar} {snippet_line.text}".rstrip() if snippet_line.sign == " " else marked
        lines.append(f"{style.apply_color(str(snippet_line.number).rjust(len(margin)), BLUE)} {code}")
        if snippet_line.carets:
            lines.append(f"{margin} {bar} {style.apply_color(snippet_line.carets, BOLD, color)}")
    return lines and [f"{margin} {bar}", *lines]


def _get_annotations(finding: Finding, is_verbose: bool) -> dict[str, str]:
    annotations = {}
    if finding.before and finding.before.path != finding.path:
        annotations["was"] = f"{finding.before.path}:{finding.before.line}"
    if is_verbose:
        from gmlint.rules.registry import get_rule

        annotations["why"] = get_rule(finding.rule).description
    return annotations | {"help": finding.remedy, "fingerprint": finding.fingerprint}


def _format_waived(report: Report) -> list[str]:
    """Summarise the waived findings. A baseline can waive thousands, which must not hide the active ones."""
    groups: dict[tuple[str, str, str], list[int]] = {}
    for finding in report.waived:
        groups.setdefault((finding.path, finding.rule, finding.reason), []).append(finding.line)
    lines = [
        f"waived: {path}:{first}{f' and {len(others)} more' * bool(others)}: {rule}: {reason}"
        for (path, rule, reason), (first, *others) in groups.items()
    ]
    if len(lines) > _MAX_WAIVED_LINES:
        lines[_MAX_WAIVED_LINES:] = ["waived: and more, which `--format json` lists"]
    return lines


def _format_hints(report: Report, is_verbose: bool) -> list[str]:
    if not report.findings:
        return []
    hints = [f"For examples, run `gmlint explain {report.findings[0].rule}`."]
    if is_verbose:
        hints.append(
            "A line marked - is from before the change, and one marked + from after it. An error is something that a "
            "maintainer would not merge unexplained, a warning is worth a look, and a note is only context."
        )
    if report.blocking:
        hints.append('To accept a finding that is intended, run `gmlint allow FINGERPRINT --reason "..."`.')
    return hints
