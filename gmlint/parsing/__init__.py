"""Parses source files and lowers them to the IR; also the lexer and the configuration formats."""
