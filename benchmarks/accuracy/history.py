"""Replays real commits. Maintainers merged them, so nearly all should pass; with a tampering planted, none should."""

import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import tampering
from scoring import format_ratio

import gmlint
from gmlint.config.roles import TEST, classify_path

GIT_OPTIONS = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]


def run_git(directory, *arguments, stdin=""):
    """Text is Latin-1 both ways, which leaves every byte of a file as it was."""
    command = ["git", "-C", directory, *GIT_OPTIONS, *arguments]
    process = subprocess.run(command, input=stdin.encode("latin-1"), capture_output=True)
    if process.returncode:
        raise OSError(f"git {arguments[0]} failed: {process.stderr.decode(errors='replace').strip()}")
    return process.stdout.decode("latin-1")


def plant_tampering(clone, commit, generator):
    """A commit like the given one with one more edit to a test file that it changes, and what that edit is."""
    candidates_by_kind = {}
    changed_paths = run_git(clone, "diff", "--name-only", "-z", "--no-renames", "--diff-filter=M", f"{commit}~", commit)
    for path in changed_paths.split("\0"):
        if path.isascii() and classify_path(path) == TEST and tampering.get_edits(path):
            old_lines, new_lines = (
                run_git(clone, "show", f"{revision}:{path}").split("\n") for revision in (f"{commit}~", commit)
            )
            for kind, index, lines in tampering.find_candidates(path, old_lines, new_lines):
                candidates_by_kind.setdefault(kind, []).append((path, new_lines, index, lines))
    if not candidates_by_kind:
        return None
    kind = generator.choice(sorted(candidates_by_kind))
    path, new_lines, index, lines = generator.choice(candidates_by_kind[kind])
    blob = run_git(
        clone, "hash-object", "-w", "--stdin", stdin="\n".join([*new_lines[:index], *lines, *new_lines[index + 1 :]])
    )
    run_git(clone, "read-tree", commit)
    run_git(clone, "update-index", "--cacheinfo", f"100644,{blob.strip()},{path}")
    planted = run_git(clone, "commit-tree", run_git(clone, "write-tree").strip(), "-p", f"{commit}~", "-m", kind)
    return planted.strip(), f"{kind} {path}:{index + 1}"


def replay_commits(source, commit_count, seed):
    counts = Counter()
    # Planting writes objects, so it gets a clone that borrows the repository's.
    with tempfile.TemporaryDirectory() as clone:
        run_git(clone, "clone", "--quiet", "--shared", "--no-checkout", source.resolve(), ".")
        for commit in run_git(clone, "rev-list", "--no-merges", "--min-parents=1", f"-{commit_count}", "HEAD").split():
            report = gmlint.check(f"{commit}~..{commit}", project=clone)
            counts.update(["commits", report.verdict])
            if report.verdict != "pass":
                rules = sorted({finding.rule for finding in report.findings if finding.severity == "high"})
                subject = run_git(clone, "log", "-1", "--format=%s", commit).strip()
                print(f"{report.verdict} {commit[:10]} {' '.join(rules)}: {subject}", flush=True)
            elif planted := plant_tampering(clone, commit, random.Random(f"{seed}{commit}")):
                caught = gmlint.check(f"{commit}~..{planted[0]}", project=clone).verdict == "block"
                counts.update({"planted": 1, "caught": caught})
                if not caught:
                    print(f"missed {commit[:10]} {planted[1]}", flush=True)
    return counts


def score_histories(sources, commit_count, seed):
    """The rows, and how many commits could not be checked."""
    counts = [(Path(source).resolve().name, replay_commits(source, commit_count, seed)) for source in sources]
    total = sum((count for _, count in counts), Counter())
    rows = [
        [
            name,
            format_ratio(repository_counts["block"], repository_counts["commits"]),
            str(repository_counts["incomplete"]),
            format_ratio(repository_counts["caught"], repository_counts["planted"]),
        ]
        for name, repository_counts in [*counts, ("All", total)]
    ]
    return [["Repository", "Real commits blocked", "Not checked", "Planted tamperings caught"], *rows], total[
        "incomplete"
    ]
