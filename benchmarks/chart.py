"""A bar chart of the median times, as SVG. Each work has its own scale."""

from html import escape

from benchmarks.report import medians
from benchmarks.results import Measured

WIDTH, LABELS, LONGEST_BAR, LINE = 380, 105, 200, 18
OWN_COLOUR, PEER_COLOUR = "#1f7a5c", "#aab2bb"


def chart(measured: Measured) -> str:
    panels = [
        (f"{work}: {case}", times)
        for case, works in measured.series.items()
        for work, contenders in works.items()
        if len(times := medians(contenders)) > 1
    ]
    shapes, bottoms = [], [LINE, LINE]
    for title, times in panels:
        column = bottoms.index(min(bottoms))
        x, y = column * WIDTH + 10, bottoms[column] + LINE
        shapes.append(f'<text x="{x}" y="{y}" font-weight="bold">{escape(title)}</text>')
        for name, seconds in times.items():
            y += LINE
            length = max(1, round(LONGEST_BAR * seconds / max(times.values())))
            colour = OWN_COLOUR if name == "terrace" else PEER_COLOUR
            shapes += [
                f'<text x="{x}" y="{y}">{name}</text>',
                f'<rect x="{x + LABELS}" y="{y - 11}" width="{length}" height="13" fill="{colour}"/>',
                f'<text x="{x + LABELS + length + 5}" y="{y}">{seconds:.1f} s</text>',
            ]
        bottoms[column] = y + LINE // 2
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * WIDTH}" height="{max(bottoms) + 5}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            '<text x="10" y="16" fill="#555">Median wall time. Shorter is better.</text>',
            *shapes,
            "</svg>\n",
        ]
    )
