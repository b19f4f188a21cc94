"""The effective settings for one change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import GITATTRIBUTES_NAME
from gmlint.config.roles import (
    GENERATED,
    SOURCE,
    TEST,
    classify_handwritten_path,
    classify_path,
    find_role_marker,
    is_prose_path,
)
from gmlint.config.settings import Config
from gmlint.config.validation import OFF, RULE_LEVELS
from gmlint.findings import HIGH

if TYPE_CHECKING:
    from collections.abc import Callable

    from gmlint.config.content_roles import ContentClassifier
    from gmlint.vcs.change import Snapshot
    from gmlint.vcs.source import SourceFile


class Policy:
    """The defaults, until `loader.load_policy` applies the repository's config and the command-line options."""

    def __init__(self) -> None:
        #: The lowest severity that blocks, or in observe mode would block.
        self.fail_on = HIGH
        self.observe = False
        #: "standard", "novice" (formats explain more) or "strict".
        self.profile = "standard"
        #: Whether an agent receives advisories after each edit.
        self.post_edit = True
        #: Whether the `minimal` family runs.
        self.deep = False
        #: Whether this is an agent's end-of-turn gate, which ignores the waivers and config that the change adds.
        self.agent_gate = False
        #: Whether `--all` accepts the findings that the baseline covers.
        self.uses_baseline = True
        #: Rule ids and families. An empty `select` selects all.
        self.select: frozenset[str] = frozenset()
        self.ignore: frozenset[str] = frozenset()
        #: The base's config, then the change's if it differs. The stricter one applies.
        self.configs = [Config({})]
        #: Glob patterns for the names of the project's assertion helpers.
        self.assertions: tuple[str, ...] = ()
        #: The files that the `tests` key declares.
        self.tests = self.configs[0].tests
        #: Read the base version of a policy file, then the changed version.
        self.file_readers: list[Callable[[str], SourceFile | None]] = []
        #: The base, then the change. The first that has a file decides its role, so an edit cannot alter the role.
        self.snapshots: list[Snapshot] = []
        self._classifiers: list[ContentClassifier] = []
        #: Whether this is the result of `build_proposed_policy`.
        self._is_proposed = False
        self.notes: list[str] = []
        self._roles: dict[str, str] = {}

    @property
    def honors_new_waivers(self) -> bool:
        """Whether a waiver that the change itself adds is honoured."""
        return not self.agent_gate and self.profile != "strict"

    def get_role(self, path: str) -> str:
        if path not in self._roles:
            role = classify_path(path)
            if role != SOURCE and not is_prose_path(path) and self._is_production(path, role):
                role = SOURCE
            if role != GENERATED and self.tests.matches(path):
                role = TEST
            generated_flags = [_get_generated_attribute(path, role, read_file) for read_file in self.file_readers]
            if False in generated_flags and role == GENERATED:
                role = classify_handwritten_path(path)
            self._roles[path] = GENERATED if generated_flags and all(generated_flags) else role
        return self._roles[path]

    def _is_production(self, path: str, path_role: str) -> bool:
        """Return whether the `sources` key or the file's content overrides `path_role`."""
        declared = [config.sources.matches(path) for config in self.configs]
        if all(declared):
            return True
        if any(declared) and not self._is_proposed:
            if declared[0] or path_role != TEST:
                return True
            # A new entry must not take test code away from the rules that guard it.
            if (classifier := self._get_classifier(path)) and not classifier.has_test_code(path):
                return True
        marker = find_role_marker(path)
        classifier = self._get_classifier(path) if marker else None
        return classifier is not None and classifier.is_production(path, marker)

    def is_imported_by_production(self, path: str) -> bool:
        """Return whether `path` is ambiguous and production code imports it, whatever the file declares."""
        classifier = self._get_classifier(path) if find_role_marker(path) else None
        return classifier is not None and classifier.trace_importers(path)[0]

    def _get_classifier(self, path: str) -> ContentClassifier | None:
        """Return the classifier of the first snapshot that has `path`, or None if it is in no supported language."""
        from gmlint.config.content_roles import ContentClassifier
        from gmlint.config.import_scan import get_language_patterns

        if not get_language_patterns(path):
            return None
        self._classifiers = self._classifiers or [ContentClassifier(snapshot) for snapshot in self.snapshots]
        return next((classifier for classifier in self._classifiers if classifier.read_source(path)), None)

    def build_proposed_policy(self) -> Policy | None:
        """Return a copy with the test files and assertion helpers that the change declares, or None if unchanged.

        Declaring them both tightens (their assertions are tracked) and loosens (a test may have stubs), so the `tests`
        family runs under each. Here a `sources` entry counts only if both revisions have it.
        """
        new_config = self.configs[-1]
        declarations = (self.tests.lines, self.assertions, self.configs[0].sources.lines)
        if (
            len(self.configs) == 1
            or (new_config.tests.lines, new_config.assertions, new_config.sources.lines) == declarations
        ):
            return None
        from copy import copy

        proposed = copy(self)
        proposed.tests, proposed.assertions = new_config.tests, new_config.assertions
        proposed._roles, proposed._is_proposed = {}, True
        return proposed

    def is_excluded(self, path: str) -> bool:
        return all(config.exclude.matches(path) for config in self.configs)

    def is_protected(self, path: str) -> bool:
        return any(config.protected.matches(path) for config in self.configs)

    def is_family_enabled(self, family: str) -> bool:
        """Return whether any rule of `family` is selected."""
        if family in self.ignore or (family == "minimal" and not self.deep):
            return False
        return not self.select or any(name.partition("/")[0] == family for name in self.select)

    def resolve_severity(self, rule: str, default_severity: str) -> str:
        """Return the severity of a finding of `rule` that has `default_severity`, or `OFF`."""
        names = (rule, rule.partition("/")[0])
        if not self.ignore.isdisjoint(names) or (self.select and self.select.isdisjoint(names)):
            return OFF
        severity = min(
            (config.resolve_severity(rule, default_severity) for config in self.configs), key=RULE_LEVELS.index
        )
        return default_severity if severity == OFF and rule in self.select else severity


def _get_generated_attribute(path: str, role: str, read_file: Callable[[str], SourceFile | None]) -> bool | None:
    """Return whether the nearest `.gitattributes` that matches `path` generated_flags it as generated, or None."""
    directory = path
    while directory:
        directory = directory[: directory.rfind("/", 0, -1) + 1]
        source = read_file(directory + GITATTRIBUTES_NAME)
        if source and "linguist-" in source.text:
            from gmlint.config.gitattributes import is_marked_generated

            # Projects mark their tests as vendored to adjust GitHub's language statistics.
            is_generated = is_marked_generated(source.text, path[len(directory) :], include_vendored=role != TEST)
            if is_generated is not None:
                return is_generated
    return None
