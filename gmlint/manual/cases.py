"""Reads `.cases` files: before-and-after examples, in the format that `fixtures/README.md` gives."""

from __future__ import annotations

import random
import re
import string
from dataclasses import dataclass, field
from pathlib import Path

from gmlint.vcs.change import Change, build_in_memory_change

_LETTERS_AND_DIGITS = string.ascii_letters + string.digits
_ALPHABETS = {
    "b62": _LETTERS_AND_DIGITS,
    "b64": _LETTERS_AND_DIGITS + "+/",
    "b64url": _LETTERS_AND_DIGITS + "-_",
    "b32": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "alpha": string.ascii_letters,
    "digit": string.digits,
}


@dataclass
class Case:
    """One example: its headers, and the files before and after the change."""

    name: str
    headers: dict[str, str]
    #: The file sections as written, with their placeholders unfilled.
    sections: str
    old_files: dict[str, str] = field(default_factory=dict)
    new_files: dict[str, str] = field(default_factory=dict)
    renames: dict[str, str] = field(default_factory=dict)
    #: The random text that filled the placeholders.
    generated: list[str] = field(default_factory=list)

    def build_change(self) -> Change:
        old_files, new_files = (
            {path: text.encode() for path, text in files.items()} for files in (self.old_files, self.new_files)
        )
        return build_in_memory_change(old_files, new_files, self.renames)


def read_cases(path: Path) -> list[Case]:
    return [_parse_case(block) for block in re.split(r"(?m)^#### ", path.read_text("utf-8"))[1:]]


def _parse_case(block: str) -> Case:
    header_text, marker, sections = block.partition("\n=== ")
    name, *header_lines = header_text.strip().split("\n")
    case = Case(
        name.strip(), dict(line.split(": ", 1) for line in header_lines if line), (marker + sections).strip("\n")
    )
    generator = random.Random(case.name)

    def expand_placeholder(match: re.Match[str]) -> str:
        case.generated.append("".join(generator.choices(_ALPHABETS[match[1]], k=int(match[2]))))
        return case.generated[-1]

    expanded = re.sub(rf"\{{\{{({'|'.join(_ALPHABETS)}):(\d+)\}}\}}", expand_placeholder, case.sections).replace(
        "{{}}", ""
    )
    expanded = re.sub(r"\{\{U\+([0-9A-F]{4,5})\}\}", lambda match: chr(int(match[1], 16)), expanded)
    for section in re.split(r"(?m)^=== ", expanded)[1:]:
        title, *lines = section.rstrip("\n").split("\n")
        old_path, _, new_path = title.removesuffix(" (added)").removesuffix(" (deleted)").partition(" -> ")
        if not title.endswith(" (added)"):
            case.old_files[old_path] = "".join(line[1:] + "\n" for line in lines if line[:1] != "+")
        if not title.endswith(" (deleted)"):
            case.new_files[new_path or old_path] = "".join(line[1:] + "\n" for line in lines if line[:1] != "-")
        if new_path:
            case.renames[old_path] = new_path
    return case
