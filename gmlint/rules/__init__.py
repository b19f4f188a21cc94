"""The rules: a package for each family, and a module for each rule id.

`base` defines the interface. `registry` reads each rule's `RuleSpec` from `rules/catalog/` and `rules/families.toml`,
and imports its module only when a change can trigger it.
"""
