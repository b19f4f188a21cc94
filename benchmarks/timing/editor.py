"""A minimal LSP client that times the language server."""

import json
import statistics
import subprocess
import time

from measurement import Cost
from projects import ENV


def measure_keystrokes(project, path, texts, runs):
    """From sending an edit to receiving its diagnostics, the server's pause for further keystrokes included."""
    document = {"uri": (project.path / path).as_uri()}
    pipe = subprocess.PIPE
    with subprocess.Popen(["gmlint", "lsp"], env=ENV, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
        _send_message(
            server, "initialize", {"processId": None, "rootUri": project.path.as_uri(), "capabilities": {}}, id=1
        )
        _wait_for_message(server, "capabilities")
        _send_message(server, "initialized", {})
        opened = {**document, "languageId": "python", "version": 0, "text": texts[0]}
        _send_message(server, "textDocument/didOpen", {"textDocument": opened})
        _wait_for_message(server, "publishDiagnostics")
        times = []
        for version in range(1, runs + 2):
            edit = {"text": texts[1] + "\n" * version}
            params = {"textDocument": {**document, "version": version}, "contentChanges": [edit]}
            start = time.perf_counter()
            _send_message(server, "textDocument/didChange", params)
            _wait_for_message(server, "publishDiagnostics")
            times.append(time.perf_counter() - start)
        server.terminate()
    return Cost(statistics.median(times[1:]) * 1000)


def _send_message(server, method, params, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def _wait_for_message(server, marker):
    for line in server.stdout:
        if line.lower().startswith(b"content-length:"):
            length = int(line.partition(b":")[2])
        elif not line.strip() and marker.encode() in server.stdout.read(length):
            return
    raise SystemExit("The language server stopped. Install gmlint with its `lsp` extra.")
