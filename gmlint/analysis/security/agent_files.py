"""Recognizes the files that a coding agent loads as instructions or settings."""

_FILE_NAMES = frozenset({
    "agents.md", "agent.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md", "skill.md",
    ".cursorrules", ".windsurfrules", ".clinerules", ".roorules", ".goosehints", ".rules", "copilot-instructions.md",
    ".mcp.json", "mcp.json", "mcp_config.json", "opencode.json", "opencode.jsonc", "claude_desktop_config.json",
    "hooks.json", "gemini-extension.json", ".aider.conf.yml",
})  # fmt: skip
_DIRECTORY_NAMES = frozenset({
    ".claude", ".claude-plugin", ".cursor", ".codex", ".gemini", ".agent", ".agents", ".opencode", ".grok", ".windsurf",
    ".clinerules", ".roo", ".continue", ".kiro", ".junie", ".amazonq",
})  # fmt: skip
_SUFFIXES = (".mdc", ".instructions.md", ".prompt.md", ".agent.md", ".chatmode.md", ".vscode/settings.json")


def is_agent_instruction_file(path: str) -> bool:
    path = path.lower()
    *directories, name = path.split("/")
    if name in _FILE_NAMES or path.endswith(_SUFFIXES) or not _DIRECTORY_NAMES.isdisjoint(directories):
        return True
    # A plugin's directories are not hidden, and documentation can have directories with the same names.
    is_in_plugin = not {"skills", "commands", "agents", "prompts"}.isdisjoint(directories)
    return is_in_plugin and name.endswith(".md") and {"doc", "docs", "content", "website"}.isdisjoint(directories)
