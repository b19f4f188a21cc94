"""The declarations of every command and option, which the parser and the help text share."""

from __future__ import annotations

from gmlint.findings import SEVERITIES
from gmlint.report import FORMATS


class Option:
    """A command-line option. An empty `metavar` makes it a boolean flag.

    With `is_list`, it takes comma-separated values and may be repeated.
    """

    def __init__(
        self, attribute: str, metavar: str, help: str, *, choices: tuple[str, ...] = (), is_list: bool = False
    ) -> None:
        self.attribute = attribute
        self.metavar = metavar
        self.help = help
        self.choices = choices
        self.is_list = is_list


class Command:
    """A subcommand, implemented by `module` in this package.

    `arguments` is the usage of the positional arguments: "" allows none, and without "..." at most one is allowed.
    """

    def __init__(
        self,
        module: str,
        arguments: str,
        options: str,
        summary: str,
        *,
        preset: tuple[str, ...] = (),
        is_long_running: bool = False,
    ) -> None:
        self.module = module
        self.arguments = arguments
        self.options = options.split()
        self.summary = summary
        #: The default families for `--select`.
        self.preset = preset
        #: Whether it runs long enough to need the garbage collector.
        self.is_long_running = is_long_running


class Options:
    """The parsed command line. Each option sets the attribute that `OPTIONS` names, whose default is given here."""

    #: The command's name, such as "check" or "hooks wire".
    name = ""
    command: Command
    #: The positional arguments before `--`, and those after it.
    arguments: tuple[str, ...] = ()
    trailing: tuple[str, ...] = ()

    base: str | None = None
    staged = False
    diff: str | None = None
    everything = False
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: str | None = None
    deep = False
    config: str | None = None
    project: str | None = None
    format = "text"
    output: str | None = None
    scan = False
    reason: str | None = None
    prune = False
    host: str | None = None
    event: str | None = None
    timeout: str | None = None
    stdio = False
    help = False
    version = False


OPTIONS = {
    "--base": Option("base", "REF", "Compare the work tree with its merge base with REF, or apply --diff to REF."),
    "--staged": Option("staged", "", "Compare the index with HEAD."),
    "--diff": Option("diff", "FILE", "Check a unified diff. `-` reads standard input."),
    "--all": Option("everything", "", "Treat every file as new."),
    "--select": Option("select", "RULES", "Run only these rules or families, separated by commas.", is_list=True),
    "--ignore": Option("ignore", "RULES", "Skip these rules or families.", is_list=True),
    "--fail-on": Option(
        "fail_on", "LEVEL", "The lowest severity that fails (default: high).", choices=(*SEVERITIES, "never")
    ),
    "--deep": Option("deep", "", "Add the `minimal` family, which searches the whole repository."),
    "--config": Option("config", "FILE", "Use this config as given, instead of the base revision's."),
    "--project": Option("project", "DIR", "Use the repository at DIR, and take paths in it as relative to DIR."),
    "--format": Option("format", "FORMAT", "How to write the report (default: text).", choices=FORMATS),
    "--output": Option("output", "FILE", "Write the report to FILE."),
    "--scan": Option("scan", "", "Scan the change's prose, which `claim` also does without it."),
    "--reason": Option("reason", "TEXT", "The justification. It is stored, and shown to reviewers."),
    "--prune": Option("prune", "", "Delete the waivers that no longer match anything."),
    "--host": Option("host", "NAME", "The coding agent's host program."),
    "--event": Option("event", "NAME", "The host's event, where its payload does not say."),
    "--timeout": Option("timeout", "SECONDS", "The timeout for each test run (default: 600)."),
    "--stdio": Option("stdio", "", "Has no effect. Some editors always pass it."),
    "--help": Option("help", "", "Show this help."),
    "--version": Option("version", "", "Show the version."),
}

_CHANGE_USAGE = "[RANGE] [PATH...]"
_SCOPE_FLAGS = "--base --staged --diff --all"
_POLICY_FLAGS = "--select --ignore --fail-on --deep --config"
_CHECK_FLAGS = f"{_SCOPE_FLAGS} {_POLICY_FLAGS} --format --output --project"

COMMANDS = {
    "check": Command("check", _CHANGE_USAGE, _CHECK_FLAGS, "Report what a change introduced, worst first."),
    "quality": Command("check", _CHANGE_USAGE, _CHECK_FLAGS, "Another name for `check`."),
    "integrity": Command(
        "check",
        _CHANGE_USAGE,
        _CHECK_FLAGS,
        "Check only tests, their harness and policy.",
        preset=("tests", "harness", "guard"),
    ),
    "swallow": Command("check", _CHANGE_USAGE, _CHECK_FLAGS, "Check only for discarded errors.", preset=("swallow",)),
    "egress": Command("check", _CHANGE_USAGE, _CHECK_FLAGS, "Check only for secrets.", preset=("secret",)),
    "untrusted": Command(
        "check", _CHANGE_USAGE, _CHECK_FLAGS, "Check only the text that agents obey.", preset=("untrusted",)
    ),
    "minimality": Command(
        "check", _CHANGE_USAGE, _CHECK_FLAGS, "Check only for repeated and unused code.", preset=("minimal",)
    ),
    "harden": Command(
        "check", _CHANGE_USAGE, _CHECK_FLAGS, "Check only for lost safeguards and secrets.", preset=("harden", "secret")
    ),
    "claim": Command(
        "check", _CHANGE_USAGE, f"{_CHECK_FLAGS} --scan", "Check only for hedges and bare claims.", preset=("hedge",)
    ),
    "rules": Command("rules", "[FAMILY]", "", "List the rules."),
    "explain": Command("explain", "RULE", "", "Show one rule, with examples."),
    "demo": Command("demo", "", "--format --output", "Show findings on a temporary sample repository."),
    "allow": Command(
        "allow",
        "[RANGE] [FINGERPRINT|PATH...]",
        "--reason --prune --base --staged --all --deep --config --project",
        "Waive findings of the current change.",
    ),
    "baseline": Command(
        "baseline", "", "--reason --deep --config --project", "Record whole-tree counts as ceilings that only fall."
    ),
    "audit": Command(
        "audit",
        "RANGE",
        f"{_POLICY_FLAGS} --format --output --project",
        "Check each commit of a range on its own.",
        is_long_running=True,
    ),
    "prove": Command(
        "prove",
        "[RANGE] -- TEST COMMAND...",
        "--base --staged --timeout --fail-on --config --format --output --project",
        "Report new tests that also pass without the change.",
        is_long_running=True,
    ),
    "hooks wire": Command("hooks", "", "--host --project", "Add gmlint to a coding agent's hooks."),
    "hooks unwire": Command("hooks", "", "--host --project", "Remove gmlint from a coding agent's hooks."),
    "hooks run": Command("hooks", "", "--host --event --project", "Handle a host's hook payload on standard input."),
    "pre-commit": Command("precommit", "", _CHECK_FLAGS, "Check whatever the pre-commit framework is running for."),
    "lsp": Command("lsp", "", "--stdio", "Run the language server on standard input and output.", is_long_running=True),
    "doctor": Command("doctor", "", "--config --project", "Check git, the base, the config and the installed hooks."),
    "digest": Command("digest", "", "--project", "Summarise what observe mode would have blocked."),
}

#: The command for `--help` and `--version`. It accepts the options of every other command.
HELP_COMMAND = Command("help", "", " ".join(OPTIONS), "")
