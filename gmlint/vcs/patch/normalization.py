"""Converts a saved or emailed patch to plain diff text, and rejects the formats that would be misread."""

from __future__ import annotations

import re

from gmlint.errors import GmlintError
from gmlint.vcs.source import detect_bom_encoding

INVALID_PATCH_REMEDY = "Make it again with `git diff`, or give the commits as a range: `gmlint A..B`."

_UNSUPPORTED_FORMATS = {
    r"^(?:diff --(?:cc|combined) |@@@+ -\d)": (
        "a combined diff of a merge, which has no single old side",
        "Make it with `git diff MERGE^ MERGE`, or check an unfinished merge with `--staged`.",
    ),
    r"^\*{15}.*\n\*\*\* \d+(?:,\d+)? \*{4}$": ("a context diff", "Make it with `diff -u` or `git diff`."),
    r"^\d+(?:,\d+)?[acd]\d+(?:,\d+)?\n[<>] ": ("in diff's old default format", "Make it with `diff -u` or `git diff`."),
    # A name that really ends in a space is followed by a tab.
    r"^\+\+\+ [^\t\n]* \n@@ -\d": (
        "padded with spaces, as text copied from a terminal is, so its names and lines are not the files'",
        "Write it straight to a file: `git diff > change.patch`.",
    ),
    r"^(?i:content-transfer-encoding: *(?:base64|quoted-printable))": (
        "a mail in base64 or quoted-printable encoding",
        "Decode it first: `git mailinfo message.txt patch.diff < MAIL`.",
    ),
}


def normalize_patch(data: bytes) -> str:
    """Decode `data`. Invalid UTF-8 is kept as surrogates, so that the files get the original bytes."""
    encoding = detect_bom_encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    if re.search(r"(?m)^\x1b\[[\d;]*m(?:diff |--- |@@ )", text):
        text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)
    # A CRLF file in a patch that was itself converted to CRLF has two CRs on each line.
    text = text.replace("\r\n", "\n").replace("\r\n", "\n")
    mails = re.split(r"(?m)^(?=From [0-9a-f]{40,64} \w{3} \w{3} )", text)
    text = "".join(map(_strip_commit_message, mails))
    for pattern, (description, remedy) in _UNSUPPORTED_FORMATS.items():
        if re.search(pattern, text, re.MULTILINE):
            raise GmlintError(f"the patch is {description}", remedy)
    return text if text.endswith("\n") else text + "\n"


def _strip_commit_message(mail: str) -> str:
    """Return `mail` without its commit message, which may quote a diff and ends at the `---` before the diffstat."""
    headers, _, body = mail.partition("\n\n")
    if not re.match(r"From |[A-Z][\w-]+: ", headers) or not re.search(r"(?m)^Subject: ", headers):
        return mail
    if boundary := re.search(r'boundary="([^"\n]+)"', headers):
        body = re.sub(rf"(?m)^--{re.escape(boundary[1])}(?:--)?\n(?:(?:Content-|\s+\w+=).*\n)*", "", body)
    after_message = f"\n{body}".partition("\n---\n")[2]
    diffstat = re.search(r"(?m)^ \d+ files? changed.*\n(?: [a-z].*\n)*\n+(?=diff )", after_message)
    return f"{headers}\n\n{after_message[diffstat.end() :] if diffstat else body}"
