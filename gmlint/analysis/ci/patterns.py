"""Matches paths against the globs, regular expressions and module names that tools accept.

A pattern is reduced to the literal fragments that a path must contain in order, so none is ever run as a regex.
"""

from __future__ import annotations

import re
from functools import lru_cache

from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.limits import MAX_PATTERN_EXPANSIONS, MAX_PATTERN_LENGTH

_WILDCARD = r"\?\([^()]*+\)|\[[^\[\]]*+\][*+?]?|\\[wdsS][*+]?|(?<!\\)\.[*+]|\*\*/|.\?|\.\.\.|[*+?]"


def expand_alternatives(pattern: str) -> list[str]:
    """Return the alternatives of `pattern`, with its groups and braces expanded."""
    return _expand_groups(pattern)[0]


def check_limits(pattern: str, path: str) -> None:
    """Record `path` as unchecked if `pattern` is not expanded in full."""
    if MAX_PATTERN_LENGTH.check(len(pattern), path):
        MAX_PATTERN_EXPANSIONS.check(_expand_groups(pattern)[1], path)


def _expand_groups(pattern: str) -> tuple[list[str], int]:
    """Return the alternatives of `pattern`, and the number of expansions that produced them."""
    pattern = pattern[: MAX_PATTERN_LENGTH.maximum]
    pattern = re.sub(r"\(\?x\)|\?:|\s|\?\([^()]*+\)", lambda match: "*" * match[0].startswith("?("), pattern)
    expanded: list[str] = []
    pending = [pattern]
    expansion_count = 0
    while pending and MAX_PATTERN_EXPANSIONS.is_within(expansion_count):
        text = pending.pop()
        if group := re.search(r"[+@]?[({]([^(){}]*+)[)}](\??)", text):
            choices = ["*"] if group[2] else re.split(r"[|,]", group[1])
            expansion_count += len(choices)
            pending += [text[: group.start()] + choice + text[group.end() :] for choice in choices]
        else:
            expanded += re.split(r"[|,]", text)
    return list(filter(None, expanded + pending)), expansion_count


@lru_cache(maxsize=1024)
def _extract_fragments(pattern: str) -> list[list[str]]:
    """Return the literal fragments of each alternative of `pattern`. A dotted name is also read as a module path."""
    alternatives = []
    for text in expand_alternatives(pattern.replace("<rootDir>", "")):
        text = text.removeprefix(".") if text == "." or text.startswith("./") else text
        parts = re.split(_WILDCARD, text.replace("^", "/").replace("$", "/"))
        fragments = list(filter(None, (part.replace("\\", "") for part in parts)))
        alternatives.append(fragments)
        if "/" not in text and "." in text:
            alternatives.append([fragment.replace(".", "/") for fragment in fragments])
    return alternatives


def matches_path(pattern: str, path: str) -> bool:
    path = f"/{path}/"
    for fragments in _extract_fragments(pattern):
        offset = 0
        for fragment in fragments:
            offset = path.find(fragment, offset)
            if offset < 0:
                break
            offset += len(fragment) - fragment.endswith("/")
        else:
            return True
    return False


def get_literal_part(pattern: str) -> str:
    """Return the literal text of the first alternative of `pattern`, for comparing two patterns."""
    fragments = (_extract_fragments(pattern) or [[]])[0]
    return "/".join(filter(None, (fragment.strip("/.") for fragment in fragments)))


def is_non_project_path(path: str, for_tests: bool) -> bool:
    """Return whether a path or pattern is for build output or samples, or (unless `for_tests`) for non-product code."""
    parts = {part.strip("*^$()") for part in re.split(r"[/.\\]|_(?=pb2|grpc|gen)", path)}
    if not parts.isdisjoint(load_word_list("non-project-paths")):
        return True
    return not for_tests and not parts.isdisjoint(load_word_list("non-product-paths"))
