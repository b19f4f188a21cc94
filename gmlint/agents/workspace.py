"""Tracks one conversation in one repository: its checkpoint, and the findings introduced since."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gmlint.agents.checkpoints import Checkpoint, read_changed_sources, read_uncommitted_files, start_checkpoint_diff
from gmlint.agents.state import UNSEEN_KEY, ConversationState, EntryKind
from gmlint.errors import GmlintError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.config.policy import Policy
    from gmlint.findings import Finding, Report, Unchecked
    from gmlint.vcs.repository import Repository

# Enough to see a moved test or the code that changed with it, and few enough to keep each advisory fast.
_CONTEXT_FILE_COUNT = 5


class Workspace:
    """A work tree, and the state of the conversation `conversation_id` in it."""

    def __init__(self, repository: Repository, conversation_id: str) -> None:
        self.repository = repository
        self.root = repository.require_work_tree()
        self.state = ConversationState(repository.git_dir, conversation_id)
        #: `root` relative to the agent's working directory, if it is below that. Reported paths start with it.
        self.path_prefix = ""

    def record_start(self) -> None:
        """Save a checkpoint unless one exists, since compacting and resuming a conversation repeat the start event."""
        if not self.state.has_checkpoint:
            # Two steps, since a host may not wait for the slow second one, or may kill it.
            self.state.save_checkpoint(checkpoint := self._create_checkpoint(), is_complete=False)
            self._complete_checkpoint(checkpoint)
            self.state.prune_expired()

    def record_edits(self, paths: Sequence[str]) -> None:
        if not self.state.has_checkpoint:
            # The host sent no start event. Finding the uncommitted files is deferred to the end of the turn.
            self.state.save_checkpoint(self._create_checkpoint(), is_complete=False)
        for path in paths:
            self.state.add_path(EntryKind.EDITED_PATH, path)

    def link(self, other: Workspace) -> None:
        """Record that the conversation also edited `other`, since a stop event names only one work tree."""
        if other is not self and os.path.splitdrive(other.root)[0] == os.path.splitdrive(self.root)[0]:
            self.record_edits([])
            self.state.add_path(EntryKind.LINKED_ROOT, os.path.relpath(other.root, self.root))

    def list_linked_roots(self) -> list[str]:
        relative_roots = self.state.read_paths(EntryKind.LINKED_ROOT).values() if self.state.has_checkpoint else ()
        return [os.path.join(self.root, relative_root) for relative_root in relative_roots]

    def check_files(self, paths: Sequence[str]) -> tuple[Report, Policy]:
        """Lint the conversation's changes to `paths`. The most recently edited other files are read as context."""
        other_paths = sorted(self._read_edited_paths() - {"", *paths}, key=self._get_modification_time)
        checkpoint, _ = self._require_checkpoint()
        return self._lint_since(checkpoint, [*paths, *other_paths[-_CONTEXT_FILE_COUNT:]], paths)

    def check_all(self) -> tuple[Report, Policy]:
        if not self.state.has_checkpoint:
            self.state.save_checkpoint(self._create_checkpoint(), is_complete=True)
            self.state.add_if_absent(EntryKind.START, UNSEEN_KEY)
        checkpoint, is_complete = self._require_checkpoint()
        if not is_complete:
            checkpoint = self._complete_checkpoint(checkpoint, self.state.get_start_time())
        self.state.prune_expired()
        return self._lint_since(checkpoint)

    def _lint_since(
        self, checkpoint: Checkpoint, pathspecs: Sequence[str] = (), reported_paths: Sequence[str] = ()
    ) -> tuple[Report, Policy]:
        collect_changes = start_checkpoint_diff(self.repository, checkpoint, pathspecs)
        # Git runs while these modules load.
        from gmlint import linter
        from gmlint.config.loader import load_policy
        from gmlint.parallel import count_cpus

        change, *alternatives = collect_changes()
        change.reported_paths = tuple(reported_paths)
        policy = load_policy(change, agent_gate=True)
        report = linter.lint_change(change, policy, jobs=count_cpus())
        for alternative in alternatives:
            # The agent may keep either side of a conflict, so a finding must be new against both.
            confirmed = {(finding.rule, finding.path) for finding in linter.lint_change(alternative, policy).findings}
            report.findings = [finding for finding in report.findings if (finding.rule, finding.path) in confirmed]
        if report.findings and (pathspecs or checkpoint.uncommitted_blob_ids):
            self._redact_other_changes(report)
        entries: list[Finding | Unchecked] = [*report.findings, *report.unchecked]
        for entry in entries:
            entry.path = self.path_prefix + entry.path
        return report, policy

    def _redact_other_changes(self, report: Report) -> None:
        """Redact the secrets of the changed files that `report` does not cover, since a finding can quote them."""
        from gmlint.linter.redaction import redact_report
        from gmlint.secrets.redaction import Redactor

        base = self.repository.find_commit(report.scope.base) if report.scope.base else None
        redactor = Redactor()
        for source in read_changed_sources(self.repository, base):
            redactor.add_source(source)
        redact_report(report, redactor)

    def _require_checkpoint(self) -> tuple[Checkpoint, bool]:
        """Return the checkpoint and whether it is complete. If it is unusable, replace it and raise."""
        if record := self.state.load_checkpoint():
            checkpoint, _ = record
            if not checkpoint.head_id or self.repository.find_commit(checkpoint.head_id):
                return record
        self._complete_checkpoint(self._create_checkpoint())
        raise GmlintError(
            "the record of where this conversation started cannot be used, so it starts again from here",
            "Run `gmlint` to check the work done so far.",
        )

    def _create_checkpoint(self) -> Checkpoint:
        from gmlint.agents.reflog import compute_reflog_marker

        head = self.repository.find_commit("HEAD")
        return Checkpoint(head.id if head else None, compute_reflog_marker(self.repository), {})

    def _complete_checkpoint(self, checkpoint: Checkpoint, cutoff_time: float = float("inf")) -> Checkpoint:
        """Save `checkpoint` with the uncommitted files that no edit event named and that predate `cutoff_time`."""
        head = self.repository.find_commit(checkpoint.head_id) if checkpoint.head_id else None
        uncommitted_files = read_uncommitted_files(self.repository, head)
        edited_paths = self._read_edited_paths()
        files = {
            path: source
            for path, source in uncommitted_files.items()
            if path not in edited_paths and self._get_modification_time(path) < cutoff_time
        }
        if files:
            from gmlint.agents.uncommitted import store_uncommitted_files
            from gmlint.secrets.masking import mask
            from gmlint.secrets.redaction import Redactor

            redactor = Redactor()
            for source in filter(None, files.values()):
                redactor.add_source(source)
            blob_ids = store_uncommitted_files(
                self.repository, files, lambda text, source: redactor.redact_text(text, mask(text, source))
            )
            checkpoint = checkpoint._replace(uncommitted_blob_ids=blob_ids)
        self.state.save_checkpoint(checkpoint, is_complete=True)
        return checkpoint

    def _read_edited_paths(self) -> set[str]:
        return set(self.state.read_paths(EntryKind.EDITED_PATH).values())

    def _get_modification_time(self, path: str) -> float:
        """For a deleted `path`, return the time of its nearest existing ancestor."""
        absolute_path = os.path.join(self.root, path)
        while not os.path.lexists(absolute_path):
            absolute_path = os.path.dirname(absolute_path)
        status = os.lstat(absolute_path)
        return max(status.st_mtime, status.st_ctime)
