"""Finds what a new config permits that the old one did not."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from gmlint.config.roles import SOURCE, TEST, classify_path
from gmlint.config.validation import FAIL_ON_LEVELS, OFF, RULE_LEVELS
from gmlint.data import load_table

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.config.patterns import PathPatterns
    from gmlint.config.settings import Config
    from gmlint.vcs.change import Snapshot

_ASSERTION_WORDS = ("assert", "check", "verif", "expect", "ensure", "must", "should", "require", "valid", "compar")


class RelaxationKind(Enum):
    """A way to relax a config. The values are templates of fingerprint keys, so they are a stored format."""

    LEFT_STRICT = "leaves the strict profile"
    RELAXED_FAIL_ON = "moves `fail-on` from {} to {}"
    ENABLED_OBSERVE = "turns on observe mode, in which nothing blocks"
    DISABLED_ADVISORIES = "turns off the advice that agents get after each edit"
    ADDED_EXCLUDE = "excludes `{}` from every check"
    REMOVED_PROTECTED = "stops protecting `{}`"
    REMOVED_TESTS = "stops treating `{}` as tests"
    ADDED_TESTS = "treats production code as tests, through `{}`"
    REMOVED_SOURCES = "stops treating `{}` as production code"
    ADDED_SOURCES = "treats test paths as production code, through `{}`"
    REMOVED_ASSERTION = "stops counting `{}` as a check"
    ADDED_ASSERTION = "lets any call of `{}` pass for a check"
    DISABLED_RULE = "turns off `{}`"
    LOWERED_RULE = "lowers `{}` to {}"


_DESCRIPTIONS = {
    RelaxationKind.LEFT_STRICT: "leaves the strict profile",
    RelaxationKind.RELAXED_FAIL_ON: "moves `fail-on` from {} to {}",
    RelaxationKind.ENABLED_OBSERVE: "turns on observe mode, in which nothing blocks",
    RelaxationKind.DISABLED_ADVISORIES: "turns off the advice that agents get after each edit",
    RelaxationKind.ADDED_EXCLUDE: "excludes `{}` from every check",
    RelaxationKind.REMOVED_PROTECTED: "stops protecting `{}`",
    RelaxationKind.REMOVED_TESTS: "stops treating `{}` as tests",
    RelaxationKind.ADDED_TESTS: "treats production code as tests, through `{}`",
    RelaxationKind.REMOVED_SOURCES: "stops treating `{}` as production code",
    RelaxationKind.ADDED_SOURCES: "treats test paths as production code, through `{}`",
    RelaxationKind.REMOVED_ASSERTION: "stops counting `{}` as an assertion",
    RelaxationKind.ADDED_ASSERTION: "counts any call of `{}` as an assertion",
    RelaxationKind.DISABLED_RULE: "turns off `{}`",
    RelaxationKind.LOWERED_RULE: "lowers `{}` to {}",
}


class Relaxation(NamedTuple):
    """One relaxed setting. `search_text` locates its line in the config file, and `values` fill its templates."""

    kind: RelaxationKind
    search_text: str
    values: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self.kind].format(*self.values)

    @property
    def fingerprint_key(self) -> str:
        return self.kind.value.format(*self.values)


def find_relaxations(old: Config, new: Config, snapshot: Snapshot) -> Iterator[Relaxation]:
    """`snapshot` provides the files that new `tests` and `sources` patterns are matched against."""
    if old.profile == "strict" != new.profile:
        yield Relaxation(RelaxationKind.LEFT_STRICT, "profile")
    elif FAIL_ON_LEVELS.index(new.fail_on) < FAIL_ON_LEVELS.index(old.fail_on):
        yield Relaxation(RelaxationKind.RELAXED_FAIL_ON, "fail-on", (old.fail_on, new.fail_on))
    if new.observe and not old.observe:
        yield Relaxation(RelaxationKind.ENABLED_OBSERVE, "observe")
    if old.post_edit and not new.post_edit:
        yield Relaxation(RelaxationKind.DISABLED_ADVISORIES, "post_edit_quality")
    for pattern in find_added_patterns(old.exclude, new.exclude):
        yield Relaxation(RelaxationKind.ADDED_EXCLUDE, pattern, (pattern,))
    for pattern in find_added_patterns(new.protected, old.protected):
        yield Relaxation(RelaxationKind.REMOVED_PROTECTED, "protected", (pattern,))
    yield from _iter_relaxed_declarations(old, new, snapshot)
    for name in sorted(old.rules.keys() | new.rules.keys()):
        if old.rules.get(name) != new.rules.get(name) and (level := _find_lowered_level(name, old, new)):
            if level == OFF:
                yield Relaxation(RelaxationKind.DISABLED_RULE, name, (name,))
            else:
                yield Relaxation(RelaxationKind.LOWERED_RULE, name, (name, level))


def find_added_patterns(old: PathPatterns, new: PathPatterns) -> list[str]:
    """Return the patterns through which `new` may match a path that `old` does not."""
    old_lines = set(old.lines)
    added_patterns = [line for line in new.lines if line not in old_lines and not line.startswith("!")]
    negations = [line for line in old.lines if line.startswith("!")]
    # The last matching pattern wins, so moving a pattern after a negation also overrides the negation.
    restored_patterns = [
        line[1:]
        for line in negations
        if line not in new.lines or _get_lines_from(line, new) - _get_lines_from(line, old)
    ]
    return [
        *(pattern for pattern in added_patterns if not _is_subsumed(pattern, old)),
        *(pattern for pattern in restored_patterns if new.matches(_build_sample_path(pattern))),
    ]


def _get_lines_from(line: str, patterns: PathPatterns) -> set[str]:
    return set(patterns.lines[patterns.lines.index(line) :])


def _build_sample_path(pattern: str) -> str:
    """Return a path that `pattern` matches. A wildcard matches itself."""
    return pattern.lstrip("/") + ("*" if pattern.endswith("/") else "")


def _is_subsumed(pattern: str, patterns: PathPatterns) -> bool:
    """Return whether `pattern` matches only a subset of what `patterns` match."""
    sample_path, is_anchored = _build_sample_path(pattern), "/" in pattern.rstrip("/")
    return patterns.matches(sample_path) and (is_anchored or patterns.matches(f"any/{sample_path}"))


def _iter_relaxed_declarations(old: Config, new: Config, snapshot: Snapshot) -> Iterator[Relaxation]:
    """Declaring tests, sources or assertion helpers usually tightens the policy. A false declaration relaxes it."""
    for pattern in find_added_patterns(new.tests, old.tests):
        yield Relaxation(RelaxationKind.REMOVED_TESTS, "tests", (pattern,))
    if (patterns := find_added_patterns(old.tests, new.tests)) and _has_sources_declared_as_tests(old, new, snapshot):
        yield Relaxation(RelaxationKind.ADDED_TESTS, patterns[0], (", ".join(patterns),))
    for pattern in find_added_patterns(new.sources, old.sources):
        yield Relaxation(RelaxationKind.REMOVED_SOURCES, "sources", (pattern,))
    patterns = find_added_patterns(old.sources, new.sources)
    if patterns and _has_tests_declared_as_sources(old, new, snapshot):
        yield Relaxation(RelaxationKind.ADDED_SOURCES, patterns[0], (", ".join(patterns),))
    for name in old.assertions:
        if name not in new.assertions:
            yield Relaxation(RelaxationKind.REMOVED_ASSERTION, "assertions", (name,))
    for name in new.assertions:
        if name not in old.assertions and not any(word in name.lower() for word in _ASSERTION_WORDS):
            yield Relaxation(RelaxationKind.ADDED_ASSERTION, name, (name,))


def _has_tests_declared_as_sources(old: Config, new: Config, snapshot: Snapshot) -> bool:
    """A pattern that matches no file yet counts too, since it may cover tests that are added later."""
    paths = [path for path in snapshot.list_paths() if new.sources.matches(path) and not old.sources.matches(path)]
    paths += map(_build_sample_path, find_added_patterns(old.sources, new.sources))
    return any(classify_path(path) == TEST for path in paths)


def _has_sources_declared_as_tests(old: Config, new: Config, snapshot: Snapshot) -> bool:
    """Return whether most of the source files that `new.tests` adds contain no test keyword."""
    paths = [path for path in snapshot.list_paths() if new.tests.matches(path) and not old.tests.matches(path)]
    texts = [source.text.lower() for path in paths if classify_path(path) == SOURCE and (source := snapshot.read(path))]
    return 2 * sum(not any(word in text for word in ("assert", "expect", "test")) for text in texts) > len(texts)


def _find_lowered_level(name: str, old: Config, new: Config) -> str:
    """Return the new level of the rule `name`, or of any rule of the family `name`, if it is lower, else ""."""
    family, _, rule_name = name.partition("/")
    for rule, entry in load_table(f"catalog/{family}").items():
        old_level, new_level = (config.resolve_severity(f"{family}/{rule}", entry["severity"]) for config in (old, new))
        if rule_name in ("", rule) and RULE_LEVELS.index(new_level) > RULE_LEVELS.index(old_level):
            return new_level
    return ""
