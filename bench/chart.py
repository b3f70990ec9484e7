"""Draws the speeds as an SVG chart: a bar for each, from a ratio of 1 to Lade's, on a logarithmic scale."""

from html import escape
from math import log2

from bench.results import Speed

WIDTH, ROW, TOP, LABELS = 900, 22, 52, 500
FASTEST, SLOWEST = -5, 3  # Powers of two.


def place(ratio: float) -> float:
    power = min(max(log2(ratio), FASTEST), SLOWEST)
    return LABELS + 45 + (power - FASTEST) * (WIDTH - LABELS - 90) / (SLOWEST - FASTEST)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words.replace("`", ""))}</text>'


def bar(speed: Speed, y: int) -> list[str]:
    left, right = sorted([place(1), place(speed.ratio)])
    is_faster = speed.ratio <= 1
    colour = "#1b7f5c" if is_faster else "#c2571a"
    return [
        text(LABELS, y + 14, f"{speed.job}, against {speed.baseline}", "end"),
        f'<rect x="{left:.1f}" y="{y + 3}" width="{max(right - left, 1):.1f}" height="{ROW - 7}" fill="{colour}"/>',
        text(left - 4 if is_faster else right + 4, y + 14, f"{speed.ratio:.2f}", "end" if is_faster else "start"),
    ]


def render(speeds: list[Speed]) -> str:
    height = TOP + ROW * len(speeds) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" '
        'font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(WIDTH / 2, 18, "Lade's time divided by the other's: left of 1, Lade is faster", "middle"),
    ]
    for power in range(FASTEST, SLOWEST + 1):
        x, colour = place(2**power), "#ddd" if power else "#555"
        parts.append(f'<path d="M{x:.1f} {TOP - 4}V{height - 8}" stroke="{colour}"/>')
        parts.append(text(x, TOP - 10, f"1/{2**-power}" if power < 0 else str(2**power), "middle"))
    for row, speed in enumerate(sorted(speeds, key=lambda speed: speed.ratio)):
        parts += bar(speed, TOP + ROW * row)
    return "\n".join([*parts, "</svg>\n"])
