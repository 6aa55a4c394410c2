"""The README's chart: a few rows of the benchmark's tables, as bars."""

from tests.benchmarks.contenders import OURS

_PANEL_WIDTH, _BAR_WIDTH, _ROW_HEIGHT = 290, 130, 24


def chart(panels):
    """`panels` maps a title to each contender's value, or None where it has none."""
    shapes = []
    for column, (title, values) in enumerate(panels.items()):
        left, most = 16 + column * _PANEL_WIDTH, max(filter(None, values.values()))
        shapes.append(f'<text x="{left}" y="26" font-weight="bold">{title}</text>')
        for row, (name, value) in enumerate(values.items()):
            top, width = 42 + row * _ROW_HEIGHT, round(_BAR_WIDTH * (value or 0) / most)
            label = "no search" if value is None else f"{value:,.{2 if 0 < value < 1 else 0}f}"
            shapes += [
                f'<text x="{left}" y="{top + 13}">{name}</text>',
                f'<rect x="{left + 84}" y="{top}" width="{width}" height="17" '
                f'fill="{"#1a7f5a" if name == OURS else "#a8b0b8"}"/>',
                f'<text x="{left + 90 + width}" y="{top + 13}">{label}</text>',
            ]
    size = f'width="{len(panels) * _PANEL_WIDTH}" height="{54 + 3 * _ROW_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#24292f">'
    return "\n".join([opening, f'<rect {size} rx="6" fill="#f6f8fa"/>', *shapes, "</svg>\n"])
