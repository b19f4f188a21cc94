"""Drives the installed `gmlint lsp` with pytest-lsp's client."""

import asyncio
import os
import shutil
import signal
import subprocess

import pytest
from lsprotocol import types
from pytest_lsp import make_test_lsp_client
from sample_changes import LEAK, SAFE, SILENT, TEST, TOKEN

CART = "def total(items):\n    return sum(items)\n"


class Editor:
    def __init__(self, root, encodings):
        self.root = root
        self.loop = asyncio.new_event_loop()
        self.texts = {}
        self.version = 0
        self.run(self._start(encodings))

    def run(self, coroutine):
        return self.loop.run_until_complete(asyncio.wait_for(coroutine, 60))

    async def _start(self, encodings):
        self.client = make_test_lsp_client()
        await self.client.start_io(shutil.which("gmlint"), "lsp")
        general = types.GeneralClientCapabilities(position_encodings=encodings)
        await self.client.initialize_session(types.InitializeParams(types.ClientCapabilities(general=general)))

    async def _stop(self):
        await self.client.shutdown_session()
        await self.client.stop()
        assert self.client._server.returncode == 0

    def get_uri(self, path):
        return (self.root / path).as_uri()

    async def _wait_for_diagnostics(self, path, send):
        self.client.diagnostics.pop(self.get_uri(path), None)
        send()
        while self.get_uri(path) not in self.client.diagnostics:
            await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return list(self.client.diagnostics[self.get_uri(path)])

    def edit_buffer(self, path, text, watched_path=None):
        """Open or change the buffer at `path`, and return the next diagnostics of `watched_path` or else `path`."""
        self.version += 1
        uri, client = self.get_uri(path), self.client
        if path in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, uri)
            send = client.text_document_did_change
            params = types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangeWholeDocument(text)])
        else:
            send = client.text_document_did_open
            params = types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "text", self.version, text))
        self.texts[path] = text
        return self.run(self._wait_for_diagnostics(watched_path or path, lambda: send(params)))

    def save(self, path):
        (self.root / path).write_bytes(self.texts[path].encode())
        params = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(self.get_uri(path)))
        return self.run(self._wait_for_diagnostics(path, lambda: self.client.text_document_did_save(params)))

    def close(self, path):
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(self.get_uri(path)))
        return self.run(self._wait_for_diagnostics(path, lambda: self.client.text_document_did_close(params)))

    def get_fixed_texts(self, path, diagnostic, only=None):
        """Return the text that each quick fix produces, by title."""

        async def request_code_actions():
            document = types.TextDocumentIdentifier(self.get_uri(path))
            context = types.CodeActionContext([diagnostic], only)
            return await self.client.text_document_code_action_async(
                types.CodeActionParams(document, diagnostic.range, context)
            )

        results = {}
        for action in self.run(request_code_actions()):
            lines = self.texts[path].splitlines(keepends=True)
            for edit in reversed(action.edit.changes[self.get_uri(path)]):
                assert edit.range.start.character == edit.range.end.character == 0
                lines[edit.range.start.line : edit.range.end.line] = [edit.new_text]
            results[action.title] = "".join(lines)
        return results


@pytest.fixture
def editor(repo, request):
    repo.commit({"test_a.py": TEST, "cart.py": CART, "bücher/a b.py": SAFE, ".gitignore": ".env\n"})
    editor = Editor(repo.path, getattr(request, "param", None))
    yield editor
    editor.run(editor._stop())
    editor.loop.close()


def get_codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


def test_an_unsaved_finding_is_shown_fixed_and_cleared(editor, repo):
    assert editor.edit_buffer("test_a.py", TEST) == []
    (weak,) = editor.edit_buffer("test_a.py", TEST.replace(" == 3", ""))
    assert (weak.code, weak.severity, weak.range.start.line) == ("tests/weakened-assertion", 1, 1)
    assert editor.get_fixed_texts("test_a.py", weak)["Restore the earlier assertion"] == TEST
    assert editor.get_fixed_texts("test_a.py", weak, only=["source.organizeImports"]) == {}
    assert editor.edit_buffer("test_a.py", TEST) == []
    assert repo.git("status", "--porcelain") == ""


def test_a_handler_can_be_fixed_or_waived(editor):
    path = "bücher/a b.py"
    (silent,) = editor.edit_buffer(path, SILENT.replace("\n", "\r\n"))
    reraised, waived = editor.get_fixed_texts(path, silent).values()
    assert reraised == SAFE.replace("\n", "\r\n")
    assert silent.code in get_codes(editor.edit_buffer(path, waived))
    assert get_codes(editor.edit_buffer(path, waived.replace("-- ", "-- orders are retried"))) == ["guard/new-waiver"]
    assert editor.close(path) == []


@pytest.mark.parametrize(("editor", "start"), [(None, 16), (["utf-8"], 19), (["utf-32"], 15)], indirect=["editor"])
def test_columns_are_in_the_clients_units(editor, start):
    (leak,) = editor.edit_buffer("new.py", f'\f\nA, KE = "é\U0001f600", "{TOKEN}"\n')
    assert (leak.range.start.line, leak.range.start.character) == (1, start)
    assert leak.range.end.character == start + len(TOKEN)
    assert TOKEN[8:] not in leak.message


def test_incomplete_code_is_not_reported_until_it_is_saved(editor):
    assert get_codes(editor.edit_buffer("test_a.py", LEAK + 'def test_new():\n    assert f(["\n\n\n' + TEST)) == [
        "secret/token"
    ]
    assert "stub/broken-syntax" in get_codes(editor.save("test_a.py"))


def test_another_buffer_can_explain_a_removal(editor):
    assert get_codes(editor.edit_buffer("test_a.py", "")) == ["tests/removed-test"]
    assert editor.edit_buffer("test_b.py", TEST, watched_path="test_a.py") == []


def test_a_finding_that_needs_the_whole_change_follows_its_line(editor, repo):
    repo.write({"cart.py": CART.replace("sum(items)", "sum(items) + 1")})
    for blank_line_count in (0, 2):
        (changed,) = editor.edit_buffer("test_a.py", "\n" * blank_line_count + TEST.replace("== 3", "== 4"))
        assert (changed.code, changed.severity, changed.range.start.line) == (
            "tests/changed-expectation",
            3,
            1 + blank_line_count,
        )


def test_the_base_and_the_policy_are_followed(editor, repo):
    assert (
        get_codes(editor.edit_buffer("cart.py", CART + LEAK)) == get_codes(editor.save("cart.py")) == ["secret/token"]
    )
    repo.commit()
    assert editor.edit_buffer("cart.py", CART + LEAK + "\n") == []
    repo.write({"gmlint.toml": "mode = 3\n"})
    (broken,) = editor.save("cart.py")
    assert (broken.code, "gmlint.toml" in broken.message) == ("unchecked", True)
    repo.write({"gmlint.toml": None})
    assert editor.save("cart.py") == []


def test_ignored_files_and_those_outside_a_repository_are_not_checked(editor, repo):
    repo.write({".env": LEAK})
    assert editor.edit_buffer(".env", LEAK) == []
    editor.root = repo.path.parent
    assert editor.edit_buffer("outside.py", LEAK) == []


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_sigint_terminates_an_idle_server():
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    with subprocess.Popen([shutil.which("gmlint"), "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        server.stdin.flush()
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == -signal.SIGINT
