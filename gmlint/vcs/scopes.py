"""Resolves the scope options of a run to a `Change`.

Most imports are deferred, so that git is already running while the rest of the program loads.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gmlint.errors import GmlintError
from gmlint.vcs.git import NotARepositoryError
from gmlint.vcs.repository import Repository

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.vcs.change import Change
    from gmlint.vcs.comparisons import PendingChange

    AnyPath = str | os.PathLike[str]


def read_change(
    *,
    project: AnyPath | None = None,
    revisions: str | None = None,
    base: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    everything: bool = False,
    paths: Sequence[AnyPath] = (),
    only: Sequence[AnyPath] = (),
) -> Change:
    """Return the change in the given scope, by default the current branch. The caller must `close` it.

    `paths` filter what is reported, and `only` what is read. Both are absolute or relative to `project`. `only`
    implies that the caller is an editor, so it disables CI detection.
    """
    return start_reading_change(
        project=project,
        revisions=revisions,
        base=base,
        staged=staged,
        diff=diff,
        everything=everything,
        paths=paths,
        only=only,
    )()


def start_reading_change(
    *,
    project: AnyPath | None = None,
    revisions: str | None = None,
    base: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    everything: bool = False,
    paths: Sequence[AnyPath] = (),
    only: Sequence[AnyPath] = (),
    unpushed: bool = False,
) -> PendingChange:
    """Like `read_change`, but only start git, and return a function that waits for the change."""
    options = {"a range": revisions, "--base": base, "--staged": staged, "--diff": diff, "--all": everything}
    if diff is not None:
        # With a patch, `base` is the commit that the patch applies to.
        del options["--base"]
    scope_names = [name for name, value in options.items() if value is not None and value is not False]
    if len(scope_names) > 1:
        raise GmlintError(f"{scope_names[0]} and {scope_names[1]} name different scopes", "Give only one of them.")
    repository = Repository(project)
    try:
        if diff is not None:
            return _with_reported_paths(repository, _start_patch(repository, diff, base), paths)
        from gmlint.vcs import comparisons

        repository.wait()
        pathspecs = _to_pathspecs(repository, only)
        if revisions is not None and unpushed:
            pending_change = _start_unpushed(repository, revisions)
        elif revisions is not None:
            pending_change = _start_range(repository, revisions, pathspecs)
        elif everything:
            pending_change = _start_all_files(repository, pathspecs)
        elif staged:
            head = repository.find_commit("HEAD")
            pending_change = comparisons.start_index_diff(repository, head, "the staged changes", pathspecs)
            pending_change = _exclude_merge_heads(repository, pending_change, pathspecs)
        elif base is not None:
            pending_change = _start_against_base(repository, base, pathspecs)
        else:
            from gmlint.vcs.ci_services import is_flag_set, is_supported_ci

            if not only and is_supported_ci():
                pending_change = _start_ci_build(repository)
            else:
                pending_change = _start_branch(repository, pathspecs, is_ci=not only and is_flag_set("CI"))
    except BaseException:
        repository.close()
        raise
    return _with_reported_paths(repository, pending_change, paths)


def split_range(revisions: str) -> tuple[str, str]:
    """Return the two revisions of `A..B` or `A...B`. An omitted one is HEAD."""
    base, separator, head = revisions.partition("..." if "..." in revisions else "..")
    if not separator:
        raise GmlintError(f"`{revisions}` is not a range", f"Give both ends, as in `{revisions}..HEAD`.")
    return base or "HEAD", head or "HEAD"


def _start_range(repository: Repository, revisions: str, pathspecs: list[str]) -> PendingChange:
    from gmlint.vcs import comparisons

    base_name, head_name = split_range(revisions)
    head, base = repository.require_commit(head_name), None
    if base_name != repository.empty_tree:
        base = repository.require_merge_base(base_name, repository.require_commit(base_name), head)
    return comparisons.start_commit_diff(repository, base, head, revisions, pathspecs)


def _start_unpushed(repository: Repository, revisions: str) -> PendingChange:
    from gmlint.vcs.unpushed import start_unpushed_diff

    remote_name, head_name = split_range(revisions) if ".." in revisions else ("", revisions)
    head = repository.require_commit(head_name)
    remote_tip = repository.require_commit(remote_name) if remote_name else None
    return start_unpushed_diff(repository, remote_tip, head, head.id[:10] if head_name == head.id else head_name)


def _start_all_files(repository: Repository, pathspecs: list[str]) -> PendingChange:
    from gmlint.vcs import comparisons

    pending_change = comparisons.start_work_tree_diff(repository, None, "every file in the work tree", pathspecs)

    def collect_change() -> Change:
        change = pending_change()
        change.policy_snapshot = comparisons.get_commit_tree(repository, repository.find_commit("HEAD"))
        return change

    return collect_change


def _start_patch(repository: Repository, diff: bytes, base: str | None) -> PendingChange:
    from gmlint.vcs import patch

    try:
        repository.wait()
    except NotARepositoryError:
        if base is not None:
            raise
        repository.close()
        return lambda: patch.read_patch(diff, None)
    return lambda: patch.read_patch(diff, repository, base)


def _start_ci_build(repository: Repository) -> PendingChange:
    from gmlint.vcs import ci_base, comparisons

    head = repository.require_commit("HEAD")
    base, description = ci_base.resolve_ci_base(repository, head)
    return comparisons.start_commit_diff(repository, base, head, description)


def _start_branch(repository: Repository, pathspecs: list[str], is_ci: bool) -> PendingChange:
    from gmlint.vcs import branches, comparisons

    repository.require_work_tree()
    base_ref = branches.Branches(repository).get_base_ref()
    head, base_tip = repository.find_commit("HEAD"), repository.find_commit(base_ref) if base_ref else None
    base_name = branches.strip_ref_prefix(base_ref) if base_tip else "HEAD"
    base = repository.require_merge_base(base_name, base_tip, head) if base_tip and head else head
    if is_ci and not (base and head and base.id != head.id):
        raise GmlintError("CI is set, but no base can be found other than HEAD itself", branches.MISSING_BASE_REMEDY)
    description = f"the work tree against {base_name}" if head else "the work tree, before the first commit"
    if is_ci:
        description += ", assumed because this CI service is not recognised"
    pending_change = comparisons.start_work_tree_diff(repository, base, description, pathspecs)
    return _exclude_merge_heads(repository, pending_change, pathspecs)


def _start_against_base(repository: Repository, base_name: str, pathspecs: list[str]) -> PendingChange:
    from gmlint.vcs import comparisons

    base = None
    # HEAD is a valid base even on an unborn branch.
    if base_name != "HEAD" or repository.find_commit("HEAD"):
        base_tip = repository.require_commit(base_name)
        base = repository.require_merge_base(base_name, base_tip, repository.require_commit("HEAD"))
    pending_change = comparisons.start_work_tree_diff(repository, base, f"the work tree against {base_name}", pathspecs)
    return _exclude_merge_heads(repository, pending_change, pathspecs)


def _exclude_merge_heads(repository: Repository, pending_change: PendingChange, pathspecs: list[str]) -> PendingChange:
    """Return `pending_change` without the incoming edits of a merge or cherry-pick in progress."""
    if merge_heads := repository.get_merge_heads():
        from gmlint.vcs.merge_state import apply_merge_heads

        return apply_merge_heads(pending_change, repository, merge_heads, pathspecs)
    return pending_change


def _to_pathspecs(repository: Repository, paths: Sequence[AnyPath]) -> list[str]:
    relative_paths = [path for path in map(repository.to_relative_path, paths) if path is not None]
    if not paths or "" in relative_paths:
        return []
    # An empty list would match every path, so paths outside the repository become a pathspec that matches nothing.
    return relative_paths or [".git"]


def _with_reported_paths(
    repository: Repository, pending_change: PendingChange, paths: Sequence[AnyPath]
) -> PendingChange:
    def collect_change() -> Change:
        try:
            change = pending_change()
            relative_paths = tuple(_resolve_path_argument(repository, change, path) for path in paths)
            change.reported_paths = () if "" in relative_paths else relative_paths
        except BaseException:
            repository.close()
            raise
        return change

    return collect_change


def _resolve_path_argument(repository: Repository, change: Change, argument: AnyPath) -> str:
    """Return `argument` relative to the root. Raise if it does not exist, so that a typo is not reported as clean."""
    from gmlint.vcs.change import is_within_path

    relative_path = repository.to_relative_path(argument)
    if relative_path is None:
        remedy = "Give a path inside it, or `--project`."
        raise GmlintError(f"`{os.fspath(argument)}` is outside the repository", remedy)
    changed_paths = (source.path for file in change.files for source in (file.old, file.new) if source)
    all_paths = (path for snapshot in (change.new, change.old) for path in snapshot.list_paths())
    if not (
        os.path.lexists(os.path.join(repository.directory, argument))
        or any(is_within_path(path, relative_path) for paths in (changed_paths, all_paths) for path in paths)
    ):
        remedy = "Check the spelling. To compare with a commit, give `--base REF` or a range, `A..B`."
        raise GmlintError(f"`{os.fspath(argument)}` is not a file or directory in this repository", remedy)
    return relative_path
