"""Finds measurable claims in added prose that have no evidence nearby."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from gmlint.analysis import added_text
from gmlint.analysis.regex_prefilter import PrefilteredRegex
from gmlint.analysis.word_lists import contains_any
from gmlint.findings import Span

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.parsing.text_blocks import TextBlock

_CLAIM_PATTERN = r"""
    (?: \b\d[\d.,]{0,9}\s?(?:x|\u00d7|%|times|percent) | \btwice\sas | orders?\sof\smagnitude )\**\s
        (?: faster | fast\b | quicker | smaller | speed-?up | more\s(?:efficient|accurate|throughput|performant)
          | (?:less|lower|fewer|higher|better)\s
                (?:memory|ram|cpu|time|latency|throughput|allocations|performance|bugs|errors)
          | (?:test\s|code\s|branch\s)?coverage | accura | precision | uptime | reduction | reliab
          | (?:performance\s|speed\s)?(?:improvement|boost|gain) )
  | \b(?:reduc|cut|improv|boost|speed|sped|lower|increas|drop|bring|brought|halv|shr[aiu]nk)\w{0,4}\s
        (?:[\w-]{1,20}\s){0,3}?(?:time|latency|memory|usage|size|performance|throughput|speed|costs?|builds?|up)\w?\s
        (?:down\s)?(?: by\s(?:up\sto\s|over\s|about\s)?\d[\d.]{0,6}\s?(?:%|x\b)
                   | from\s\d[\d.,]{0,9}\s?\w{1,8}\sto\s\d )
  | \b(?:latency|time|usage|throughput)\s(?:dropped|fell|went|improved|is\sdown)\s(?:from|by)\s\d
  | \b(?:handles?|process(?:es)?|serves?|sustains?|achieves?|delivers?|scales\sto|reaches|parses)\s
        (?:over\s|up\sto\s|more\sthan\s)?(?:\d[\d.,]{0,12}\s?(?:[km]\+?|million|\+)?|millions\sof)\s
        (?:[a-z]{1,16}(?:\s(?:per|a)\ssecond|/s)|concurrent|simultaneous|[gm]b/s|rps|qps)
  | \bsub-millisecond | \bthe\sfastest\s(?!way)(?:[\w-]{1,20}\s){1,3}?(?:available|in\s|on\s|for\s|ever)
  | \b(?:fully|thoroughly|extensively|100%)\stested | \ball\s(?:\d+\s)?tests\s(?:now\s)?pass(?:ed|ing)?(?=[.!,]|$)
  | \bzero\s(?:bugs|false\spositives) | \bbug-free | \b(?:coverage|accuracy)\s(?:is|of)\s(?:now\s)?\d{2,3}(?:\.\d)?%
"""
# Every claim contains one of these.
_CLAIM_LITERALS = (*"0123456789", "twice", "magnitude", "milli", "fastest", "tested", "pass", "zero", "bug-free")
# Words that make a sentence a condition, a requirement or a goal.
_HYPOTHETICAL_PATTERN = (
    r"(?i)\b(?:if|unless|until|must|should|requires?|ensure|sure|aim|goal|target|limit|once|not)\b|\[[ x]\]"
)
_EVIDENCE_PATTERN = (
    r"(?i)https?://|\]\(|\]\[|\[\^|>`_|:(?:ref|doc|pr|issue):|#\d|```|::$|code-block|\bmeasured (?:with|on|by|using|in)"
    r"|according to|\bsource:|`[^`\n]{0,80}(?:bench|perf|pytest|test|cov)[^`\n]{0,80}`|\bbench\w*/"
)
# The maximum number of lines between a claim and its evidence, within one section.
_MAX_EVIDENCE_DISTANCE = 12


def iter_unsupported_claims(context: LintContext, version: FileVersion) -> Iterator[tuple[Span, str]]:
    """Yield the span and the sentence of the first unsupported claim in each paragraph of the document `version`."""
    previous_block, find_claims = None, compile_claim_pattern().iter_matches
    for block, match in added_text.find_added_matches(context, version, find_claims, _has_claim_literal):
        span, sentence = block.get_span(*match.span()), added_text.quote_sentence(block, *match.span())
        if (
            block is previous_block
            or added_text.is_quoted(block, match.start())
            or re.search(_HYPOTHETICAL_PATTERN, sentence)
        ):
            continue
        if not any(
            re.search(_EVIDENCE_PATTERN, line[:1000]) for line in _iter_nearby_lines(version.source.lines, span.line)
        ):
            previous_block = block
            yield span, sentence


@cache
def compile_claim_pattern() -> PrefilteredRegex:
    return PrefilteredRegex(_CLAIM_PATTERN, re.IGNORECASE | re.VERBOSE)


def _has_claim_literal(block: TextBlock) -> bool:
    return contains_any(block.lowercase_text, _CLAIM_LITERALS)


def _iter_nearby_lines(lines: list[str], line_number: int) -> Iterator[str]:
    """Yield the lines from `line_number` downwards and then upwards, stopping at a heading in each direction."""
    below = lines[line_number - 1 : line_number + _MAX_EVIDENCE_DISTANCE]
    above = lines[max(0, line_number - 1 - _MAX_EVIDENCE_DISTANCE) : line_number - 1]
    for nearby_lines in (below, reversed(above)):
        for line in nearby_lines:
            if line.startswith(("# ", "## ", "====", "----")):
                break
            # A badge is a link, but not evidence.
            if "![" not in line:
                yield line
