"""`gmlint audit`: checks each commit of a range separately."""

from __future__ import annotations

from functools import partial

from gmlint.audit import audit_range
from gmlint.audit.formats import FORMATS
from gmlint.audit.redaction import redact_audit
from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.cli.output import EXIT_STATUSES, write_output
from gmlint.config.loader import load_policy
from gmlint.errors import GmlintError
from gmlint.progress import ProgressBar


def run_command(options: Options) -> int:
    if options.format not in FORMATS:
        cause = f"an audit has no `{options.format}` format, which describes one version of each file"
        raise GmlintError(cause, f"Use one of: {', '.join(FORMATS)}.")
    policy_loader = partial(
        load_policy,
        config=options.config,
        select=options.select,
        ignore=options.ignore,
        fail_on=options.fail_on,
        deep=options.deep,
    )
    with ProgressBar() as progress:
        result = audit_range(options.arguments[0], options.project, policy_loader, progress.show)
    redact_audit(result)
    write_output(FORMATS[options.format](result), options)
    if result.verdict == "incomplete":
        first = result.filter_by_verdict("incomplete")[0]
        cause = f"could not check commit {first.commit[:10]}: {first.incomplete_reasons[0]}"
        console.print_error(GmlintError(cause, "The digest lists every such commit. Fix the cause, or start after it."))
    return EXIT_STATUSES[result.verdict]
