"""Writes the generated pages of `docs/`. Run it after changing a rule's text, its first fixtures or the demo."""

from __future__ import annotations

import re
from html import escape
from pathlib import Path

from gmlint.manual import demo, reference
from gmlint.report import style, text

COLUMNS = 112
CELL_WIDTH, CELL_HEIGHT, PADDING = 8.4, 18, 18
ATTRIBUTES = {
    style.BOLD: 'font-weight="bold"',
    style.DIM: 'fill="#8b949e"',
    style.RED: 'fill="#ff7b72"',
    style.GREEN: 'fill="#7ee787"',
    style.YELLOW: 'fill="#e3b341"',
    style.BLUE: 'fill="#79c0ff"',
    style.CYAN: 'fill="#56d4dd"',
}


def render_demo_svg() -> str:
    """The demo's report, exactly as a terminal gets it, drawn as SVG."""
    lines = ["$ gmlint demo", *text.render(demo.check_sample(), style.Style(True, COLUMNS)).splitlines()]
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * PADDING, len(lines) * CELL_HEIGHT + 2 * PADDING
    rows = [
        f'<text x="{PADDING}" y="{PADDING + number * CELL_HEIGHT - 4}" xml:space="preserve">'
        f"{_render_spans(line)}</text>\n"
        for number, line in enumerate(lines, 1)
        if line
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        'font-family="ui-monospace, Menlo, Consolas, \'DejaVu Sans Mono\', monospace" font-size="14" fill="#e6edf3">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{"".join(rows)}</svg>\n'
    )


def _render_spans(line: str) -> str:
    def render_span(match: re.Match[str]) -> str:
        return f"<tspan {' '.join(ATTRIBUTES[code] for code in match[1].split(';'))}>{match[2]}</tspan>"

    return re.sub(r"\x1b\[([\d;]+)m(.*?)\x1b\[0m", render_span, escape(line, quote=False))


PAGES = {"rules.md": reference.render_reference, "demo.svg": render_demo_svg}

if __name__ == "__main__":
    for name, render_page in PAGES.items():
        Path(__file__).with_name(name).write_text(render_page(), "utf-8", newline="\n")
