"""Draws the GPU's figures from field.py, with a line for each operator.

field_chart.py figures.json > field.svg
"""

import json
import sys
from pathlib import Path
from xml.sax.saxutils import escape

SERIES = {"256": ("#1f6fb4", "Mean length 256"), "one": ("#d9730d", "One segment, relaxed")}
LEFT, TOP, WIDTH, LINE = 170, 56, 500, 13


def chart(figures):
    names = sorted(figures, key=lambda name: -figures[name]["256"]["ratio"])
    bottom = TOP + LINE * len(names)
    parts = [f'<text x="{LEFT}" y="16">Percent of the speed of a device copy</text>']
    for percent in range(0, 101, 20):
        x = LEFT + WIDTH * percent // 100
        parts.append(f'<path d="M{x} {TOP - 6}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{percent}</text>')
    for index, (colour, label) in enumerate(SERIES.values()):
        x = LEFT + 150 * index
        parts.append(f'<circle cx="{x + 4}" cy="32" r="4" fill="{colour}"/>')
        parts.append(f'<text x="{x + 12}" y="36">{label}</text>')
    for index, name in enumerate(names):
        y = TOP + LINE * index
        parts.append(f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<path d="M{LEFT} {y}h{WIDTH}" stroke="#eee"/>')
        for shape, (colour, _) in SERIES.items():
            x = LEFT + WIDTH * figures[name][shape]["ratio"]
            parts.append(f'<circle cx="{x:.0f}" cy="{y}" r="4" fill="{colour}"/>')
    size = f'width="{LEFT + WIDTH + 30}" height="{bottom + 24}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(chart(json.loads(Path(sys.argv[1]).read_text())))
