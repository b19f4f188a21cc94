"""Searches with a long alternation, compiling only the branches whose required literals the text contains.

Compiling such a pattern costs more than all its searches, and more than extracting its literals.
"""

from __future__ import annotations

import re
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    #: Literals, of which a match contains at least one.
    LiteralAlternatives = list[str]

_ESCAPE_OR_SET = r"\\u....|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
# A quantifier applies only to the last of several literal characters.
_LITERAL_RUN = r"[^\\\[(){|.^$?*+]+(?![?*+{])"
# A group of literal words is the most common kind, so it is a single token.
_WORD_GROUP = r"\(\?:[a-z' |-]*\)"
# An atom or a parenthesis, and its quantifier.
_TOKEN = rf"(?s)({_LITERAL_RUN}|{_WORD_GROUP}|{_ESCAPE_OR_SET}|\(\?<?[:=!]|.)((?:[?*+]|\{{\d+,?\d*\}})[?+]?)?"
_ZERO_WIDTH_ATOMS = ("^", "$", r"\b", r"\B", r"\A", r"\Z")
_NON_LITERAL_PREFIXES = ("[", ".", r"\d", r"\D", r"\s", r"\S", r"\w", r"\W", r"\n", r"\t", r"\u")
# Enumerating more variants of a phrase than this costs more than it saves.
_MAX_VARIANTS = 12


class PrefilteredRegex:
    """Finds the same matches as `re`. `pattern` must have no capturing group, inline flag or comment."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        if flags & re.VERBOSE:
            tokens = re.findall(rf"(?s){_ESCAPE_OR_SET}|[^\s\\\[]+", pattern)
            pattern = "".join([" " if token == r"\ " else token for token in tokens])
        self.pattern = pattern
        self.flags = flags & ~re.VERBOSE
        self.branches = _parse_branches(iter(re.findall(_TOKEN, pattern)), bool(flags & re.IGNORECASE))[0]

    def has_match(self, text: str, start: int = 0, end: int | None = None) -> bool:
        return any(self._iter_matching_patterns(text, start, len(text) if end is None else end))

    def iter_matches(self, text: str) -> Iterator[re.Match[str]]:
        patterns = [*self._iter_matching_patterns(text, 0, len(text))]
        if patterns:
            yield from (re.compile(self.pattern, self.flags) if patterns[1:] else patterns[0]).finditer(text)

    def _iter_matching_patterns(self, text: str, start: int, end: int) -> Iterator[re.Pattern[str]]:
        haystack = text[start:end]
        if self.flags & re.IGNORECASE:
            # `re` matches the Turkish dotted and dotless I with `i`, but `casefold` does not map them to it.
            haystack = haystack.replace("\u0130", "i").replace("\u0131", "i").casefold()
        contains = haystack.__contains__
        for branch in self.branches:
            for alternatives in branch.required_literals:
                if not any(map(contains, alternatives)):
                    break
            else:
                if (pattern := _compile_cached(branch.pattern, self.flags)).search(text, start, end):
                    yield pattern


_compile_cached = cache(re.compile)


class _Branch:
    """One branch of an alternation, with the literals extracted from it so far."""

    def __init__(self) -> None:
        self.pattern = ""
        #: The strings that the atoms since the last non-literal one can match.
        self.current_variants = [""]
        #: The same for each earlier run of literal atoms.
        self.completed_variants: list[LiteralAlternatives] = []

    def append_variants(self, variants: LiteralAlternatives) -> None:
        if (
            len(variants) > 1 < len(self.current_variants)
            and len(variants) * len(self.current_variants) > _MAX_VARIANTS
        ):
            self.end_literal_run()
        self.current_variants = [prefix + variant for prefix in self.current_variants for variant in variants]

    def end_literal_run(self, *required_literals: LiteralAlternatives) -> None:
        self.completed_variants += [self.current_variants, *required_literals]
        self.current_variants = [""]

    @cached_property
    def required_literals(self) -> list[LiteralAlternatives]:
        """A match contains one literal of each list. The most selective list comes first."""
        return sorted(
            filter(all, [*self.completed_variants, self.current_variants]),
            key=lambda alternatives: -min(map(len, alternatives)),
        )


def _parse_branches(tokens: Iterator[tuple[str, str]], ignore_case: bool) -> tuple[list[_Branch], str]:
    """Return the branches up to the end of the current group, and the quantifier that follows it."""
    branches = [branch := _Branch()]
    for atom, quantifier in tokens:
        if atom == ")":
            return branches, quantifier
        if atom == "|":
            branches.append(branch := _Branch())
            continue
        if atom.startswith("(?") and atom[-1] != ")":
            group_branches, quantifier = _parse_branches(tokens, ignore_case)
            variants, required_literals = _analyze_group(group_branches) if atom == "(?:" else ([""], [])
            atom += "|".join([group_branch.pattern for group_branch in group_branches]) + ")"
        else:
            variants, required_literals = _expand_atom(atom, ignore_case), []
        branch.pattern += atom + quantifier
        if variants and quantifier in ("", "?"):
            branch.append_variants([*variants, ""] if quantifier else variants)
        elif quantifier.startswith(("?", "*", "{0")):
            branch.end_literal_run()
        else:
            branch.end_literal_run(*[variants] if variants else required_literals)
    return branches, ""


def _analyze_group(branches: list[_Branch]) -> tuple[LiteralAlternatives, list[LiteralAlternatives]]:
    """Return every string that a group matches or, if those cannot be enumerated, its required literals."""
    if not any(branch.completed_variants for branch in branches):
        return [variant for branch in branches for variant in branch.current_variants], []
    if all(branch.required_literals for branch in branches):
        return [], [[literal for branch in branches for literal in branch.required_literals[0]]]
    return [], []


def _expand_atom(atom: str, ignore_case: bool) -> LiteralAlternatives:
    """Return every string that `atom` matches, or an empty list if they cannot be enumerated."""
    if atom.startswith("(?:"):
        return atom[3:-1].split("|")
    if atom in _ZERO_WIDTH_ATOMS:
        return [""]
    if atom.startswith(_NON_LITERAL_PREFIXES) or not atom.isascii():
        return []
    if atom in ("(", "{") or (atom[0] == "\\" and atom[1].isalnum()):
        raise ValueError(f"unsupported regex syntax `{atom}` in `pattern`")
    return [(atom.lower() if ignore_case else atom).removeprefix("\\")]
