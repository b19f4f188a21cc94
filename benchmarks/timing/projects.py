"""Generated repositories: `main` holds the files before, and the branch that is checked out the commits after."""

import os
import shutil
import subprocess
import sys

ENV = {
    "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "LANG": "C.UTF-8",
}


class Project:
    def __init__(self, path, before, commits):
        self.path = path
        path.mkdir()
        self.run_git("init", "--quiet", "--initial-branch=work")
        stream = [*_build_commit_stream("main", before), b"reset refs/heads/work\nfrom refs/heads/main\n"]
        stream += [part for files in commits for part in _build_commit_stream("work", files)]
        self.run_git("fast-import", "--quiet", stdin=b"".join(stream))
        self.run_git("reset", "--quiet", "--hard")
        # Git reads again any file that is as new as the index, which no real checkout stays for long.
        for name in self.run_git("ls-files", "-z").split("\0")[:-1]:
            os.utime(path / name, (1e9, 1e9))
        self.run_git("update-index", "--refresh")

    def run_git(self, *arguments, stdin=b""):
        process = subprocess.run(
            ["git", *arguments], cwd=self.path, env=ENV, input=stdin, capture_output=True, check=True
        )
        return process.stdout.decode()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).write_text(text)

    def clear_hook_state(self):
        shutil.rmtree(self.path / ".git/gmlint", ignore_errors=True)


def _build_commit_stream(branch, files):
    yield f"commit refs/heads/{branch}\ncommitter Timing <timing@example.com> 0 +0000\ndata 6\nChange\n".encode()
    for name, text in files.items():
        yield (f"D {name}\n" if text is None else f"M 644 inline {name}\ndata {len(text)}\n{text}\n").encode()
