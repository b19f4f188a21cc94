"""Reads a tool's settings from its command line, environment or config file, by the names in `tools.toml`."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from gmlint.analysis.ci.model import ConfigLocation, Setting, ToolConfig
from gmlint.analysis.ci.semantics import Comparator, get_semantics
from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.data import load_table
from gmlint.limits import MAX_CONFIG_SCOPES
from gmlint.parsing.config_formats import (
    UNKNOWN_PREFIX,
    LocatedString,
    as_list,
    as_mapping,
    get_first_line,
    get_nested,
    iter_scalars,
    make_located_string,
)

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.ci.semantics import SettingSemantics
    from gmlint.vcs.source import SourceFile

_BOOLEANS = ("true", "false", "0", "1")
# The elements that Maven nests between a plugin and its settings.
_TRANSPARENT_KEYS = ("configuration", "executions", "execution")


class _SettingSpec(NamedTuple):
    #: The normalized first spelling.
    name: str
    semantics: SettingSemantics


def _normalize_name(name: str) -> str:
    return name if len(name) == 2 and name[0] == "-" else name.lower().replace("-", "").replace("_", "")


@cache
def _load_setting_specs(tool: str) -> dict[str, _SettingSpec]:
    """Return the settings of `tool` by each of their normalized spellings."""
    tool_spec, semantics_names = load_table("harness/tools")[tool], load_table("harness/setting_semantics")
    specs = {}
    for base_tool in reversed(tool_spec.get("base-tools", ())):
        specs.update(_load_setting_specs(base_tool))
    for key, entries in tool_spec.items():
        for entry in entries if key in semantics_names else ():
            spellings = ["--" * name.startswith("--") + _normalize_name(name) for name in entry.split("|")]
            specs.update(dict.fromkeys(spellings, _SettingSpec(spellings[0], get_semantics(key))))
    return specs


def _store_setting(
    config: ToolConfig, scope: str, spec: _SettingSpec, label: str, values: list[str], location: ConfigLocation
) -> None:
    name, semantics = spec
    if semantics.name == "arguments":
        _read_argument_list(config, values, label, location.source)
    elif semantics.name == "extends":
        config.extends += values
    elif semantics.comparator is not Comparator.NONE:
        if semantics.comparator is Comparator.PATHS and not config.tool_spec.get("uses-regexes"):
            # As a glob, `.*` matches only hidden files.
            values = [value for value in values if not re.search(r"(?:^|/)\.\*[/*]*$", value)]
        existing = config.settings.get((scope, name))
        if existing and semantics.comparator not in (Comparator.SWITCH, Comparator.LEVELS):
            existing.values += values
        else:
            config.settings[scope, name] = Setting(semantics, label, values, location)


def split_arguments(command_line: str) -> list[str]:
    """Split `command_line` into unquoted words."""
    words = re.findall(r"""(?:"[^"]*+"|'[^']*+'|\S)++""", command_line)
    return [re.sub(r""""([^"]*+)"|'([^']*+)'""", r"\1\2", word) for word in words]


def read_variables(config: ToolConfig, variables: dict[str, str], location: ConfigLocation) -> list[str]:
    """Store the settings among the environment `variables` in `config`, and return them as `NAME=value` words."""
    assignments = []
    for variable, value in variables.items():
        spec = _load_setting_specs(config.tool).get(_normalize_name(f"${variable}"))
        if variable in config.tool_spec.get("variables", ()):
            spec = _SettingSpec("", get_semantics("arguments"))
        if spec:
            _store_setting(config, "", spec, variable, [value], ConfigLocation(location.source, value, variable))
            assignments.append(f"{variable}={value}")
    return assignments


def read_arguments(config: ToolConfig, words: Sequence[str], location: ConfigLocation) -> None:
    _parse_arguments(config, [(word, location) for word in words])


def _read_argument_list(config: ToolConfig, values: list[str], label: str, source: SourceFile) -> None:
    """Parse `values` as one command line, because an option and its value can be in consecutive items."""
    arguments = []
    for index, value in enumerate(values):
        # An array item such as "not slow" is one argument. A `LocatedString` is a line, which the tool splits.
        is_verbatim = index > 0 and not isinstance(value, LocatedString) and not value.startswith(("-", '"', "'"))
        words = [value] if is_verbatim else split_arguments(value)
        arguments += [(word, ConfigLocation(source, value, label)) for word in words]
    _parse_arguments(config, arguments)


def _parse_arguments(config: ToolConfig, arguments: list[tuple[str, ConfigLocation]]) -> None:
    pending = [word for word, _ in reversed(arguments)]
    follows_unknown_option = False
    while pending:
        _, location = arguments[-len(pending)]
        word = pending.pop()
        is_unknown_option = False
        if word not in load_word_list("ignored-arguments"):
            if word.startswith(("-", "/p:")):
                is_unknown_option = not _read_option(config, word, pending, location) and "=" not in word
            else:
                _read_positional(config, word, follows_unknown_option, location)
        follows_unknown_option = is_unknown_option


def _read_option(config: ToolConfig, word: str, pending: list[str], location: ConfigLocation) -> bool:
    """Store the option `word`, and pop its value from `pending` if it is separate. Return whether it is known."""
    if not (option := _resolve_option(_load_setting_specs(config.tool), word)):
        return False
    spec, label, value = option
    is_switch = spec.semantics.comparator is Comparator.SWITCH
    if value is None and pending and (pending[-1] in _BOOLEANS if is_switch else pending[-1][:1] != "-"):
        value = pending.pop()
    if spec.name == config.tool_spec.get("coverage-option") and value != "false":
        value = value or (pending.pop() if pending and pending[-1][:1] != "-" else None)
        targets_spec = _SettingSpec(f"{spec.name} targets", get_semantics("coverage-opt-in"))
        _store_setting(config, "", targets_spec, label, [value or UNKNOWN_PREFIX], location)
    if value is not None or is_switch:
        _store_setting(config, "", spec, label, ["true" if value is None else value], location)
    return True


def _resolve_option(specs: dict[str, _SettingSpec], word: str) -> tuple[_SettingSpec, str, str | None] | None:
    """Return the setting that the option `word` names, its label, and the value attached to it."""
    label, separator, value = word.partition("=")
    for name in (label, label.removeprefix("-D").removeprefix("/p:").removeprefix("-p:")):
        if spec := specs.get(_normalize_name(name)) or specs.get(f"--{_normalize_name(name)}"):
            return spec, label, value if separator else None
    if label.startswith("--no-") and (spec := specs.get(_normalize_name(label[5:]))):
        return spec, label[5:], "false"
    if word[1:2].isupper() and (spec := specs.get(word[:2])):
        return spec, word[:2], word[2:]
    return None


def _read_positional(config: ToolConfig, word: str, follows_unknown_option: bool, location: ConfigLocation) -> None:
    if not (name := config.tool_spec.get("positional-setting")):
        return
    is_path = word.startswith(("./", "test", "spec", "src")) or word.endswith(
        tuple(config.tool_spec.get("suffixes", ()))
    )
    if excluded := re.search(r"\| *grep +-\w*v\w* +['\"]?([^\s'\")]+)", word):
        values = ["./...", f"!{excluded[1]}..."]
    # After an unknown option, `word` may be that option's value.
    elif word and (is_path or not follows_unknown_option) and not word.endswith((".xml", ".json", ".log", ".txt")):
        values = [word]
    else:
        return
    _store_setting(config, "", _load_setting_specs(config.tool)[_normalize_name(name)], "", values, location)


def iter_tool_sections(document: Any, section: str) -> Iterator[tuple[str, Any]]:
    """Yield the scope and content of each part of `document` under `section`, which is empty for the whole file."""
    if not section:
        yield "", document
        return
    for part in as_list(document):
        if (content := get_nested(part, *section.split("."))) is not None:
            yield "", content
        for title, content in as_mapping(part).items():
            if title.startswith((f"{section}:", f"{section}.")):
                yield "", content
            elif title.startswith(f"{section}-") and section == "mypy":
                yield from ((scope.strip(), content) for scope in title[len(section) + 1 :].split(","))


def read_document(config: ToolConfig, value: Any, scope: str, key_path: tuple[str, ...] = ()) -> None:
    """Store the settings at any depth of `value` in `config`. `key_path` has the normalized keys above `value`."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, str) and item.startswith("$") and not key_path:
                config.extends.append(item)
            read_document(config, item, scope, key_path)
        return
    table = as_mapping(value)
    is_optional = key_path and key_path[-1] == config.tool_spec.get("optional-key")
    if is_optional and get_nested(table, "activation", "activeByDefault") != "true":
        return
    if isinstance(plugin := table.get("artifactId"), str):
        key_path = (*key_path, _normalize_name(plugin))
    scopes = [] if scope else list(iter_scalars(table.get(config.tool_spec.get("scope-key", ""))))
    MAX_CONFIG_SCOPES.check(len(scopes), config.source.path)
    for table_scope in scopes[: MAX_CONFIG_SCOPES.maximum] or [scope]:
        config.scopes.add(table_scope)
        for key, child in table.items():
            child_path = key_path if key in _TRANSPARENT_KEYS else (*key_path, _normalize_name(key))
            if spec := _resolve_key(config, key, child, child_path):
                _read_entry(config, table_scope, spec, key, child)
            else:
                read_document(config, child, table_scope, child_path)


def _resolve_key(config: ToolConfig, key: str, value: Any, key_path: tuple[str, ...]) -> _SettingSpec | None:
    """Return the setting that `key` names, or None if `value` may be a table of further settings."""
    specs = _load_setting_specs(config.tool)
    spec = next(filter(None, (specs.get(".".join(key_path[-length:])) for length in (3, 2, 1))), None)
    if not spec and key.startswith("report") and "report*" in specs:
        spec = specs["report*"]._replace(name=key)
    if not spec:
        return None
    can_nest = spec.semantics.comparator is Comparator.SWITCH or spec.semantics.name == "opt-in-paths"
    if can_nest and any(map(as_mapping, as_list(value))):
        return None
    return spec._replace(name=".".join(key_path)) if config.tool_spec.get("qualified-names") else spec


def _read_entry(config: ToolConfig, scope: str, spec: _SettingSpec, key: str, value: Any) -> None:
    comparator = spec.semantics.comparator
    for subkeys, leaf in _iter_leaves(value, comparator):
        values = list(iter_scalars(leaf))
        if comparator is Comparator.RULES and "per-file" in key.replace("_", "-"):
            _read_per_file_rules(config, spec, key, subkeys, values)
        elif values or comparator is Comparator.SWITCH or leaf == []:
            keys = (key, *subkeys)
            label = keys[-1] if comparator is Comparator.LEVELS else " ".join(keys)
            leaf_spec = spec._replace(name=".".join([spec.name, *subkeys]))
            _store_setting(config, scope, leaf_spec, label, values, ConfigLocation(config.source, *reversed(keys)))


def _iter_leaves(
    value: Any, comparator: Comparator, subkeys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield (subkeys, leaf) pairs, because a table of numbers, rules or levels has one setting for each key."""
    can_be_table = comparator in (Comparator.NUMBER, Comparator.RULES, Comparator.LEVELS)
    if comparator is Comparator.LEVELS and isinstance(value, dict) and "level" in value:
        yield subkeys, value["level"]
    elif can_be_table and isinstance(value, dict) and "-" not in value:
        for key, child in value.items():
            yield from _iter_leaves(child, comparator, (*subkeys, key))
    else:
        yield subkeys, value


def _read_per_file_rules(
    config: ToolConfig, spec: _SettingSpec, key: str, subkeys: tuple[str, ...], values: list[str]
) -> None:
    """Store rules that are disabled for some files: a table keyed by pattern, or lines of `pattern: rules`."""
    for value in values:
        scope, _, rules = (subkeys[0], "", value) if subkeys else value.rpartition(":")
        located_rules = make_located_string(rules, get_first_line(value))
        _store_setting(config, scope, spec, key, [located_rules], ConfigLocation(config.source, scope))
