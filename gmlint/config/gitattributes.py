"""Reads the `linguist-generated` and `linguist-vendored` attributes of one `.gitattributes` file."""

from __future__ import annotations

from functools import lru_cache

from gmlint.config.patterns import PathPatterns, is_valid_pattern

LINGUIST_ATTRIBUTES = ("linguist-generated", "linguist-vendored")


@lru_cache(64)
def parse_attribute_patterns(text: str, attribute: str) -> PathPatterns:
    """Return the patterns of `text` that set `attribute`, relative to its directory. Those that unset it get a `!`."""
    patterns = []
    for line in text.split("\n"):
        if attribute not in line or line.lstrip().startswith(("#", "!", "[attr]")):
            continue
        line = line.strip()
        pattern = line[1:].partition('"')[0] if line.startswith('"') else line.split()[0]
        for setting in line.split()[1:] if is_valid_pattern(pattern) else ():
            if setting in (attribute, f"{attribute}=true"):
                patterns.append(pattern)
            elif setting in (f"-{attribute}", f"!{attribute}", f"{attribute}=false"):
                patterns.append(f"!{pattern}")
    return PathPatterns(patterns)


def is_marked_generated(text: str, path: str, include_vendored: bool) -> bool | None:
    """Return None if no pattern of `text` matches `path`. `linguist-vendored` counts only if `include_vendored`."""
    states = [
        parse_attribute_patterns(text, attribute).check_path(path)
        for attribute in (LINGUIST_ATTRIBUTES if include_vendored else LINGUIST_ATTRIBUTES[:1])
    ]
    return any(states) if set(states) != {None} else None
