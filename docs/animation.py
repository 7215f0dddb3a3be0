"""Draws docs/duel.svg, an animation of the end of a simulated duel. Run it with `python docs/animation.py`.

The real app plays a saved game, with its clock turned by this script. Each distinct line of the screen is
written once, with a CSS animation that says when it shows, so the file is small and needs no script.
"""

import asyncio
import itertools
import os
import tempfile
from collections import defaultdict
from html import escape
from pathlib import Path

from rich.cells import cell_len
from rich.style import Style
from textual.strip import Strip

import livingarena
from livingarena.engine.analysis.highlights import highlights
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.engine.sessions.reader import Session
from livingarena.tui.app import ArenaApp
from livingarena.tui.watch.screen import WatchScreen
from livingarena.tui.watch.state.playhead import LINGER

COLUMNS, ROWS = 100, 27
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 10
FRAME_SECONDS = 0.2
SPEED = 1.5
HOLD_FRAMES = 15
ROUNDS, ROUNDS_SHOWN = 5, 2
FONTS = "DejaVu Sans Mono, Menlo, Consolas, monospace"
Frame = list[Strip]


def close_game(folder: Path) -> Path:
    """Plays games with one seed after another, until one is decided by a hit in its last round."""
    field = demo_arena(games=1, self_play=False, matches_at_once=1)
    for seed in itertools.count():
        arena = field.changed(players=field.players[:2], rounds=ROUNDS, seed=seed)
        path = livingarena.run(arena, folder / f"duel-{seed}.db").path
        with Session(path) as session:
            found = highlights(session.ledger(), {})
        if any(one.title == "The deciding hit" and one.rounds == ((1, 2, ROUNDS),) for one in found):
            break
    return path


async def record(path: Path) -> tuple[list[Frame], int]:
    """Returns the frames, and the index of the one that shows the deciding hit."""
    app, frames = ArenaApp(), []
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        await app.push_screen(watch := WatchScreen(path))
        while not watch.open:
            await pilot.pause(0.1)

        async def capture(times: int = 1) -> None:
            watch.show()
            await pilot.pause()
            frames.extend([watch._compositor.render_strips()] * times)

        watch.head.seek(2 * ROUNDS - ROUNDS_SHOWN)
        watch.head.tick(1)
        watch.show()
        await pilot.pause(2)
        watch.advance = lambda seconds: None  # type: ignore[method-assign]
        watch.head.play()
        watch.head.tick(LINGER)
        while watch.head.playing:
            await capture()
            watch.head.tick(FRAME_SECONDS * SPEED)
        await capture(HOLD_FRAMES)
        hit = len(frames) - 1
        await pilot.pause(LINGER)
        await capture(HOLD_FRAMES + 5)
    return frames, hit


def line_svg(strip: Strip, row: int, background: str) -> str:
    """One line of the screen: the backgrounds that differ from the screen's, and then the text."""
    boxes, texts, column = [], [], 0
    for text, style, _ in strip.simplify():
        style = style or Style()
        ink, paper = (
            colour.get_truecolor().hex if colour else background for colour in (style.color, style.bgcolor)
        )
        if style.reverse:
            ink, paper = paper, ink
        x, y, width = column * CELL_WIDTH, row * CELL_HEIGHT, cell_len(text) * CELL_WIDTH
        column += cell_len(text)
        if paper != background:
            boxes.append(f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{paper}"/>')
        if words := text.strip():
            x += (len(text) - len(text.lstrip())) * CELL_WIDTH
            font = (' font-weight="bold"' if style.bold else "") + (
                ' font-style="italic"' if style.italic else ""
            )
            place = f'x="{x}" y="{y + 14}" textLength="{cell_len(words) * CELL_WIDTH}"'
            texts.append(f'<text {place} fill="{ink}"{font}>{escape(words, quote=False)}</text>')
    return "".join((*boxes, *texts))


def animation(frames: list[Frame], still: int, background: str) -> str:
    """The frame at `still` is shown where animations are off."""
    shown_in: dict[str, list[int]] = defaultdict(list)
    for number, frame in enumerate(frames):
        for row, strip in enumerate(frame):
            shown_in[line_svg(strip, row, background)].append(number)
    by_timing: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for line, numbers in shown_in.items():
        by_timing[tuple(numbers)].append(line)
    styles, groups = [], []
    for group, (timing, lines) in enumerate(by_timing.items()):
        changes = (n for n in range(len(frames)) if n == 0 or (n in timing) != (n - 1 in timing))
        steps = "".join(f"{100 * n / len(frames):.2f}%{{opacity:{int(n in timing)}}}" for n in changes)
        styles.append(f"@keyframes k{group}{{{steps}}}")
        style = f"animation-name:k{group};opacity:{int(still in timing)}"
        groups.append(f'<g class="lines" style="{style}">{"".join(lines)}</g>')
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    return "\n".join(
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"',
            f' font-family="{FONTS}" font-size="15" xml:space="preserve">',
            "<title>Two simulated players finish a game in livingarena-tui</title>",
            "<style>text{white-space:pre}",
            "@media (prefers-reduced-motion:no-preference){",
            f".lines{{animation:{len(frames) * FRAME_SECONDS:.1f}s step-end infinite}}}}",
            *styles,
            "</style>",
            f'<rect width="{width}" height="{height}" rx="8" fill="{background}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})">',
            *groups,
            "</g></svg>\n",
        )
    )


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIVINGARENA_HOME"] = home
        recorded, deciding = asyncio.run(record(close_game(Path(home))))
        colour = str(ArenaApp().current_theme.background).lower()
    Path(__file__).with_name("duel.svg").write_text(animation(recorded, deciding, colour), encoding="utf-8")
