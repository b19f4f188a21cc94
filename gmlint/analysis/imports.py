"""Import resolution: from a module specifier to a parsed module, and from an imported name through its re-exports."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING, Any

from gmlint.data import load_table
from gmlint.ir.expressions import KIND, LABEL, get_children, get_operand
from gmlint.ir.statements import walk_statements

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.symbols.declarations import Symbol
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Stmt
    from gmlint.parsing.module import ParsedModule


def get_import_name(path: str) -> str:
    """Return the name that imports the file at `path`: its stem, or its directory for a package's index file."""
    *directories, file_name = path.split("/")
    stem = file_name.partition(".")[0]
    return directories[-1] if stem in ("index", "__init__", "mod") and directories else stem


def collect_imports(body: Iterable[Stmt]) -> dict[str, Expr]:
    """Map each name that `body` imports to its value. The key of a wildcard import is `*` plus the module's name."""
    imports: dict[str, Expr] = {}
    for statement in walk_statements([top for top in body if not top.definition], enter_definitions=False):
        if statement.kind != "import":
            continue
        target, value = statement.target, statement.value
        if target[KIND] == "name":
            imports[f"*{value[LABEL]}" if target[LABEL] == "*" else target[LABEL]] = value
        for entry in get_children(target):
            match entry:
                case ("pair", _, key, ("name", alias)):
                    imports[alias] = ("attr", key[LABEL], value)
    return imports


def get_module_specifier(expression: Expr) -> str | None:
    """Return the dotted specifier of an attribute chain that starts at a module or a name, and otherwise None."""
    if expression[KIND] in ("module", "name"):
        return str(expression[LABEL])
    if expression[KIND] != "attr" or (parent := get_module_specifier(get_operand(expression))) is None:
        return None
    return f"{parent}{'' if parent.endswith('.') else '.'}{expression[LABEL]}"


def resolve_module(
    context: LintContext, importer: ParsedModule, specifier: str, is_new: bool, role: str = ""
) -> ParsedModule | None:
    """Return the module that `specifier` names in `importer`, if it is in the repository and has `role`, if given."""
    for path in _iter_candidate_paths(importer, specifier):
        # Most candidates do not exist, which is cheaper to determine than their role.
        is_eligible = context.read_source(path, is_new) and (not role or context.policy.get_role(path) == role)
        if is_eligible and (module := context.parse_module(path, is_new)):
            return module
    return None


def resolve_module_declaration(context: LintContext, parent_path: str, name: str) -> ParsedModule | None:
    """Return the new file that `mod name;` in `parent_path` includes, unless the runner discovers it by itself."""
    stem, suffix = posixpath.splitext(parent_path)
    directory = posixpath.dirname(stem)
    paths = [f"{stem}/{name}", f"{stem}/{name}/mod", posixpath.join(directory, name, "mod")]
    is_discovered = posixpath.basename(directory) == "tests" and "src" not in directory.split("/")
    if not is_discovered:
        paths.append(posixpath.join(directory, name))
    return next(filter(None, (context.parse_module(path + suffix, True) for path in paths)), None)


def resolve_symbol_paths(
    context: LintContext, importer: ParsedModule, specifier: str, name: str, is_new: bool
) -> set[str]:
    """Return the paths that an import of `name` from `specifier` visits, following re-exports to the declaration.

    A specifier that resolves to no module contributes all its candidate paths, so a deleted file is included.
    """
    paths: set[str] = set()
    pending = [(importer, specifier)]
    while pending:
        importer, specifier = pending.pop()
        module = resolve_module(context, importer, specifier, is_new)
        if module is None:
            paths.update(_iter_candidate_paths(importer, specifier))
        elif module.path not in paths:
            paths.add(module.path)
            if all(symbol.owner for symbol in _find_symbols(module, name)):
                pending += [(module, source) for source in _find_reexport_sources(context, module, name, is_new)]
    return paths


def matches_module_name(specifier: str, module: ParsedModule, has_package_scope: bool) -> bool:
    """Return whether the last component of `specifier` is the stem of `module`, or its directory for a package.

    This approximates `resolve_module` for languages whose specifiers do not map to paths.
    """
    directory, file_name = posixpath.split(module.path)
    is_package = has_package_scope or f"/{file_name}" in _load_import_spec(module).get("suffixes", ())
    module_name = posixpath.basename(directory) if is_package else file_name.partition(".")[0]
    return specifier.replace("/", ".").rpartition(".")[2] == module_name


def _find_reexport_sources(context: LintContext, module: ParsedModule, name: str, is_new: bool) -> list[str]:
    """Return the specifiers that `module` may re-export `name` from, preferring those that visibly provide it."""

    def can_provide_name(specifier: str) -> bool:
        source = resolve_module(context, module, specifier, is_new)
        return source is not None and (name in collect_imports(source.body) or bool(_find_symbols(source, name)))

    specifiers = [
        (get_operand(value) if value[KIND] == "attr" else value)[LABEL]
        for alias, value in collect_imports(module.body).items()
        if alias.startswith("*") or (value[KIND] == "attr" and alias == value[LABEL] == name)
    ]
    return list(filter(can_provide_name, specifiers)) or specifiers


def _find_symbols(module: ParsedModule, name: str) -> list[Symbol]:
    # Imported here because an ordinary run resolves only modules.
    from gmlint.analysis.symbols.declarations import iter_symbols

    return [symbol for symbol in iter_symbols(module) if symbol.name == name]


def _load_import_spec(module: ParsedModule) -> dict[str, Any]:
    import_spec: dict[str, Any] = load_table(f"languages/{module.language.name}").get("imports", {})
    return import_spec


def _iter_candidate_paths(importer: ParsedModule, specifier: str) -> Iterator[str]:
    """Yield the paths that `specifier` may name, most likely first, without reading any file."""
    import_spec = _load_import_spec(importer)
    if not import_spec:
        return
    if separator := import_spec.get("separator"):
        dotted_name = specifier.lstrip(".")
        level = len(specifier) - len(dotted_name)
        specifier = ("./" + "../" * (level - 1) if level else "") + dotted_name.replace(separator, "/")
    directories = [posixpath.dirname(importer.path)]
    if not specifier.startswith("."):
        root_prefix = next(filter(specifier.startswith, import_spec.get("root_prefixes", ())), "")
        if not root_prefix and not import_spec.get("absolute"):
            return
        specifier = specifier.removeprefix(root_prefix)
        # The project root is unknown, so every ancestor directory of `importer` is a candidate.
        while directories[-1]:
            directories.append(posixpath.dirname(directories[-1]))
        directories = [posixpath.join(ancestor, root) for ancestor in directories for root in import_spec["roots"]]
    for directory in directories:
        path = posixpath.normpath(posixpath.join(directory, specifier))
        if not path.startswith(("../", "/")):
            stem, extension = posixpath.splitext(path)
            path = stem if extension in import_spec["suffixes"] else path
            yield from ((path + suffix).removeprefix("./") for suffix in import_spec["suffixes"])
