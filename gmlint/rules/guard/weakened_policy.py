"""guard/weakened-policy"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import (
    BASELINE_PATH,
    CONFIG_PATH,
    GITATTRIBUTES_NAME,
    GODMODE_POLICY_PATH,
    PYPROJECT_PATH,
    PolicyFiles,
)
from gmlint.config.gitattributes import LINGUIST_ATTRIBUTES, parse_attribute_patterns
from gmlint.config.relaxations import RelaxationKind, find_added_patterns, find_relaxations
from gmlint.config.roles import GENERATED, classify_path
from gmlint.config.settings import Config, read_config
from gmlint.errors import GmlintError
from gmlint.rules.base import Rule
from gmlint.rules.guard.locations import find_line_span
from gmlint.rules.guard.prefilters import adds_generated_header

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding, Span

_MAX_LISTED_ENTRIES = 3


class WeakenedPolicyRule(Rule):
    """Reports a change that makes gmlint check less once it is in the base."""

    def check_change(self) -> Iterator[Finding]:
        files = PolicyFiles(self.context.change)
        if files.has_changed(CONFIG_PATH, PYPROJECT_PATH, GODMODE_POLICY_PATH):
            yield from self._check_config(files)
        if files.has_changed(BASELINE_PATH):
            yield from self._check_baseline(files)
        for file in self.context.change.files:
            if file.new and file.path.rpartition("/")[2] == GITATTRIBUTES_NAME:
                yield from self._check_gitattributes(files, file.path)
        for file_diff in filter(adds_generated_header, self.context.file_diffs):
            assert file_diff.new is not None
            yield self._report(
                find_line_span(file_diff.new.source, file_diff.path, "enerated"),
                f"declares `{file_diff.path}` generated, so that only the secret rules apply",
                key=f"declares `{file_diff.path}` generated, so that only secrets are looked for in it",
            )

    def _check_config(self, files: PolicyFiles) -> Iterator[Finding]:
        # An invalid config reaches this rule only if it is not the policy: under `--config`, or in an agent's gate.
        try:
            new_config = read_config(files.read_head)
        except GmlintError:
            path = CONFIG_PATH if files.read_head(CONFIG_PATH) else PYPROJECT_PATH
            yield self._report(
                find_line_span(None, path, ""),
                f"leaves `{path}` invalid, so that gmlint cannot run",
                key=f"leaves `{path}` invalid, so that gmlint cannot run",
            )
            return
        try:
            old_config = read_config(files.read_base)
        except GmlintError:
            old_config = Config({})
        source = new_config.source or old_config.source
        for relaxation in find_relaxations(old_config, new_config, self.context.change.new):
            is_godmode_key = relaxation.kind is RelaxationKind.DISABLED_ADVISORIES or (
                relaxation.kind is RelaxationKind.ENABLED_OBSERVE and "mode" not in new_config.table
            )
            is_in_godmode_policy = is_godmode_key and files.has_changed(GODMODE_POLICY_PATH)
            path = source.path if source and not is_in_godmode_policy else GODMODE_POLICY_PATH
            span = find_line_span(files.read_head(path), path, relaxation.search_text, "tool.gmlint")
            yield self._report(span, relaxation.description, key=relaxation.fingerprint_key)

    def _check_gitattributes(self, files: PolicyFiles, path: str) -> Iterator[Finding]:
        old_source, new_source = files.read_base(path), files.read_head(path)
        for attribute in LINGUIST_ATTRIBUTES:
            old_patterns = parse_attribute_patterns(old_source.text if old_source else "", attribute)
            new_patterns = parse_attribute_patterns(new_source.text if new_source else "", attribute)
            had_negation = any(line[0] == "!" for line in old_patterns.lines)
            for pattern in find_added_patterns(old_patterns, new_patterns):
                # A lock file already counts as generated, unless an attribute overrode that.
                if had_negation or classify_path(pattern.rpartition("/")[2]) != GENERATED:
                    yield self._report(
                        find_line_span(new_source, path, pattern),
                        f"marks `{pattern}` as `{attribute}`, so that only the secret rules apply",
                        key=f"marks `{pattern}` as `{attribute}`, so that only secrets are looked for there",
                    )

    def _check_baseline(self, files: PolicyFiles) -> Iterator[Finding]:
        from gmlint.suppression.baseline import load_old_and_new_baselines

        old, new = load_old_and_new_baselines(files)
        entries_by_reason: dict[str, list[tuple[str, str]]] = {}
        for entry in sorted(new.counts - old.counts):
            # The reason of an earlier increase does not explain this one.
            reason = new.reasons.get(entry, "")
            entries_by_reason.setdefault(reason if reason != old.reasons.get(entry) else "", []).append(entry)
        had_baseline = bool(files.read_base(BASELINE_PATH))
        for reason, entries in entries_by_reason.items():
            listing = ", ".join(
                f"{rule} in `{path}` to {new.counts[path, rule]}" for path, rule in entries[:_MAX_LISTED_ENTRIES]
            )
            listing += f" and {len(entries) - _MAX_LISTED_ENTRIES} more" * (len(entries) > _MAX_LISTED_ENTRIES)
            listing += f" (reason: {reason})" if reason else " (with no reason given)" if had_baseline else ""
            path, rule = entries[0]
            # `listing` enters the key, so it is a stored format too.
            yield self._report(
                find_line_span(files.read_head(BASELINE_PATH), BASELINE_PATH, rule, f'"{path}"'),
                f"{'raises' if had_baseline else 'sets'} the ceiling of {listing}",
                key=f"{'raises' if had_baseline else 'sets'} the ceiling of {listing}",
            )

    def _report(self, span: Span, description: str, key: str) -> Finding:
        """`key` is a stored format, and must not change when `description` does."""
        message = f"The change {description}; this applies once it is in the base"
        return self.create_finding(span, message, fingerprint_key=key)
