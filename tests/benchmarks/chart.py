"""The README's chart: the tasks' totals, as bars."""

_PANEL_WIDTH, _LABEL_WIDTH, _BAR_WIDTH, _ROW_HEIGHT = 300, 84, 140, 24
_GREY, _GREEN = "#a8b0b8", "#1a7f5a"


def chart(panels):
    """`panels` maps a title to each side's value. The first side is the one without the proxy."""
    shapes = []
    for column, (title, values) in enumerate(panels.items()):
        left, most = 16 + column * _PANEL_WIDTH, max(values.values())
        shapes.append(f'<text x="{left}" y="26" font-weight="bold">{title}</text>')
        for row, (name, value) in enumerate(values.items()):
            top, width = 42 + row * _ROW_HEIGHT, round(_BAR_WIDTH * value / most)
            colour = _GREEN if row else _GREY
            shapes += [
                f'<text x="{left}" y="{top + 13}">{name}</text>',
                f'<rect x="{left + _LABEL_WIDTH}" y="{top}" width="{width}" height="17" fill="{colour}"/>',
                f'<text x="{left + _LABEL_WIDTH + width + 6}" y="{top + 13}">{value:,}</text>',
            ]
    size = f'width="{len(panels) * _PANEL_WIDTH + 16}" height="{54 + 3 * _ROW_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#24292f">'
    return "\n".join([opening, f'<rect {size} rx="6" fill="#f6f8fa"/>', *shapes, "</svg>\n"])
