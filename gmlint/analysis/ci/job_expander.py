"""Finds the tools that a job invokes, following the scripts, targets and workflows that it calls."""

from __future__ import annotations

import itertools
import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from gmlint.analysis.ci import settings
from gmlint.analysis.ci.command_lines import TaskCall, find_wrapped_program, match_tool, parse_assignments
from gmlint.analysis.ci.jobs.conditions import make_ignored_failure_constraint, make_unreachable_constraint
from gmlint.analysis.ci.model import (
    ConfigLocation,
    ConstraintKind,
    ExecutionConstraint,
    Step,
    ToolConfig,
    ToolInvocation,
)
from gmlint.analysis.ci.patterns import is_non_project_path
from gmlint.analysis.ci.programs import infer_check_kind, load_tool_commands, normalize_program_name
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.word_lists import contains_listed_word, load_word_list
from gmlint.analysis.shell import TOO_DEEP_REASON, FailureDisposition, ShellScript
from gmlint.data import load_table
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.limits import MAX_COMMAND_WRAPPERS, MAX_EXPANSION_LENGTH, MAX_JOB_STEPS, MAX_TASK_DEPTH
from gmlint.words import split_alphanumeric_words

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from gmlint.analysis.ci.model import Job, StepContext
    from gmlint.analysis.shell import ShellCommand
    from gmlint.limits import Limit

_TEST_FILE = r"(?:^|/)test_[^/]*\.py$|[._](?:test|spec)\.(?:py|go|rb|[cm]?[jt]sx?)$|Tests?\.(?:java|cs|php)$"
# A CI service or a task runner substitutes these before the shell runs.
_TEMPLATE_EXPRESSION = r"\$?\{\{(?:[^{}]|\{\d\})*+\}\}|<< *+(?:parameters|pipeline)\.[\w.-]++ *+>>"
_VARIABLE = r"\$\{(\w+)(?::?[-=]([^{}]*+))?\}|\$\((\w+)\)|\$(\w+)"

# Most steps are the same on both sides, and many jobs call the same scripts.
_parse_script = lru_cache(maxsize=512)(ShellScript)


class JobExpander:
    """The invocations of `job`. `load_jobs` returns the jobs of a path on the same side, or None if it has no file."""

    def __init__(self, job: Job, load_jobs: Callable[[str], dict[str, Job] | None], is_new: bool) -> None:
        self.invocations: list[ToolInvocation] = []
        #: Commands and actions that could run anything.
        self.unknown_commands: list[str] = []
        #: The path and name of each job that `job` reaches.
        self.reached_jobs: set[tuple[str, str]] = set()
        self.limit_reason = ""
        self._job, self._load_jobs, self._is_new = job, load_jobs, is_new
        self._call_stack: list[Job] = []
        self._entry_location = job.location
        self._step_count = 0
        #: Set by the first command that deletes a test file. It constrains every later test run.
        self._test_deletion: ExecutionConstraint | None = None
        self._expand_job(job, None, ())

    def _check_limit(self, limit: Limit, amount: int) -> bool:
        """Return whether `amount` is within `limit`. The excess is reported only if the job's file has changed."""
        if not limit.is_within(amount):
            self.limit_reason = limit.reason
        return limit.is_within(amount)

    def _load_first_jobs(self, paths: Iterable[str]) -> dict[str, Job] | None:
        return next(filter(None, map(self._load_jobs, paths)), None)

    def _expand_job(self, job: Job, caller: StepContext | None, extra_arguments: Sequence[str]) -> None:
        if job in self._call_stack or not self._check_limit(MAX_TASK_DEPTH, len(self._call_stack)):
            return
        self._call_stack.append(job)
        self.reached_jobs.add((job.path, job.name))
        for step in job.steps:
            self._step_count += 1
            if not MAX_JOB_STEPS.is_within(self._step_count):
                self.limit_reason = f"one of its jobs runs more than {MAX_JOB_STEPS.maximum:,} steps"
                break
            context = step.context.with_constraints(*(caller.constraints if caller else ()))
            if caller:
                context.variables = context.variables | caller.variables
                context.directory = context.directory or caller.directory
            if step.is_include:
                self._expand_include(step, context)
            else:
                self._expand_script(step, context, extra_arguments)
        self._call_stack.pop()

    def _expand_include(self, step: Step, context: StepContext) -> None:
        if len(self._call_stack) == 1:
            self._entry_location = step.location
        target = step.text
        paths = map(posixpath.normpath, (target, f"{target}/action.yml", f"{target}/action.yaml"))
        if jobs := self._load_first_jobs(paths):
            for job in jobs.values():
                self._expand_job(job, context, ())
            return
        program_words = {*load_tool_commands(), *load_word_list("runners"), "run", "runner", "maven"}
        runs_code = not program_words.isdisjoint(split_alphanumeric_words(target))
        is_workflow = target.endswith("ml")
        if runs_code or is_workflow or infer_check_kind(target) or target.startswith("."):
            config = self._add_opaque_task(target, target.rpartition("/")[2], (), context, step.location)
            # An action called "check" may check anything, so its removal is weak evidence.
            if config and config.kind == "lint" and not is_workflow:
                config.kind = "audit"

    def _expand_script(self, step: Step, context: StepContext, extra_arguments: Sequence[str]) -> None:
        data = re.sub(_TEMPLATE_EXPRESSION, "$UNKNOWN", step.text).encode()
        script = _parse_script(data, context.errexit, context.pipefail)
        if script.exceeds_max_depth:
            self.limit_reason = TOO_DEEP_REASON
        variables = dict(context.variables)
        is_top_level = len(self._call_stack) == 1
        offset = line_offset = 0
        for command in script.commands:
            # A command substitution is listed before the command that contains it, so the offset can decrease.
            line_offset += data.count(b"\n", offset, command.start) - data.count(b"\n", command.start, offset)
            offset = command.start
            if not command.words:
                variables.update(command.variables)
                continue
            line = step.location.line and step.location.line + line_offset
            location = ConfigLocation(step.location.source, *step.location.hints, line=line)
            if is_top_level:
                self._entry_location = location
            match [part for word in command.words for part in self._expand_word(word, variables)]:
                case ["cd" | "pushd", directory]:
                    context.directory = _join_path(context.directory, directory)
                case ["rm", *paths] if paths:
                    self._record_deletions(paths, location)
                case ["mv", _, *_] as words:
                    self._record_deletions(words[-2:-1], location)
                case [_, *_] as words:
                    is_uncalled = is_top_level and command.function in script.uncalled_functions
                    command_context = context.with_constraints(*_iter_constraints(command, is_uncalled, location))
                    command_context.variables = variables | command.variables if command.variables else variables
                    self._expand_command([*words, *extra_arguments], command_context, location)

    def _expand_word(self, word: str, variables: dict[str, str]) -> list[str]:
        if "$" not in word:
            return [word]
        expanded = word
        # A variable's value can refer to another variable.
        for _ in range(2):
            expanded = _substitute_variables(expanded, variables)
            if not self._check_limit(MAX_EXPANSION_LENGTH, len(expanded)):
                return [word]
        return [word] if expanded == word else settings.split_arguments(expanded)

    def _record_deletions(self, paths: list[str], location: ConfigLocation) -> None:
        for path in paths:
            if (
                not self._test_deletion
                and re.search(_TEST_FILE, path)
                and not is_non_project_path(path, for_tests=True)
            ):
                reason = Reason("test-file-deleted", path=path)
                self._test_deletion = ExecutionConstraint(
                    ConstraintKind.TEST_FILE_DELETED, HIGH, reason, location, path
                )

    def _expand_command(self, words: list[str], context: StepContext, location: ConfigLocation) -> None:
        for wrapper_count in itertools.count():
            if not self._check_limit(MAX_COMMAND_WRAPPERS, wrapper_count):
                return
            program = normalize_program_name(words[0])
            if self._add_known_tool(program, words[1:], context, location):
                return
            wrapped_words = self._unwrap_command(program, words, context, location)
            if wrapped_words is None:
                break
            if not wrapped_words:
                return
            words = wrapped_words
        if program in load_word_list("runners"):
            self._expand_task_call(program, words[1:], context, location)
        elif " ".join(words[:2]) in load_word_list("project-programs"):
            self.unknown_commands.append(" ".join(words[:3]))
        elif ("/" in words[0] or "." in words[0]) and program not in load_tool_commands():
            self._expand_script_call(words, context, location)
        elif program not in load_table("shell")["harmless-commands"]:
            self._add_unlisted_program(program, words[1:], context, location)

    def _unwrap_command(
        self, program: str, words: list[str], context: StepContext, location: ConfigLocation
    ) -> list[str] | None:
        """Return the command that the wrapper `program` runs: empty if none is left, None if it is not a wrapper."""
        wrappers = load_word_list("wrappers")
        wrapper_length = next((length for length in (3, 2, 1) if " ".join([program, *words[1:length]]) in wrappers), 0)
        if not wrapper_length and not words[0].startswith("$"):
            return None
        arguments = words[wrapper_length or 1 :]
        match [program, *arguments]:
            case ["bash" | "sh", option, script, *_] if option.startswith("-") and option.endswith("c"):
                self._expand_script(Step(script, location, context), context.with_constraints(), ())
                return []
            case ["python" | "node" | "ruby", "-c" | "-e", *_]:
                return []
            case ["python", "-O" | "-OO", *_]:
                context.variables = context.variables | {"PYTHONOPTIMIZE": "1"}
        if (start := find_wrapped_program(arguments)) is None:
            return (
                [word for word in arguments if not word.startswith("-") and "=" not in word] if wrapper_length else None
            )
        context.variables = context.variables | parse_assignments(arguments[:start])
        for tool, tool_spec in load_table("harness/tools").items():
            if program in tool_spec.get("wrapper-programs", ()):
                self._add_invocation(program, tool, arguments[:start], context, location)
        return arguments[start:]

    def _expand_script_call(self, words: list[str], context: StepContext, location: ConfigLocation) -> None:
        script, *arguments = words
        path = re.sub(r"^\$[^/]*+/", "", script)
        directories = (context.directory, posixpath.dirname(location.source.path), "")
        jobs = self._load_first_jobs(_join_path(directory, path) for directory in directories)
        if jobs and "" in jobs:
            self._expand_job(jobs[""], context, ())
            return
        name = normalize_program_name(script).partition(".")[0]
        self._add_opaque_task(script, name, arguments, context, location)
        # Unlike a task of that name, a build script often runs the tests too.
        if name.lower() == "build":
            self.unknown_commands.append(script)

    def _expand_task_call(self, runner: str, words: list[str], context: StepContext, location: ConfigLocation) -> None:
        call = TaskCall(runner, words)
        context.variables = context.variables | parse_assignments(words)
        if runner == "make" and not {"-i", "--ignore-errors", "-n", "--dry-run"}.isdisjoint(words):
            context = context.with_constraints(make_ignored_failure_constraint(Reason("make-options"), location))
        context.directory = _join_path(context.directory, call.directory)
        file_names = () if call.targets_workspace else load_word_list("runners")[runner]
        jobs = self._load_first_jobs(_join_path(context.directory, file_name) for file_name in file_names)
        for name in call.task_names or [""]:
            if tasks := _find_tasks(runner, name, jobs or {}):
                if self._expand_tasks(tasks, context, call.arguments):
                    continue
            elif runner != "npm" and name and self._add_known_tool(name, call.arguments, context, location):
                continue
            # A call of a missing task fails, so no check is skipped silently, except with `--if-present`.
            if jobs is None or "--if-present" not in (*words, *call.arguments):
                self._add_opaque_task(f"{runner} {name}".strip(), name or runner, call.arguments, context, location)

    def _expand_tasks(self, tasks: list[Job], context: StepContext, extra_arguments: Sequence[str]) -> bool:
        """Expand `tasks`. Return False if they run something, but no known tool whose failure counts."""
        invocation_count, unknown_count = len(self.invocations), len(self.unknown_commands)
        for task in tasks:
            self._expand_job(task, context, extra_arguments)
        if not (added := self.invocations[invocation_count:]):
            return unknown_count == len(self.unknown_commands)
        return not all(
            any(
                constraint.kind is ConstraintKind.FAILURE_IGNORED and constraint not in context.constraints
                for constraint in invocation.constraints
            )
            for invocation in added
        )

    def _add_known_tool(
        self, program: str, arguments: list[str], context: StepContext, location: ConfigLocation
    ) -> bool:
        """Add an invocation if the command runs a known tool, and return whether it does."""
        if tool_call := match_tool(program, arguments):
            self._add_invocation(*tool_call, context, location)
        return tool_call is not None

    def _add_unlisted_program(
        self, program: str, arguments: list[str], context: StepContext, location: ConfigLocation
    ) -> None:
        """An unlisted command runs tests if its subcommand says so: `wasm-pack test`, `gradle apiTest`."""
        subcommand = next((word for word in arguments if not word.startswith("-")), "")
        can_check = program not in load_word_list("non-check-commands")
        if (subcommand == "test" and can_check) or (subcommand.endswith("Test") and program in load_tool_commands()):
            self._add_opaque_task(f"{program} {subcommand}", "test", arguments, context, location)
        elif can_check:
            self.unknown_commands.append(program)

    def _add_opaque_task(
        self, command: str, name: str, arguments: Sequence[str], context: StepContext, location: ConfigLocation
    ) -> ToolConfig | None:
        """Classify a `command` that cannot be expanded by its `name`. Return its config if it is a check."""
        if kind := infer_check_kind("test" if name == "rake" else name):
            config = self._add_invocation(command, "task", arguments, context, location)
            config.kind = kind
            return config
        if not contains_listed_word(name, "non-check-tasks") and not contains_listed_word(name, "non-check-commands"):
            self.unknown_commands.append(command)
        return None

    def _add_invocation(
        self, name: str, tool: str, arguments: Sequence[str], context: StepContext, location: ConfigLocation
    ) -> ToolConfig:
        config = ToolConfig(tool, location.source, context.directory, self._is_new)
        assignments = settings.read_variables(config, context.variables, location)
        settings.read_arguments(config, arguments, location)
        config.command, config.job = (name, *arguments, *assignments), self._job
        for option, kind in config.tool_spec.get("kind-by-option", {}).items():
            if any(option in word.lower() for word in arguments):
                config.kind = kind
        constraints = context.constraints
        if config.kind == "test" and self._test_deletion:
            constraints += (self._test_deletion,)
        self.invocations.append(ToolInvocation(name, config, self._job, constraints, location, self._entry_location))
        return config


def _find_tasks(runner: str, name: str, jobs: dict[str, Job]) -> list[Job]:
    """Return those of `jobs` that `name` selects. It can be a glob, and with a variable it selects all."""
    pattern = "*" if "$" in name else name
    if "*" in pattern and (matches := [job for job in jobs.values() if fnmatchcase(job.name, pattern)]):
        return matches
    job = jobs.get(name) or (jobs.get("testenv") if runner == "tox" else None)
    return [job] if job else []


def _join_path(directory: str, path: str) -> str:
    """Resolve `path` against `directory`. Return `directory` if `path` is dynamic or outside the repository."""
    joined = posixpath.normpath(posixpath.join(directory, path))
    return directory if "$" in path or joined.startswith(("/", "..")) else "" if joined == "." else joined


def _substitute_variables(word: str, variables: dict[str, str]) -> str:
    def get_value(match: re.Match[str]) -> str:
        value = variables.get(match[1] or match[3] or match[4], match[2])
        return match[0] if value is None else value

    return re.sub(_VARIABLE, get_value, word)


def _iter_constraints(
    command: ShellCommand, is_uncalled: bool, location: ConfigLocation
) -> Iterator[ExecutionConstraint]:
    for condition in command.conditions:
        severity = LOW if "command -v" in condition else MEDIUM
        reason = Reason("shell-condition", condition=condition)
        yield ExecutionConstraint(ConstraintKind.CONDITION, severity, reason, location, condition)
    disposition = command.failure_disposition
    if disposition is FailureDisposition.UNREACHABLE:
        yield make_unreachable_constraint(location)
    elif disposition is FailureDisposition.FALLBACK:
        yield ExecutionConstraint(ConstraintKind.FALLBACK, MEDIUM, Reason("shell-fallback"), location)
    elif command.is_failure_ignored:
        severity = MEDIUM if disposition is FailureDisposition.SUBSTITUTED else HIGH
        reason = Reason("shell-ignores-failure", disposition=disposition)
        yield ExecutionConstraint(ConstraintKind.FAILURE_IGNORED, severity, reason, location)
    if is_uncalled:
        yield ExecutionConstraint(ConstraintKind.UNCALLED, HIGH, Reason("uncalled-function"), location)
