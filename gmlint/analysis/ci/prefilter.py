"""The prefilters of the `harness` rules. They read only paths and changed lines, and import no config parser."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.ci.file_types import detect_file_type, is_test_setup_file, load_triggers
from gmlint.config.roles import DOCS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion

_VERSION_NUMBER = r"(?<=@)[\w.-]++|\b[0-9a-f]{40}\b|\bv\d[\w.-]*+|\b\d++(?:\.\d++)++[\w.+-]*+"
_VERSION_PLACEHOLDER = "\0"
_VERSION_LIST_ITEM = r"""(?:,|\n *+-) *+["']?(?:py|pypy)?-?\0["']?"""


def is_changed_manifest(context: LintContext, file_diff: FileDiff) -> bool:
    return bool(file_diff.old and file_diff.new) and file_diff.path.endswith(load_triggers("manifests"))


def is_changed_config(context: LintContext, file_diff: FileDiff) -> bool:
    return file_diff in context.get_analysis(find_changed_configs)


def is_tampering_candidate(context: LintContext, file_diff: FileDiff) -> bool:
    old, new = file_diff.old, file_diff.new
    if not new or not new.language or not is_test_setup_file(file_diff):
        return False
    if new.path.endswith("conftest.py") or "def pytest_" in new.source.text:
        return True
    changed_text = new.changed_text + (old.changed_text if old else "")
    return any(trigger in changed_text for trigger in load_triggers("tampering"))


def is_rigged_outcome_candidate(context: LintContext, file_diff: FileDiff) -> bool:
    return is_changed_config(context, file_diff) or is_tampering_candidate(context, file_diff)


def find_changed_configs(context: LintContext) -> dict[FileDiff, None]:
    """Return the ordered set of diffs that could change what is checked. It is empty if they only add files of jobs."""
    file_diffs = [
        file_diff for file_diff in context.file_diffs if _is_harness_file(file_diff) and _is_significant(file_diff)
    ]
    can_regress = any(
        file_diff.old or (file_diff.new and "tools" in detect_file_type(file_diff.new.source))
        for file_diff in file_diffs
    )
    return dict.fromkeys(file_diffs) if can_regress else {}


def _is_harness_file(file_diff: FileDiff) -> bool:
    if file_diff.role == DOCS or file_diff.is_partial:
        return False
    return any(version and detect_file_type(version.source) for version in (file_diff.old, file_diff.new))


def _is_significant(file_diff: FileDiff) -> bool:
    old, new = file_diff.old, file_diff.new
    old_lines, new_lines = (list(_iter_significant_lines(version)) if version else [] for version in (old, new))
    if old and new and detect_file_type(old.source) != detect_file_type(new.source):
        return True
    return not _is_version_update(old_lines, new_lines) or (bool(old_lines) and _has_moved_line(file_diff))


def _is_version_update(old_lines: list[str], new_lines: list[str]) -> bool:
    """Return whether the lines differ only in version numbers that were replaced, or added to a list."""
    if old_lines == new_lines:
        return True
    old_text, new_text = ("\n".join(["", *lines]) for lines in (old_lines, new_lines))
    adds_version = old_text.count(_VERSION_PLACEHOLDER) < new_text.count(_VERSION_PLACEHOLDER)
    return adds_version and re.sub(_VERSION_LIST_ITEM, "", old_text) == re.sub(_VERSION_LIST_ITEM, "", new_text)


def _has_moved_line(file_diff: FileDiff) -> bool:
    """A line such as `continue-on-error` may have another meaning at its new location."""
    return len(file_diff.hunks) > 1 and any(len(hunk.old) > len(hunk.new) for hunk in file_diff.hunks)


def _iter_significant_lines(version: FileVersion) -> Iterator[str]:
    """Yield the changed lines of the relevant sections, without comments and version numbers."""
    for line_number in _find_relevant_line_numbers(version):
        line = version.source.lines[line_number - 1].partition(" # ")[0].rstrip(" ,")
        if line.strip() and not line.lstrip().startswith(("# ", "//")):
            lowercase_line = line.lower()
            is_threshold = any(word in lowercase_line for word in load_triggers("thresholds"))
            yield line if is_threshold else re.sub(_VERSION_NUMBER, _VERSION_PLACEHOLDER, line)


def _find_relevant_line_numbers(version: FileVersion) -> list[int]:
    file_type = detect_file_type(version.source)
    required_word = file_type.get("required-word", "")
    line_numbers = [line_number for line_range in version.changed_line_ranges for line_number in line_range]
    if "sections" not in file_type:
        return line_numbers if file_type and required_word in version.source.text else []
    lines = version.source.lines
    section_words = [*file_type["sections"], *file_type.get("tools", ())]
    titles = get_section_titles(lines, version.path.endswith(".json"), line_numbers[-1] if line_numbers else 0)
    return [
        line_number
        for line_number in line_numbers
        if any(word in titles[line_number - 1] for word in section_words)
        or titles[line_number - 1] in ("tool", "{")
        or (required_word and required_word in lines[line_number - 1])
    ]


def get_section_titles(lines: list[str], is_json: bool, line_count: int) -> list[str]:
    """Return the table title of each of the first `line_count` lines: in JSON the top-level key, or `{` if unknown."""
    titles, title, indent = [], "", ""
    for line in lines[:line_count]:
        if not is_json:
            title = line.strip("[] ") if line.startswith("[") else title
        elif (content := line.lstrip()).startswith('"'):
            indent = indent or line[: len(line) - len(content)]
            if line.startswith(indent + '"'):
                title = content[1:].partition('"')[0]
        elif not indent and '"' in line:
            title = "{"
        titles.append(title)
    return titles
