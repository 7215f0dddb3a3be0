"""A person's game against a model: a form on the person's turn, and otherwise the duel."""

from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from livingarena.engine.config.person import person_in
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.run import Run
from livingarena.engine.providers.person import PersonModel, Turn
from livingarena.engine.rules.ledger import Game
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.subjects.code import MODULES
from livingarena.engine.text import counted, megabytes
from livingarena.tui.person.forms import AnsweringForm, AskingForm, Form
from livingarena.tui.person.sharing import lines_to_share
from livingarena.tui.roster.one_match import can_rematch, rematch
from livingarena.tui.shell.background import in_background
from livingarena.tui.shell.drafts import Draft
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks
from livingarena.tui.watch.panes.duel import Duel
from livingarena.tui.watch.panes.scoreboard import Scoreboard
from livingarena.tui.watch.state import duel_text
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import Passage, RoundOptions, RoundText
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.widgets import prose, safe
from livingarena.tui.widgets.dialogs import Confirm
from livingarena.tui.widgets.editor import Editor
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import Page, flow

_TICK = 0.05
_GAME = 1
_LEAVING = 'The game and what you have typed are saved. To resume it, choose "Play a model".'


class PlayScreen(Page):
    CSS_PATH = "person.tcss"
    AUTO_FOCUS = ""
    BINDING_GROUP_TITLE = "Your game"
    BINDINGS = [
        bind("play.send", "ctrl+s", "Send", "Send your question or your answer.", show=True),
        bind("play.next", "enter,space", "Next", "Go on from this round's result.", show=True),
        bind("play.copy", "y", "Copy", "Copy the result, to share it.", show=True),
        bind("play.rematch", "R", "Rematch", "Play again, with the other side asking first.", show=True),
        bind("play.replay", "v", "See the rounds", "Open the game as a replay.", show=True),
        bind("play.continue", "c", "Resume", "Resume the game after it has stopped.", show=True),
    ]
    HELP = (
        "There is no clock. What you type is kept until you send it, even if you leave, and ctrl+z undoes a "
        "change. A game with a person is never rated.\n\n"
        + "\n".join(marks.LEGEND.splitlines()[:3])
        + f"\n\nIn the code game, a program prints one line and may import {', '.join(MODULES)}."
    )

    def __init__(self, run: Run[Any]) -> None:
        """Makes the screen and starts the run, in which the user takes the turns of the human player."""
        super().__init__()
        self.run = run
        self.feed = SessionFeed(run.path, run)
        self.person = PersonModel()
        self.key: RoundKey | None = None
        """The round that is shown. The engine may be further on. None before the game, and after it."""
        self.is_over = False
        self.asking, self.answering = AskingForm(run.arena.judged), AnsweringForm(run.arena.judged)
        self.form: Form | None = None
        """The form that is shown, if it is the person's turn."""
        self._you = person_in(run.arena) or ""
        self._draft = Draft(run.path)
        self._turn_name = ""
        """The name of the turn to which the form's text belongs, such as "ask 1.2.1"."""
        self._sent = ""
        """The name of the last turn on which the person has sent something."""
        self._unsent: tuple[Form, str] | None = None
        """A reply that was sent before the engine was ready for it."""
        self._bar = TitleBar("Play", run.path.stem)
        self._scoreboard, self._duel = Scoreboard(), Duel()
        self._intro = Static(self._introduction(), id="intro")
        self._end, self._status = Static(id="end"), Static(id="status")
        self._shown: dict[object, object] = {}
        run.supply(self.person.open).start(self.feed.incoming.extend)

    def compose(self) -> ComposeResult:
        yield self._bar
        yield self._intro
        yield self._scoreboard
        yield Vertical(self.asking, self.answering, self._duel, self._end, id="stage")
        yield self._status
        yield KeyBar()

    def on_mount(self) -> None:
        self._put_on_stage(None)
        self._scoreboard.display = False
        self.run_worker(self.feed.load)
        self.run_worker(in_background(prose.warm_up))
        self.set_interval(_TICK, self._tick)

    def on_unmount(self) -> None:
        self.feed.session.close()

    def _tick(self) -> None:
        if self.closed or not self.feed.loaded:
            return
        # The turn is read before the facts are applied, so that every fact that led up to it is there.
        turn = self.person.turn
        self.feed.apply_incoming()
        if self._unsent and turn and turn.purpose == self._unsent[0].purpose:
            turn.reply(self._unsent[1])
            self._unsent = turn = None
        if self.is_current:
            self._draw(turn)

    @property
    def _game(self) -> Game | None:
        return self.feed.ledger.games.get(_GAME)

    def _scene(self) -> Scene:
        """Returns the game up to the round that is shown, so that no later score is given away."""
        ledger = self.feed.ledger
        if scored := self.key and ledger.round(self.key):
            return Scene(self.feed, ledger.as_of(scored.seq), scored.seq)
        return Scene(self.feed, ledger, moving=self.feed.going)

    def _draw(self, turn: Turn | None) -> None:
        game = self._game
        if game and not (self.key or self.is_over):
            self._go_to_round_after(len(self.feed.ledger.rounds))
        scene = self._scene()
        text = RoundText(scene, self.key, RoundOptions()) if self.key else None
        # A first question that waits for the models to get ready stays in view, but can no longer be edited.
        self.asking.disabled = bool(self._unsent and not game)
        self._show_form(*self._form_for(text, turn))
        self._put_on_stage(self._pane_to_show(text))
        self._intro.display, self._scoreboard.display = not game, bool(game)
        self._scoreboard.show(scene, self.key or (RoundKey(_GAME, 0, 0) if game else None))
        if text and self.form is self.answering:
            self.answering.question.set_titles(safe.name(scene.label(text.asker), 60) + " asks")
            self.answering.question.show(text.key, [Passage("Question", text.question)], follow=False)
        elif text and not self.form:
            self._duel.show_round(scene, text.key, RoundOptions())
        elif game and self.is_over:
            self._update(self._end, self._ending(game))
        self._update(self._status, self._status_line(scene, text))
        place = f"round {self.key.round} of {scene.ledger.length}" if self.key else ""
        state = (place, self.form, self.is_over, self._is_scored, self.run.done)
        if self._shown.get("state") != state:
            self._shown["state"] = state
            self._bar.show(self.run.path.stem, place)
            self.refresh_bindings()

    def _pane_to_show(self, text: RoundText | None) -> Widget | None:
        if self.form:
            return self.form
        if self.is_over:
            return self._end
        if text:
            return self._duel
        return self.asking if self.asking.disabled else None

    def _introduction(self) -> Content:
        """Returns who plays and how points are won, which is shown until the game has a score."""
        arena = self.run.arena
        first, second = (
            safe.name(arena.label(name), 24).stylize(f"bold {colour}")
            for name, colour in zip(arena.players, marks.SIDES, strict=True)
        )
        length = f"  {counted(arena.rounds, 'round')} a side"
        return Content.assemble(
            *(first, "  v  ", second, (length, "$muted")),
            *("\n", marks.sign("hit"), " A wrong answer scores for the asker.  "),
            *(marks.sign("correct"), " A right one, for the answerer.\n"),
            *(marks.sign("self_harm"), " A flawed question costs its asker a point."),
        )

    def _update(self, widget: Static, content: Content) -> None:
        if self._shown.get(widget) != content:
            self._shown[widget] = content
            widget.update(content)

    def _form_for(self, text: RoundText | None, turn: Turn | None) -> tuple[Form | None, str]:
        """Returns the form that the person should fill now, if any, and the name of that turn."""
        if self.is_over or self.run.done or self._is_scored or self._unsent:
            return None, ""
        form: Form | None
        if text is None:
            # The first question can be written while the models get ready.
            form, name = self.asking if self.run.arena.players[0] == self._you else None, "ask 1.1.1"
        else:
            forms = {"ask": self.asking, "answer": self.answering}
            form = forms[turn.purpose] if turn else None
            if text.asker == self._you and not (text.attempt.question or text.attempt.replies):
                form = self.asking
            attempt = len(text.set_aside) + 1
            name = f"{form and form.purpose} {text.key.match}.{text.key.round}.{attempt}"
        return (form, name) if form and (turn or name != self._sent) else (None, "")

    def _show_form(self, form: Form | None, turn_name: str) -> None:
        if (form, turn_name) == (self.form, self._turn_name):
            return
        self.form, self._turn_name = form, turn_name
        if form:
            form.fill(self._draft.load(turn_name))
            self._put_on_stage(form)
        self.set_focus(form and form.editors[0])

    def _put_on_stage(self, shown: Widget | None) -> None:
        for pane in (self.asking, self.answering, self._duel, self._end):
            pane.display = pane is shown

    def _status_line(self, scene: Scene, text: RoundText | None) -> Content:
        if self.is_over:
            return Content()
        if self._is_scored:
            # The banner has one line for a veto, and a person needs the whole reason to do better.
            veto = text.attempt.veto() if text and text.scored and text.scored.foul else ""
            reason = safe.line(veto, "$muted", 400) + " " if len(veto) > self.size.width else ""
            return Content.assemble(reason, "Press ", (self._key_of("next"), "bold $primary"), " to go on.")
        if self.run.done:
            return safe.line(self._why_stopped(), "$warning", 400)
        if step := self.run.preparing:
            done = f": {megabytes(step.done)} of {megabytes(step.total)}" if step.total else "…"
            advice = "Write your question meanwhile." if self.form else ""
            advice = "Your question is sent when this is done." if self._unsent else advice
            return safe.line(f"{step.what}{done} {advice}", "$muted")
        if waits := self.run.waiting():
            return safe.line(waits[0].text, "$warning", 400)
        if text and text.match and self.form is self.asking:
            worth = duel_text.worth(scene, text.match, text.key.round)
            return worth + f". Press tab for the next field, and {self._key_of('send')} to send."
        return Content("The gold answer is hidden until you have answered. Enter sends." if self.form else "")

    def _key_of(self, action: str) -> str:
        return self.shell.key_for(self, f"play.{action}")

    def _why_stopped(self) -> str:
        try:
            self.run.result()
        except ArenaError as error:
            return str(error)
        return str(self.run.stopped or "")

    def _ending(self, game: Game) -> Content:
        title, result, *rest = lines_to_share(self.run.arena, game, self._you)
        lines = [safe.line(title, "$primary bold"), safe.line(result, "bold"), *map(safe.content, rest)]
        for outcome, sign in marks.SIGNS.items():
            lines = [line.highlight_regex(sign, style=marks.COLOURS[outcome]) for line in lines]
        hint = f"Press {self._key_of('copy')} to copy these lines. This game is not rated."
        return Content("\n").join((*lines, Content(), Content.styled(hint, "$muted")))

    @property
    def _is_scored(self) -> bool:
        return bool(self.key and self.feed.ledger.round(self.key))

    def _go_to_round_after(self, played: int) -> None:
        match, before = divmod(played, self.feed.ledger.length)
        self.is_over = match == 2
        self.key = None if self.is_over else RoundKey(_GAME, match + 1, before + 1)
        if self.is_over:
            self._draft.discard()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action:
            case "send":
                return self.form is not None
            case "next":
                return self._is_scored
            case "copy" | "replay":
                return self.is_over
            case "rematch":
                return self.is_over and can_rematch(self.run.arena)
            case "continue":
                return bool(self.run.done and self.run.stopped and self.run.path.exists())
        return True

    @on(Editor.Changed)
    def _keep_draft(self) -> None:
        if self.form:
            self._draft.save(self._turn_name, self.form.typed)

    @on(Editor.Entered)
    def _entered(self, event: Editor.Entered) -> None:
        if self.form and event.editor is self.form.editors[-1]:
            self.action_send()
        else:
            self.focus_next()

    def action_send(self) -> None:
        if not (form := self.form):
            return
        if missing := form.missing:
            self.notify(f"Fill in “{missing.border_title}” first.", timeout=3)
            missing.focus()
        else:
            self._sent, self._unsent = self._turn_name, (form, form.reply())
            self._tick()

    def action_next(self) -> None:
        if self.key:
            self._go_to_round_after((self.key.match - 1) * self.feed.ledger.length + self.key.round)
            self._tick()

    def action_copy(self) -> None:
        if game := self._game:
            self.shell.copy("\n".join(lines_to_share(self.run.arena, game, self._you)), "the result")

    def action_replay(self) -> None:
        self.shell.replay(self.run.path)

    @flow
    async def action_rematch(self) -> None:
        self._give_way_to(await rematch(self, self.run.arena))

    @flow
    async def action_continue(self) -> None:
        from livingarena.tui.sessions.continuing import resumed_run

        self._give_way_to(await resumed_run(self, self.run.path))

    def _give_way_to(self, run: Run[Any]) -> None:
        self.dismiss()
        self.shell.play(run)

    @flow
    async def action_back(self) -> None:
        if await self.shell.end_run(self.run, Confirm("Leave this game?", _LEAVING, "Leave")):
            self.dismiss()
