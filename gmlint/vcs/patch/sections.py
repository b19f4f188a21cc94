"""Splits a patch into one `FilePatch` for each file section. unidiff parses the hunks, but misreads git's headers."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from gmlint.errors import GmlintError
from gmlint.findings import Unchecked
from gmlint.vcs.patch.normalization import INVALID_PATCH_REMEDY
from gmlint.vcs.patch.paths import parse_git_header_path, resolve_label_path, sanitize_path, unquote_path
from gmlint.vcs.raw_diff import NON_FILE_REASONS

_EXTENDED_HEADER = re.compile(
    r"(index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index) (.*)\n"
)
_OMITTED_FILE = re.compile(r"(?m)^(?:Only in (.+?): (.+)|\* Unmerged path (.+)|Files (.+) differ)$")
_EMPTY_BLOB_PREFIXES = ("e69de29", "473a0f4")
# The timestamps that `diff -N` gives a missing file.
_EPOCH_TIMESTAMPS = ("1970-01-01", "1969-12-31", "Thu Jan  1 00:00:00 1970")


class PatchHunk(NamedTuple):
    """The lines `old`, from index `old_start`, were replaced by `new`, from index `new_start`."""

    old_start: int
    old: list[str]
    new_start: int
    new: list[str]
    #: The first line of the enclosing definition, which git prints after `@@`.
    heading: str


class FilePatch:
    """One commit's diff of one file. `old_path` is empty for an added file, and `new_path` for a deleted one."""

    def __init__(self, old_path: str, new_path: str, hunks: list[PatchHunk]) -> None:
        self.old_path, self.new_path, self.hunks = old_path, new_path, hunks
        self.path = new_path or old_path
        self.old_id = self.new_id = ""
        self.mode = ""
        #: Whether `old_path` is another file, which continues to exist.
        self.is_copy = False
        #: Whether the content changed without any hunk, as in a binary file.
        self.is_opaque = False


def parse_file_patches(text: str, has_file: Callable[[str], bool]) -> tuple[list[FilePatch], list[Unchecked]]:
    """Return the file patches, oldest first, and the files that `text` names without showing their content."""
    patches = [patch for chunk in re.split(r"(?m)^(?=diff --git )", text) for patch in _parse_chunk(chunk, has_file)]
    unchecked = [_describe_omitted_file(match) for match in _OMITTED_FILE.finditer(text)]
    if not patches and not unchecked and text.strip():
        raise GmlintError("the input is not a unified diff", INVALID_PATCH_REMEDY)
    if not all(patch.path for patch in patches):
        raise GmlintError("the patch has a file whose name cannot be read", INVALID_PATCH_REMEDY)
    unchecked += [
        Unchecked(patch.new_path, NON_FILE_REASONS[patch.mode], fatal=False)
        for patch in patches
        if patch.new_path and patch.mode in NON_FILE_REASONS
    ]
    patches = [patch for patch in patches if patch.mode not in NON_FILE_REASONS]
    # `git log -p` puts the newest commit first.
    forward_count, reverse_count = _count_successors(patches), _count_successors(patches[::-1])
    is_log = re.match(r"commit [0-9a-f]{7}", text)
    is_reversed = reverse_count > forward_count or (reverse_count == forward_count and is_log)
    return patches[::-1] if is_reversed else patches, unchecked


def group_patches_by_file(patches: list[FilePatch]) -> list[list[FilePatch]]:
    """Return the series of patches of each file, following it through renames, deletion and re-creation."""
    all_series: list[list[FilePatch]] = []
    series_by_path: dict[str, list[FilePatch]] = {}
    for patch in patches:
        series = [] if patch.is_copy else series_by_path.pop(patch.old_path or patch.new_path, [])
        if not series:
            all_series.append(series)
        series.append(patch)
        series_by_path[patch.path] = series
    return all_series


def _count_successors(patches: list[FilePatch]) -> int:
    """Count the `patches` whose old blob is the new blob of an earlier one."""
    latest_ids: dict[str, str] = {}
    successor_count = 0
    for patch in patches:
        previous_id = None if patch.is_copy else latest_ids.pop(patch.old_path or patch.new_path, None)
        # A pure rename has no ids, so its path alone decides.
        if previous_id is not None and (previous_id == patch.old_id or not (previous_id and patch.old_id)):
            successor_count += 1
        latest_ids[patch.path] = patch.new_id
    return successor_count


def _describe_omitted_file(match: re.Match[str]) -> Unchecked:
    directory, name, unmerged_path, differing_paths = match.groups()
    if directory:
        path = sanitize_path(f"{directory.partition('/')[2]}/{name}")
        return Unchecked(path, "it exists on one side only; make the patch with `diff -ruN`")
    path = sanitize_path(unmerged_path or differing_paths.rpartition(" and ")[2])
    return Unchecked(path, "the patch names it but does not show it")


def _parse_chunk(chunk: str, has_file: Callable[[str], bool]) -> Iterator[FilePatch]:
    """Parse the text from one `diff --git` line to the next. Plain diffs may follow git's section."""
    if not chunk.startswith("diff --git "):
        yield from (_convert_file(file, has_file) for file in _parse_with_unidiff(chunk))
        return
    first_line, _, body = chunk.partition("\n")
    headers: dict[str, str] = {}
    offset = 0
    while match := _EXTENDED_HEADER.match(body, offset):
        headers[match[1]], offset = match[2], match.end()
    body = body[offset:]
    if body.startswith(("GIT binary patch\n", "Binary files ")):
        body = "\n" + body.partition("\n")[2]
    files = _parse_with_unidiff(body)
    body_patch = _convert_file(files.pop(0), has_file) if files and body.startswith("--- ") else None
    yield _build_git_patch(first_line.removeprefix("diff --git "), headers, body_patch)
    yield from (_convert_file(file, has_file) for file in files)


def _build_git_patch(names: str, headers: dict[str, str], body_patch: FilePatch | None) -> FilePatch:
    """Combine the `names` of a `diff --git` line, its extended `headers` and the unified diff that follows them."""
    patch = FilePatch(*_resolve_git_paths(names, headers, body_patch), body_patch.hunks if body_patch else [])
    patch.is_copy = "copy from" in headers
    patch.mode = headers.get("new file mode") or headers.get("deleted file mode") or headers.get("new mode") or ""
    if match := re.fullmatch(r"([0-9a-f]{4,64})\.\.([0-9a-f]{4,64})(?: (\d+))?", headers.get("index", "")):
        patch.old_id, patch.new_id, patch.mode = match[1], match[2], match[3] or patch.mode
    blob_ids = (patch.old_id, patch.new_id)
    is_empty = all(not blob_id.strip("0") or blob_id.startswith(_EMPTY_BLOB_PREFIXES) for blob_id in blob_ids)
    patch.is_opaque = not patch.hunks and (not is_empty or not headers)
    return patch


def _resolve_git_paths(names: str, headers: dict[str, str], body_patch: FilePatch | None) -> tuple[str, str]:
    path = parse_git_header_path(names) or (body_patch.path if body_patch else "")
    old_path = sanitize_path(unquote_path(headers.get("rename from") or headers.get("copy from") or "")) or path
    new_path = sanitize_path(unquote_path(headers.get("rename to") or headers.get("copy to") or "")) or path
    is_added = "new file mode" in headers or (body_patch and not body_patch.old_path)
    is_deleted = "deleted file mode" in headers or (body_patch and not body_patch.new_path)
    return "" if is_added else old_path, "" if is_deleted else new_path


def _convert_file(file: PatchedFile, has_file: Callable[[str], bool]) -> FilePatch:
    old_label, new_label = (
        "" if label == "/dev/null" else unquote_path(label) for label in (file.source_file, file.target_file)
    )
    path = resolve_label_path(old_label, new_label, has_file)
    hunks = [_convert_hunk(hunk) for hunk in file]
    is_old_at_epoch, is_new_at_epoch = (
        (timestamp or "").startswith(_EPOCH_TIMESTAMPS) for timestamp in (file.source_timestamp, file.target_timestamp)
    )
    is_added = not old_label or (is_old_at_epoch and not any(hunk.old or hunk.old_start for hunk in hunks))
    is_deleted = not new_label or (is_new_at_epoch and not any(hunk.new or hunk.new_start for hunk in hunks))
    patch = FilePatch("" if is_added else path, "" if is_deleted else path, hunks)
    patch.is_opaque = not hunks
    return patch


def _convert_hunk(hunk: Hunk) -> PatchHunk:
    if not (hunk.added or hunk.removed):
        raise GmlintError("the patch has a hunk with no `+` or `-` line, as a word diff does", INVALID_PATCH_REMEDY)
    old = [line.value.removesuffix("\n") for line in hunk.source_lines()]
    new = [line.value.removesuffix("\n") for line in hunk.target_lines()]
    # An empty range has the number of the line before it.
    return PatchHunk(hunk.source_start - bool(old), old, hunk.target_start - bool(new), new, hunk.section_header)


def _parse_with_unidiff(text: str) -> list[PatchedFile]:
    lines = io.StringIO(text, newline="\n").readlines()
    try:
        files = list(PatchSet(lines))
    except (UnidiffParseError, ValueError) as error:
        # After the colon, the message quotes the line, which could contain a secret.
        detail = str(error).partition(":")[0].lower()
        raise GmlintError(f"the patch is damaged, cut short or a word diff ({detail})", INVALID_PATCH_REMEDY) from None
    for hunk in (hunk for file in files for hunk in file):
        end = max((line.diff_line_no or 0 for line in hunk), default=len(lines))
        following_lines = (lines[index] for index in range(end, len(lines)))
        lookahead = "".join(islice((line for line in following_lines if line[0] not in "\\\n"), 2))
        is_overrun = lookahead.startswith(("+", "-")) or "".join(lines[end : end + 1]).startswith(" ")
        # unidiff silently drops such lines. `-- ` starts an email signature.
        if is_overrun and not re.match(r"-- ?\n(?![-+@ ])|--- .*\n\+\+\+ ", lookahead):
            raise GmlintError("the patch has a hunk with more lines than its `@@` line says", INVALID_PATCH_REMEDY)
    return files
