"""Parses Jenkins pipelines: their `sh` steps, and the enclosing blocks that skip a step or ignore its failure."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.jobs import conditions
from gmlint.analysis.ci.model import ConfigLocation, Job, Step, StepContext
from gmlint.limits import MAX_DOCUMENT_DEPTH
from gmlint.parsing.config_formats import make_depth_error, make_located_string

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.vcs.source import SourceFile

_TOKEN = r"""(?x)
    //.*
  | \bsh\b [^'"\n]{0,80} (?P<quote>'''|"{3}|'|") (?P<script>(?s:.*?)) (?P=quote) (?:.*returnStatus)?
  | (?P<allow_failure>catchError|warnError)
  | (?P<false_condition>when \s*+\{\s*+ expression \s*+\{\s*+ (?:return\s)?false \s*+\}\s*+\})
  | (?P<log_only_catch>\}\s*+ catch \s*+\([^()]*+\) \s*+\{ (?:\s*+(?:echo|println).*+)*+ \s*+\})
  | [{}]
"""


def parse_jenkins_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    job = Job("pipeline", ConfigLocation(source, line=1), is_automatic=True)
    # The context of each open block, and the index of its first step.
    stack = [(StepContext(), 0)]
    next_block_constraint, line, offset = None, 1, 0
    for token in re.finditer(_TOKEN, source.text):
        line, offset = line + source.text.count("\n", offset, token.start()), token.start()
        location = ConfigLocation(source, line=line)
        context, first_step_index = stack[-1]
        if token["allow_failure"] and "buildResult: 'FAILURE'" not in source.lines[line - 1]:
            next_block_constraint = conditions.parse_allow_failure(make_located_string(token[0], line), "true", source)
        elif token["false_condition"]:
            stack[-1] = context.with_constraints(conditions.make_unreachable_constraint(location)), first_step_index
        elif token["quote"]:
            if "returnStatus" in token[0] and source.lines[line - 1].lstrip().startswith("sh"):
                # The step returns its status instead of failing, and the statement discards it.
                key = make_located_string("returnStatus", line)
                context = context.with_constraints(conditions.parse_allow_failure(key, "true", source))
            job.steps.append(Step(token["script"], location, context))
        elif token[0] == "{":
            stack.append((context.with_constraints(next_block_constraint), len(job.steps)))
            next_block_constraint = None
            if len(stack) > MAX_DOCUMENT_DEPTH.maximum:
                raise make_depth_error()
        elif token[0].startswith("}") and len(stack) > 1:
            stack.pop()
            for step in job.steps[first_step_index:] if token["log_only_catch"] else ():
                step.context = step.context.with_constraints(conditions.make_caught_failure_constraint(location))
    yield job
