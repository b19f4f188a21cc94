"""The rule reference, `explain` and the demo, all made from the catalog and the fixtures."""
