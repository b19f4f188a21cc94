"""The language server: diagnostics for unsaved buffers, and quick fixes."""
