"""The model of every harness file: jobs whose steps invoke tools, and the settings of those tools."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from gmlint.data import load_table
from gmlint.findings import HIGH, SEVERITIES
from gmlint.parsing.config_formats import UNKNOWN_PREFIX, get_first_line

if TYPE_CHECKING:
    from gmlint.analysis.ci.reasons import Reason
    from gmlint.analysis.ci.semantics import SettingSemantics
    from gmlint.vcs.source import SourceFile

IGNORED_FAILURE = "ignored-failure"
NARROWED_RUN = "narrowed-run"
LOWERED_THRESHOLD = "lowered-threshold"


def get_min_severity(*severities: str) -> str:
    return max(severities, key=SEVERITIES.index)


class ConfigLocation:
    """A line of `source`. If the format has no line numbers, it is the first line that contains one of `hints`."""

    __slots__ = ("hints", "line", "source")

    def __init__(self, source: SourceFile, *hints: str, line: int = 0) -> None:
        self.source = source
        self.hints = hints
        self.line = line or get_first_line(*hints)


class ConstraintKind(Enum):
    """The ways in which a step may not fail the run (the first four), or may not run."""

    FAILURE_IGNORED = auto()
    FAILURE_MAY_BE_IGNORED = auto()
    FALLBACK = auto()
    RETRY = auto()

    UNREACHABLE = auto()
    UNCALLED = auto()
    CONDITION = auto()
    ON_DEMAND = auto()
    ON_FAILURE = auto()
    POST_MERGE = auto()
    EVENT_TYPES = auto()
    TARGET_BRANCHES = auto()
    IGNORED_BRANCH = auto()
    INCLUDED_PATHS = auto()
    NON_CODE_PATHS = auto()
    IGNORED_PATH = auto()
    TEST_FILE_DELETED = auto()


_FAILURE_KINDS = (
    ConstraintKind.FAILURE_IGNORED,
    ConstraintKind.FAILURE_MAY_BE_IGNORED,
    ConstraintKind.FALLBACK,
    ConstraintKind.RETRY,
)


class ExecutionConstraint:
    """A cause for a step not to run, or for its failure not to count.

    Two constraints are equivalent if they have the same `kind` and `operand`, such as a condition or a path.
    """

    __slots__ = ("key", "kind", "location", "reason", "rule", "severity")

    def __init__(
        self, kind: ConstraintKind, severity: str, reason: Reason, location: ConfigLocation, operand: str = ""
    ) -> None:
        self.kind = kind
        self.key = (kind, operand)
        self.rule = IGNORED_FAILURE if kind in _FAILURE_KINDS else NARROWED_RUN
        self.severity = severity
        self.reason = reason
        self.location = location


class StepContext:
    """What a step inherits from its enclosing blocks and its callers."""

    __slots__ = ("constraints", "directory", "errexit", "matrix_values", "pipefail", "variables")

    def __init__(self, directory: str = "", errexit: bool = True, pipefail: bool = False) -> None:
        self.directory = directory
        self.errexit = errexit
        self.pipefail = pipefail
        self.constraints: tuple[ExecutionConstraint, ...] = ()
        self.variables: dict[str, str] = {}
        #: The values of each axis of the enclosing matrix.
        self.matrix_values: dict[str, list[str]] = {}

    def with_constraints(self, *constraints: ExecutionConstraint | None) -> StepContext:
        """Return a shallow copy that also has those of `constraints` that are not None."""
        copy = StepContext(self.directory, self.errexit, self.pipefail)
        copy.constraints = (*self.constraints, *filter(None, constraints))
        copy.variables, copy.matrix_values = self.variables, self.matrix_values
        return copy


class Step:
    """Shell source `text`. With `is_include`, `text` is an action or the path of a file whose jobs run."""

    __slots__ = ("context", "is_include", "location", "text")

    def __init__(self, text: str, location: ConfigLocation, context: StepContext, is_include: bool = False) -> None:
        self.text = text
        self.location = location
        self.context = context
        self.is_include = is_include

    @property
    def key(self) -> tuple[object, ...]:
        context = self.context
        constraint_keys = [constraint.key for constraint in context.constraints]
        return self.text, context.directory, context.errexit, context.pipefail, context.variables, constraint_keys


class Job:
    """A CI job or hook, which an event starts (`is_automatic`), or a script or target, which is called by name."""

    def __init__(self, name: str, location: ConfigLocation, is_automatic: bool) -> None:
        self.name = name
        self.location = location
        self.is_automatic = is_automatic
        self.steps: list[Step] = []
        #: The values of each axis of its matrix.
        self.matrix_values: dict[str, list[str]] = {}
        #: The names of the jobs that must pass before it starts.
        self.needs: list[str] = []

    @property
    def path(self) -> str:
        return self.location.source.path

    @property
    def is_whole_file(self) -> bool:
        """Whether `name` is a placeholder, because the file does not name its only or default job."""
        return self.name in ("", "pipeline", "runs")


class Setting:
    """The values of one option or config key. `label` is its name as written, and is empty for positional arguments."""

    __slots__ = ("label", "location", "semantics", "values")

    def __init__(self, semantics: SettingSemantics, label: str, values: list[str], location: ConfigLocation) -> None:
        self.semantics = semantics
        self.label = label
        self.values = values
        self.location = location

    @property
    def static_values(self) -> list[str]:
        """The values that are known without executing the file."""
        return [value for value in self.values if not value.startswith(UNKNOWN_PREFIX)]

    @property
    def boolean_value(self) -> bool | None:
        """Its value as a switch, or None if that is computed at run time."""
        value = self.values[-1].lower() if self.values else "true"
        return None if "$" in value else value not in ("false", "0", "no", "off", "none")


class ToolConfig:
    """The settings of one tool, from one file or one command line."""

    def __init__(self, tool: str, source: SourceFile, directory: str, is_new: bool) -> None:
        self.tool = tool
        self.tool_spec: dict[str, Any] = load_table("harness/tools")[tool]
        self.kind: str = self.tool_spec["kind"]
        self.source = source
        self.directory = directory
        self.is_new = is_new
        #: By scope (empty for the whole project) and name.
        self.settings: dict[tuple[str, str], Setting] = {}
        self.scopes = {""}
        self.extends: list[str] = []
        #: The command line and its job. Both are empty for a config file.
        self.command: tuple[str, ...] = ()
        self.job: Job | None = None

    def get_global_setting(self, name: str) -> Setting | None:
        return self.settings.get(("", name))

    def extract_scope(self, scope: str) -> ToolConfig:
        """Return the settings of the task or project `scope` as a separate run."""
        config = ToolConfig(self.tool, self.source, self.directory, self.is_new)
        config.settings = {("", name): setting for (owner, name), setting in self.settings.items() if owner == scope}
        config.command = (scope,)
        return config

    @property
    def is_dry_run(self) -> bool:
        """Whether the tool only lists or builds, as with `--version` or `-DskipTests`."""
        return any(setting.semantics.is_dry_run and setting.boolean_value for setting in self.settings.values())

    @property
    def min_threshold(self) -> Setting | None:
        """Its first minimum for coverage, if any."""
        return next((setting for setting in self.settings.values() if setting.semantics.is_min_threshold), None)


class ToolInvocation:
    """One run of a checking tool at `location`, which `job` reaches through its command at `entry_location`."""

    __slots__ = ("config", "constraints", "entry_location", "job", "location", "name")

    def __init__(
        self,
        name: str,
        config: ToolConfig,
        job: Job,
        constraints: tuple[ExecutionConstraint, ...],
        location: ConfigLocation,
        entry_location: ConfigLocation,
    ) -> None:
        self.name = name
        self.config = config
        self.job = job
        self.constraints = constraints
        self.location = location
        self.entry_location = entry_location

    @property
    def constraint_keys(self) -> frozenset[tuple[ConstraintKind, str]]:
        return frozenset(constraint.key for constraint in self.constraints)

    @property
    def key(self) -> tuple[object, ...]:
        return self.config.command, self.config.directory, self.constraint_keys

    @property
    def is_direct(self) -> bool:
        """Whether `job` contains the command itself, and does not reach it through a script or task."""
        return self.location is self.entry_location

    @property
    def is_effective(self) -> bool:
        """Whether it runs on an ordinary change, and can fail."""
        return not self.config.is_dry_run and all(constraint.severity != HIGH for constraint in self.constraints)


class ConfigRegression:
    """A change that makes the harness check less. A location is None if nothing on that side shows the change."""

    __slots__ = ("new_location", "old_location", "other_runs_searched", "reason", "rule", "semantics", "severity")

    def __init__(
        self,
        rule: str,
        severity: str,
        reason: Reason,
        new_location: ConfigLocation | None,
        old_location: ConfigLocation | None,
    ) -> None:
        self.rule = rule
        self.severity = severity
        self.reason = reason
        self.new_location = new_location
        self.old_location = old_location
        #: The semantics of the loosened setting, if the regression is about one.
        self.semantics: SettingSemantics | None = None
        #: Whether the other runs have already been searched for each file that it excludes.
        self.other_runs_searched = False

    @property
    def affects_selection(self) -> bool:
        """Whether it changes which checks are selected, so that another run could compensate."""
        return self.semantics is not None and self.semantics.affects_selection

    @property
    def affects_coverage(self) -> bool:
        return self.semantics is not None and self.semantics.affects_coverage

    def limit_severity(self, *max_severities: str) -> None:
        self.severity = get_min_severity(self.severity, *max_severities)
