"""Every internal limit that can affect a finding, and the record of those that a run exceeded.

A limit on a search for a fault is enforced with `Limit.check`, which makes the file unchecked. A limit on a search for
an explanation is tested with `Limit.is_within`, and the caller keeps the finding below `high`.
"""

from __future__ import annotations

from contextvars import ContextVar

#: Maps a path to the reason why it was not checked in full.
_exceeded: ContextVar[dict[str, str]] = ContextVar("exceeded")


class Limit:
    """An upper bound. `unit` completes the sentence "it has more than `maximum` ..."."""

    __slots__ = ("maximum", "unit")

    def __init__(self, maximum: int, unit: str) -> None:
        self.maximum = maximum
        self.unit = unit

    @property
    def reason(self) -> str:
        """Why a file that exceeds the limit is unchecked."""
        return f"it has more than {self.maximum:,} {self.unit}"

    def is_within(self, amount: int) -> bool:
        return amount <= self.maximum

    def check(self, amount: int, path: str) -> bool:
        """Return whether `amount` is within the limit, and record `path` as unchecked if it is not."""
        if amount > self.maximum:
            record_exceeded({path: self.reason})
        return amount <= self.maximum


def start_recording() -> None:
    """Discard the records of the previous run in this thread."""
    _exceeded.set({})


def record_exceeded(reasons: dict[str, str]) -> None:
    """Add `reasons`, such as those of a worker process. The result does not depend on the order of calls."""
    exceeded = _exceeded.get({})
    for path, reason in reasons.items():
        exceeded[path] = min(reason, exceeded.get(path, reason))


def get_exceeded() -> dict[str, str]:
    return dict(_exceeded.get({}))


# Reading a change from git or from a patch.

#: A larger changed file is not read, and is listed as unchecked.
MAX_FILE_BYTES = Limit(16 << 20, "bytes")
#: A patched file that is not found is padded in memory up to its last hunk. Past this line it is listed as unchecked.
MAX_PATCH_LINES = Limit(2_000_000, "lines")
#: Splitting a header into its paths takes quadratic time. A patch with a longer header is refused.
MAX_PATCH_HEADER_LENGTH = Limit(20_000, "characters in a file header")
#: A file with a longer prefix in a `diff -u` header is not found, so only its hunks are known and it is unchecked.
MAX_PATCH_PREFIX_DEPTH = Limit(64, "directories before the repository root")
#: Each level of the line diff takes linear time. A deeper region becomes one hunk, so no changed line is missed.
MAX_DIFF_DEPTH = Limit(64, "levels of nested diff regions")
#: A line or file name that more deleted files share selects no rename candidates, which would take quadratic time.
#: An edited file that shares nothing rarer with its old version counts as deleted and added.
MAX_RENAME_CANDIDATES = Limit(500, "deleted files that share a line")


# Parsers. Past each of these, the file is unchecked.

#: Bounds the recursion of every function that traverses an expression. A deeper expression is compared as text.
MAX_SYNTAX_DEPTH = Limit(80, "levels of nested syntax")
#: Each context manager of a `with` statement becomes one level of nesting.
MAX_CONTEXT_MANAGERS = Limit(32, "context managers in one statement")
#: Each C# `#if` becomes one level of nesting.
MAX_PREPROCESSOR_DEPTH = Limit(32, "levels of nested preprocessor conditions")
#: The Python grammar's scanner overruns its buffer at about 510 levels. Python itself stops at 100.
MAX_INDENT_DEPTH = Limit(400, "levels of indentation")
#: The Ruby grammar's scanner stores open heredocs and strings in 1,024 bytes, and overruns a nearly full buffer.
MAX_HEREDOC_BYTES = Limit(400, "bytes of open heredoc delimiters")
MAX_INTERPOLATION_DEPTH = Limit(100, "levels of string interpolation")
MAX_SHELL_DEPTH = Limit(60, "levels of nested shell syntax")
MAX_DOCUMENT_DEPTH = Limit(60, "levels of nested values")
#: YAML aliases, and variables in a config that is code, can expand a few lines to billions of values.
MAX_DOCUMENT_VALUES = Limit(200_000, "values")

# The `harness` family. Past each of these, the file is unchecked.

#: Tasks that each call several others expand exponentially.
MAX_JOB_STEPS = Limit(2000, "steps in one job")
MAX_TASK_DEPTH = Limit(40, "levels of nested task calls")
MAX_COMMAND_WRAPPERS = Limit(40, "wrappers around one command")
MAX_EXPANSION_LENGTH = Limit(20_000, "characters in one expanded shell word")
#: Bounds the recursion through `extends`, in a GitLab job and in a tool's config.
MAX_INHERITED_CONFIGS = Limit(100, "inherited configurations")
#: A table is read once for each scope that it names.
MAX_CONFIG_SCOPES = Limit(1000, "scopes in one table")
MAX_PATTERN_LENGTH = Limit(20_000, "characters in one path pattern")
#: Consecutive groups such as `{a,b}{c,d}` expand exponentially.
MAX_PATTERN_EXPANSIONS = Limit(2000, "expansions of one path pattern")

#: The distinct new commands that one old command is compared with, most similar first. Past it, a loss is not `high`.
MAX_REPLACEMENT_CANDIDATES = Limit(100, "candidate replacements for one command")


# Test selection and change impact analysis.

# Past this, the source change is assumed to reach the test, so a changed expectation is not `high`.
MAX_CALLER_FILES = Limit(1000, "files that use the changed code")
# A conjunction of disjunctions expands exponentially. Past this, the file is unchecked.
MAX_INPUT_COMBINATIONS = Limit(4096, "combinations of values in one condition")


# The abstract interpreter and the assertion matcher.

# Past one of the next five, the trace records what it skipped. The file is unchecked if the two revisions of a test
# skipped different code or data.

# Stacked tables multiply. Past this, each row runs at least once but not in every combination.
MAX_COMBINATIONS = Limit(10_000, "parameter combinations in one test")
# Nested loops multiply. Past this, a loop body runs once for an unknown item. A test's first loop is always unrolled.
MAX_LOOP_ITERATIONS = Limit(20_000, "loop iterations in one test")
# Helpers that call helpers multiply. Past this, no further function is entered.
MAX_HELPER_CALLS = Limit(20_000, "helper calls in one test")
# Bounds the interpreter's recursion. A function past this depth is not entered.
MAX_CALL_DEPTH = Limit(24, "nested helper calls in one test")
# Bounds the interpreter's recursion. An expression past this depth evaluates to an unknown value.
MAX_EXPRESSION_DEPTH = Limit(160, "levels of nested expressions in one test")

# Conditional aliases multiply. Past this, the call is not recognised as a test declaration and the file is unchecked.
MAX_ALIAS_DEPTH = Limit(12, "chained aliases for one function")
# Matching is quadratic where many edited assertions share a subject or an expected value. Past this total for one
# change, a test that still has candidates is not compared and its file is unchecked.
MAX_ASSERTION_COMPARISONS = Limit(5_000_000, "pairs of edited assertions to compare")
