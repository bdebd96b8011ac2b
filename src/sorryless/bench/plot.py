"""Problems solved against CPU seconds, as one SVG with a panel for each suite and budget."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from sorryless.bench.records import Record, latest

_PANEL, _HEIGHT = 300, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 285, 32, 222
_PANELS_IN_A_ROW = 2
_FIRST_SECOND = 0.1
_COLOURS = ("#1f6fb2", "#d1600a", "#2d8a4e", "#8a4fb8", "#666666")


def svg(records: Sequence[Record]) -> str:
    panels: dict[tuple[str, float], dict[str, list[Record]]] = {}
    for (suite, budget, prover), own in latest(records).items():
        panels.setdefault((suite, budget), {})[prover] = own
    width = _PANEL * min(len(panels), _PANELS_IN_A_ROW)
    height = _HEIGHT * math.ceil(len(panels) / _PANELS_IN_A_ROW)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        ' font-family="sans-serif" font-size="11" role="img">',
        "<title>Problems solved against CPU seconds</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for index, ((suite, budget), provers) in enumerate(panels.items()):
        row, column = divmod(index, _PANELS_IN_A_ROW)
        lines.append(f'<g transform="translate({column * _PANEL} {row * _HEIGHT})">')
        lines += [*_panel(suite, budget, provers), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _panel(suite: str, budget: float, provers: dict[str, list[Record]]) -> Iterator[str]:
    total, last = max(map(len, provers.values())), max(budget, 2 * _FIRST_SECOND)

    def x(seconds: float) -> float:
        share = math.log(
            min(max(seconds, _FIRST_SECOND), last) / _FIRST_SECOND, last / _FIRST_SECOND
        )
        return round(_LEFT + share * (_RIGHT - _LEFT), 1)

    def y(count: int) -> float:
        return round(_BOTTOM - count / total * (_BOTTOM - _TOP), 1)

    middle = (_LEFT + _RIGHT) / 2
    yield _text(middle, _TOP - 14, f"{suite}: solved of {total}, at {budget:g} s", "middle")
    yield _text(middle, _BOTTOM + 30, "CPU seconds for one problem", "middle")
    for tick in dict.fromkeys([*(t for t in (0.1, 1, 10, 100) if 1.5 * t < last), last]):
        yield f'<path d="M{x(tick)} {_TOP}V{_BOTTOM}" stroke="#ddd"/>'
        yield _text(x(tick), _BOTTOM + 14, f"{tick:g}", "middle")
    for count in (0, total // 2, total):
        yield f'<path d="M{_LEFT} {y(count)}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(_LEFT - 6, y(count) + 4, str(count), "end")
    for rank, (prover, own) in enumerate(provers.items()):
        times = sorted(record.seconds for record in own if record.is_solved)
        steps = "".join(f"H{x(seconds)}V{y(n)}" for n, seconds in enumerate(times, start=1))
        colour = _COLOURS[rank % len(_COLOURS)]
        path = f"M{_LEFT} {_BOTTOM}{steps}H{_RIGHT}"
        yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield _text(_LEFT + 6, _TOP + 14 * (rank + 1), f"{prover}: {len(times)}", "start", colour)


def _text(x: float, y: float, text: str, anchor: str, colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'
