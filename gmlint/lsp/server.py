"""The language server's request handlers, served over standard input and output."""

from __future__ import annotations

import asyncio
import os
import sys
from contextlib import closing

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from gmlint import __version__, fixes
from gmlint.errors import GmlintError
from gmlint.findings import Finding
from gmlint.fixes.waiver import suggest_waiver_fixes
from gmlint.lsp.project import Project
from gmlint.lsp.protocol import Document, build_unchecked_diagnostic
from gmlint.vcs.git import NotARepositoryError
from gmlint.vcs.repository import Repository

# Keystrokes that arrive within this many seconds are checked once.
_DEBOUNCE_SECONDS = 0.005
# An edit can resolve a finding in another open file, as when a test moves there. Those files get a longer delay.
_OTHER_FILES_DEBOUNCE_SECONDS = 0.5


class Session:
    """Handles one client's requests, and tracks its open documents."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._projects: dict[str, Project] = {}
        #: For each open document in a repository, its project and its path there.
        self._locations: dict[str, tuple[Project, str]] = {}
        self._findings: dict[str, list[Finding]] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def on_open(self, params: types.DidOpenTextDocumentParams) -> None:
        uri = params.text_document.uri
        try:
            self._register_document(uri)
        except GmlintError as error:
            # A file outside any repository has no change to check.
            diagnostics = [] if isinstance(error, NotARepositoryError) else [build_unchecked_diagnostic(str(error))]
            self._send_diagnostics(uri, diagnostics)
        if uri in self._locations:
            project, _ = self._locations[uri]
            project.invalidate()
            self._update_buffer(uri)

    def _register_document(self, uri: str) -> None:
        file = to_fs_path(uri) if uri.startswith("file:") else None
        if not file:
            return
        directory = os.path.dirname(file)
        while not os.path.isdir(directory) and directory != os.path.dirname(directory):
            directory = os.path.dirname(directory)
        with closing(Repository(directory)) as repository:
            # Inside the git directory, where commit messages are edited, there is no work tree.
            if repository.wait().root and (path := repository.to_relative_path(file)):
                project = self._projects.setdefault(repository.require_work_tree(), Project(repository))
                self._locations[uri] = project, path

    def on_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if params.text_document.uri in self._locations:
            self._update_buffer(params.text_document.uri)

    def on_save(self, params: types.DidSaveTextDocumentParams) -> None:
        if location := self._locations.get(params.text_document.uri):
            project, _ = location
            project.invalidate()
            self._schedule_diagnostics(project, params.text_document.uri)

    def on_close(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if timer := self._timers.pop(uri, None):
            timer.cancel()
        self._findings.pop(uri, None)
        self._send_diagnostics(uri, [])
        if location := self._locations.pop(uri, None):
            project, path = location
            project.set_buffer(path, None)
            project.invalidate()
            self._schedule_diagnostics(project, uri)

    def get_code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, requested_range = params.text_document.uri, params.range
        if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
            return []
        if uri in self._timers:
            self._publish_diagnostics(uri)
        findings = [
            finding
            for finding in self._findings.get(uri, ())
            if finding.line - 1 <= requested_range.end.line and requested_range.start.line < finding.end_line
        ]
        if not findings:
            return []
        project, path = self._locations[uri]
        change, policy = project.get_change_and_policy()
        document, actions = self._get_document(uri), []
        for file in (file for file in change.files if file.path == path):
            for finding in findings:
                actions += [
                    document.to_code_action(finding, fix, True)
                    for fix in fixes.suggest_fixes(finding, file, change, policy)
                ]
                actions += (
                    [document.to_code_action(finding, fix, False) for fix in suggest_waiver_fixes(finding, file.new)]
                    if file.new
                    else []
                )
        return actions

    def _update_buffer(self, uri: str) -> None:
        project, path = self._locations[uri]
        project.set_buffer(path, self._server.workspace.get_text_document(uri).source)
        self._schedule_diagnostics(project, uri)

    def _schedule_diagnostics(self, project: Project, edited_uri: str) -> None:
        for uri, (owner, _) in self._locations.items():
            if owner is project:
                if uri in self._timers:
                    self._timers[uri].cancel()
                delay = _DEBOUNCE_SECONDS if uri == edited_uri else _OTHER_FILES_DEBOUNCE_SECONDS
                self._timers[uri] = asyncio.get_running_loop().call_later(delay, self._publish_diagnostics, uri)

    def _publish_diagnostics(self, uri: str) -> None:
        self._timers.pop(uri).cancel()
        project, path = self._locations[uri]
        self._findings[uri] = []
        try:
            report = project.check(path)
        except GmlintError as error:
            diagnostics = [build_unchecked_diagnostic(str(error))]
        except Exception as error:
            # The server must survive an internal error. The exception's message is omitted, as it could quote a secret.
            project.invalidate()
            diagnostics = [build_unchecked_diagnostic(f"internal error ({type(error).__name__}); please report it")]
        else:
            self._findings[uri] = report.findings
            diagnostics = list(map(self._get_document(uri).to_diagnostic, report.findings))
            diagnostics += [build_unchecked_diagnostic(entry.reason) for entry in report.unchecked if entry.fatal]
        self._send_diagnostics(uri, diagnostics, self._server.workspace.get_text_document(uri).version)

    def _get_document(self, uri: str) -> Document:
        workspace = self._server.workspace
        return Document(uri, workspace.get_text_document(uri).source, workspace.position_codec)

    def _send_diagnostics(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None = None) -> None:
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))


def run_server() -> None:
    # Use full sync: pygls applies incremental edits with `str.splitlines`, which also splits at form feeds.
    server = LanguageServer("gmlint", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    session = Session(server)
    quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    # pygls sets attributes on a handler, which a bound method does not take.
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(lambda params: session.on_open(params))
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(lambda params: session.on_change(params))
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(lambda params: session.on_save(params))
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(lambda params: session.on_close(params))
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)(lambda params: session.get_code_actions(params))
    # pygls closes the streams that it is given, and the command still has to flush its own.
    with open(os.dup(sys.stdout.fileno()), "wb") as output:
        server.start_io(sys.stdin.buffer, output)
