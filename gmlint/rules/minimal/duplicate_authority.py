"""`minimal/duplicate-authority`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.quoting import get_first_line_span, quote_source
from gmlint.analysis.symbols.constant_lists import find_added_constant_lists, find_duplicate_list
from gmlint.analysis.symbols.search import build_symbol_index
from gmlint.ir.expressions import get_last_name
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class DuplicateAuthorityRule(Rule):
    """Reports a second copy of a list of constants."""

    def check_change(self) -> Iterator[Finding]:
        index = self.context.get_analysis(build_symbol_index)
        added_lists = self.context.get_analysis(find_added_constant_lists)
        added_locations = {new.location for new in added_lists}
        for new in added_lists:
            if not (duplicate := find_duplicate_list(index, new, added_locations)):
                continue
            module, statement = duplicate
            # The fingerprint stores this format.
            values = ", ".join(sorted(map(str, new.values)))
            name = f"`{get_last_name(statement.target)}`" if get_last_name(statement.target) else "the list"
            location = f"{module.path}:{module.source.get_line_number(statement.start)}"
            quote = quote_source(new.file_version, new.statement.start, new.statement.end)
            message = f"The list in {quote} repeats {name} at {location}, so the two can diverge"
            span = get_first_line_span(new.file_version, new.statement.start)
            yield self.create_finding(span, message, fingerprint_key=values)
