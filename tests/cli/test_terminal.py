import os
import re
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals")
termios = pytest.importorskip("termios")


def run_on_terminal(repo, **env):
    """Run gmlint on an 80-column pseudo-terminal and return its output."""
    master_fd, slave_fd = pty.openpty()
    termios.tcsetwinsize(slave_fd, (24, 80))
    command = [sys.executable, "-m", "gmlint"]
    with subprocess.Popen(
        command, cwd=repo.path, env=os.environ | {"TERM": "xterm"} | env, stdout=slave_fd, stderr=slave_fd
    ):
        os.close(slave_fd)
        received = b""
        try:
            while chunk := os.read(master_fd, 65536):
                received += chunk
        except OSError:
            # Linux reports the other end's closing as an error.
            pass
    os.close(master_fd)
    return received.decode().replace("\r\n", "\n")


def test_colour_is_for_terminals_and_adds_no_words(sample_repo):
    sample_repo.add_silent_handler()
    coloured, plain = run_on_terminal(sample_repo), run_on_terminal(sample_repo, NO_COLOR="1")
    assert "\x1b[1;31merror" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain
    assert max(map(len, plain.split("\n"))) <= 80
    assert "\x1b" not in sample_repo.run().out
    assert "\x1b" in sample_repo.run(env={"FORCE_COLOR": "1"}).out


def test_a_large_change_shows_progress_only_on_a_terminal(sample_repo):
    assert "\r" not in run_on_terminal(sample_repo)
    sample_repo.write({f"m{number}.py": f"x = {number}\n" for number in range(200)})
    progress_output, _, report = run_on_terminal(sample_repo, NO_COLOR="1").rpartition("\r")
    assert "] 0/9 tests rules" in progress_output
    assert progress_output.rpartition("\r")[2].isspace()
    piped = sample_repo.run()
    assert (piped.out, piped.err) == (report, "")
