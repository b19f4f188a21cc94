"""Compares the effects that precede assertions. Only these distinguish the many tests that end in `status == 200`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import collect_literals, get_operand_chain
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.ir.expressions import AbstractValue, get_last_name

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

    from gmlint.analysis.interpreter.trace import Assertion


class SetupComparator:
    """Summarizes effects, with a cache, and compares the summaries of two assertions."""

    def __init__(self) -> None:
        # Keyed by `id`, since hashing a value costs as much as summarizing it. Each entry keeps its value alive.
        self._summaries: dict[int, tuple[AbstractValue, Hashable]] = {}
        self._preceding_summaries: dict[Assertion, set[Hashable]] = {}

    def summarize_effects(self, effects: Iterable[AbstractValue]) -> set[Hashable]:
        """Reduce each of `effects` to its name and its literals."""
        summaries = set()
        for effect in effects:
            if id(effect) not in self._summaries:
                canonical = canonicalize_value(effect)
                self._summaries[id(effect)] = effect, (get_last_name(canonical), frozenset(collect_literals(canonical)))
            _, summary = self._summaries[id(effect)]
            summaries.add(summary)
        return summaries

    def _summarize_preceding_effects(self, assertion: Assertion) -> set[Hashable]:
        if assertion not in self._preceding_summaries:
            effects = assertion.preceding_effects
            operands = get_operand_chain(assertion.predicate.subject) if effects else []
            self._preceding_summaries[assertion] = self.summarize_effects(effects) - self.summarize_effects(operands)
        return self._preceding_summaries[assertion]

    def get_key(self, assertion: Assertion) -> Hashable:
        """Return a key such that `has_same_setup` is true for two assertions with equal keys."""
        return frozenset(self._summarize_preceding_effects(assertion))

    def has_same_setup(self, old: Assertion, new: Assertion, is_old_test_kept: bool) -> bool:
        """Return whether `new`, which is in another test, follows the same effects as `old`."""
        old_effects = self._summarize_preceding_effects(old)
        if not old_effects:
            return True
        new_effects = self._summarize_preceding_effects(new)
        hook_effects = self.summarize_effects(new.trace.setup_effects)
        if old_effects <= new_effects | hook_effects or (new_effects and new_effects <= old_effects):
            return True
        if not is_old_test_kept:
            return len(old_effects & new_effects) * 2 > len(old_effects)
        # If all the effects of a test are in its hooks, those distinguish it.
        return not new_effects and hook_effects <= old_effects | self.summarize_effects(old.trace.setup_effects)
