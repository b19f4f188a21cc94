"""The input and the result of the comparators for settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.ci.semantics import Comparator

if TYPE_CHECKING:
    from gmlint.analysis.ci.config_index import HarnessIndex
    from gmlint.analysis.ci.model import Setting, ToolConfig
    from gmlint.analysis.ci.reasons import Reason


class Loosening(NamedTuple):
    """A comparator's result for a setting that now checks less."""

    severity: str
    #: The files, tests or rules that are no longer checked. None for a switch or a number.
    excluded: Reason | None = None
    #: The new value that causes it, for locating the finding.
    value: str = ""
    #: The number of lint rules in `excluded`.
    rule_count: int = 0


class SettingPair:
    """The setting `name` in `scope` of the configs `old` and `new`. It may be missing from either.

    `old_setting` and `new_setting` are the effective settings, which may be global or inherited.
    """

    def __init__(self, index: HarnessIndex, old: ToolConfig, new: ToolConfig, scope: str, name: str) -> None:
        self.index, self.old, self.new, self.scope, self.name = index, old, new, scope, name
        self.explicit_old_setting = old.settings.get((scope, name))
        self.explicit_new_setting = new.settings.get((scope, name))
        self.old_setting = (
            self.explicit_old_setting or old.get_global_setting(name) or index.find_inherited_setting(old, name)
        )
        setting = self.explicit_new_setting or self.old_setting
        assert setting
        self.label = setting.label
        self.semantics = setting.semantics
        self.other_runs_searched = False
        self.new_setting = self.explicit_new_setting or new.get_global_setting(name)
        if not self.new_setting and self.semantics.comparator not in (Comparator.PATHS, Comparator.NAMES):
            self.new_setting = index.find_inherited_setting(new, name)

    @property
    def added_bases(self) -> list[str]:
        return [base for base in self.new.extends if base not in self.old.extends]

    @property
    def may_have_moved(self) -> bool:
        """Whether `new` gains a source of settings that cannot be read: a preset, or a variable."""
        old_variables, new_variables = (
            {word for word in config.command if "$" in word} for config in (self.old, self.new)
        )
        return len(new_variables) > len(old_variables) or any(
            not self.index.can_resolve_base(self.new, base) for base in self.added_bases
        )

    def fill_from_unchanged_configs(self) -> bool:
        """Look up a missing setting in the other config files, and return whether one was found."""
        previous = self.old_setting, self.new_setting
        is_threshold = self.semantics.is_min_threshold
        self.old_setting = self.old_setting or self.index.find_configured_setting(self.old, self.name, is_threshold)
        self.new_setting = self.new_setting or self.index.find_configured_setting(self.new, self.name, is_threshold)
        return (self.old_setting, self.new_setting) != previous


def get_static_values(setting: Setting | None) -> list[str]:
    return setting.static_values if setting else []
