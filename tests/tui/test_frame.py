import asyncio
import inspect
from itertools import product

import pytest
from textual.binding import Binding
from textual.color import Color

from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.reader import Session
from livingarena.tui.app import ArenaApp
from livingarena.tui.roster.screen import RosterScreen
from livingarena.tui.sessions.screen import SessionsScreen
from livingarena.tui.shell.keymap import bound_classes, load_keymap
from livingarena.tui.shell.theming import load_themes
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Confirm
from livingarena.tui.widgets.help import HelpScreen
from livingarena.tui.widgets.leaving import StoppingDialog
from livingarena.tui.widgets.palette import Palette, ThemePicker, commands
from livingarena.tui.widgets.user_input import amount
from tests.tui.conftest import SMALL, running, screen_text, until
from tests.tui.driving import at_home, screen, sees
from tests.tui.vendors import held_vendor

HOSTILE = "[/bold] [@click=app.quit]x[/] \x1b]52;c;eA==\x07"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def contrast(one, other):
    def luminance(colour):
        linear = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in Color.parse(colour).normalized
        )
        return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


@pytest.mark.parametrize("name", ["dark", "light", "high-contrast", "colour-blind"])
def test_all_text_of_a_theme_can_be_read(name):
    theme = load_themes()[0][name]
    inks = [theme.foreground, theme.primary, theme.accent, theme.success, theme.warning, theme.error]
    inks += [
        v for k, v in theme.variables.items() if k.startswith(("muted", "hit", "self", "bonus", "series"))
    ]
    worst = min(contrast(*pair) for pair in product(inks, (theme.background, theme.surface)))
    assert worst >= (7 if name == "high-contrast" else 4.5)


async def test_a_users_theme_loads_beside_a_broken_one_and_the_choice_is_remembered(home):
    write(home / "themes/sepia.toml", 'dark = false\nself_harm = "Maroon"\n')
    write(home / "themes/bad.toml", 'primary = "blurple"\n')
    async with at_home() as pilot:
        await sees(pilot, "should be a solid colour")
        await pilot.press("ctrl+t")
        await screen(pilot, ThemePicker)
        await pilot.press("down")
        assert pilot.app.theme == "high-contrast"
        await pilot.press("escape")
        await until(pilot, lambda: pilot.app.theme == "dark")
        await pilot.press("ctrl+t")
        await screen(pilot, ThemePicker)
        await pilot.press("G", "enter")
        await pilot.pause()
    later = ArenaApp().current_theme
    assert (later.name, later.dark, later.variables["self-harm"]) == ("sepia", False, "#800000")


def test_every_binding_has_an_id_a_description_and_a_tooltip():
    bindings = [binding for node in bound_classes() for binding in vars(node).get("BINDINGS", ())]
    assert len(bindings) > 50
    assert [
        b for b in bindings if not (isinstance(b, Binding) and b.id and b.description and b.tooltip)
    ] == []


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ('home.demo = "Ctrl-N"', "ctrl+n"),
        ('"home.demo" = ["^n", "F5"]', "ctrl+n,f5"),
        ('home.demo = "shift+x, space"', "X,space"),
        ('home.demo = ","', "comma"),
        ("home.demo = 1", "1"),
    ],
)
def test_keys_are_read_as_people_write_them(home, line, keys):
    write(home / "settings.toml", f"[keys]\n{line}\n")
    assert load_keymap() == ({"home.demo": keys}, [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('home.demmo = "x"', 'Did you mean "home.demo"?'),
        ('home.demo = "hyperspace"', "is not a key"),
        ('home.demo = "r"', "is taken by home.roster"),
        ('home.demo = "?"', "is taken by app.help"),
        ('roster.start = "x"', "is taken by roster.judges"),
        ("home.demo = true", "should be a key"),
    ],
)
def test_a_wrong_key_is_reported_and_the_rest_apply(home, line, words):
    write(home / "settings.toml", f'[keys]\napp.theme = "f12"\n{line}\n')
    keymap, [problem] = load_keymap()
    assert keymap == {"app.theme": "f12"}
    assert words in str(problem)


async def test_a_remapped_key_works_and_shows_in_the_footer_and_the_help(home):
    write(home / "settings.toml", '[keys]\nhome.sessions = "z"\n')
    async with at_home() as pilot:
        await sees(pilot, "z Sessions")
        await pilot.press("s", "question_mark")
        await screen(pilot, HelpScreen)
        await sees(pilot, "z Replay, resume or export a session.")
        assert "home.sessions" not in screen_text(pilot.app)
        await pilot.press("i")
        await sees(pilot, "z Replay, resume or export a session. home.sessions")
        await pilot.press("escape", "z")
        await screen(pilot, SessionsScreen)


async def test_a_dialogs_buttons_name_the_remapped_keys(home):
    write(home / "settings.toml", '[keys]\ndialog.yes = "o"\n')
    async with at_home() as pilot:
        pilot.app.push_screen(Confirm("Sure?", "", danger=True))
        await sees(pilot, "Yes (o) Cancel (esc)")


async def test_in_a_text_field_the_footer_offers_f1_and_no_letter():
    async with at_home(lambda home: home.action_sessions(), SMALL) as pilot:
        await screen(pilot, SessionsScreen)
        await pilot.press("slash", "q", "question_mark")
        footer = screen_text(pilot.app).splitlines()[-1]
        assert "f1 Help" in footer
        assert "q Quit" not in footer
        await pilot.press("f1")
        await screen(pilot, HelpScreen)


async def test_the_palette_and_the_footer_reach_the_actions_that_apply():
    async with at_home() as pilot:
        await sees(pilot, "r Roster")
        footer = screen_text(pilot.app).splitlines()[-1]
        await pilot.click("KeyBar", offset=(footer.index("Roster"), 0))
        page = await screen(pilot, RosterScreen)
        titles = {command.title for command in commands(page)}
        assert {"Start", "Test model", "Copy as TOML", "Theme: light"} <= titles
        assert "Demo" not in titles
        await pilot.press("ctrl+p")
        await screen(pilot, Palette)
        await pilot.press(*"it judge")
        await until(pilot, lambda: pilot.app.screen.query_one("Menu").option_count == 1)
        await pilot.press("enter")
        await until(pilot, lambda: page.roster.judges)


async def test_untrusted_text_stays_text_in_notices_errors_and_the_clipboard():
    async with running() as pilot:
        pilot.app.screen.notify(HOSTILE, title=HOSTILE)
        await sees(pilot, "[/bold] [@click=app.quit]x[/]")
        pilot.app.clear_notifications()
        pilot.app.show_error(ArenaError(HOSTILE, "Fix it."), HOSTILE)
        await sees(pilot, "Fix it.")
        pilot.app.copy(HOSTILE + "x" * 30_000, "it")
        assert "[/bold] [@click=app.quit]x[/]" in screen_text(pilot.app)
        assert "\x1b" not in screen_text(pilot.app) + pilot.app.clipboard
        assert len(pilot.app.clipboard) == len(HOSTILE) + 30_000


@pytest.mark.parametrize("width", range(8))
def test_wide_characters_are_cut_to_the_cell(width):
    assert safe.fit(safe.line("模型模型"), width).cell_length == width


@pytest.mark.parametrize("typed", ["1,000", "-1", "nan", "inf", "ten"])
def test_an_amount_that_could_be_misread_is_refused(typed):
    with pytest.raises(ArenaError):
        amount(typed, "a budget")


@pytest.mark.parametrize(("key", "ending"), [(None, "complete"), ("x", "lost")])
async def test_quitting_in_mid_run_asks_and_waits_for_the_call_unless_told_not_to(tmp_path, key, ending):
    with held_vendor() as (vendor, arena, release):
        async with running() as pilot:
            run = await asyncio.to_thread(Run, tmp_path / "held.db", tournament, arena)
            pilot.app.runs.append(run.start())
            await until(pilot, lambda: len(vendor.seen) > 1)
            await pilot.press("q")
            await screen(pilot, Confirm)
            await pilot.press("ctrl+q", "n")
            assert not run.stopping
            await pilot.press("ctrl+c")
            await screen(pilot, Confirm)
            await pilot.press("y")
            await screen(pilot, StoppingDialog)
            await sees(pilot, "Letting 1 call in flight finish")
            await pilot.press(key) if key else release.set()
            await until(pilot, lambda: pilot.app.return_code == 0)
    with Session(run.path) as session:
        assert [call.ending for call in session.facts(CallEnded, "purpose != 'check'")] == [ending]


def test_no_screen_or_widget_overrides_a_private_name_of_textual():
    for ours in bound_classes():
        theirs = (base for base in ours.__mro__ if base.__module__.startswith("textual."))
        taken = {name for base in theirs for name, value in vars(base).items() if inspect.isfunction(value)}
        assert not [name for name in taken & vars(ours).keys() if name[0] == "_" and name[1] != "_"], ours
