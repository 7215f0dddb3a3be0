"""The "Stump my bot" screen: a person's question, and every system's reply side by side.

The person grades the replies, and the question is saved among the session's questions.
"""

import asyncio
from typing import get_args

from textual import on
from textual.app import ComposeResult
from textual.containers import HorizontalScroll
from textual.widgets import Static

from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.stumping import Mark, Marking, Stumping
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import AnswerGiven, QuestionAsked
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import counted
from livingarena.tui.shell.background import in_background
from livingarena.tui.shell.drafts import Draft
from livingarena.tui.shell.keys import bind
from livingarena.tui.stump.kept import KeptList
from livingarena.tui.stump.replies import ReplyPane
from livingarena.tui.widgets import prose, safe
from livingarena.tui.widgets.dialogs import Confirm
from livingarena.tui.widgets.editor import Editor
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import Page, flow

_TURN = "stump"
_POLL = 0.05


class StumpScreen(Page):
    AUTO_FOCUS = "#question"
    BINDING_GROUP_TITLE = "Stump my bot"
    BINDINGS = [
        bind("stump.keep", "ctrl+s", "Keep", "Put the question in the bank, with your marks.", show=True),
        bind(
            "stump.unanswerable",
            "ctrl+n",
            "No answer exists",
            "Say that the right reply is to decline, or take that back.",
            show=True,
        ),
    ]
    HELP = (
        "Type a question and press enter. Mark the replies, or give the gold answer and leave them to the "
        "judges. A mark holds for every identical reply. A later reply that differs is graded by the judges, "
        "against the gold answer, or else against the shortest reply that you marked right."
    )
    DEFAULT_CSS = """
    StumpScreen {
        Editor { height: auto; max-height: 6; }
        HorizontalScroll { height: 1fr; }
        ReplyPane { width: 1fr; min-width: 26; height: 1fr; padding: 0 1; }
        #status { height: 2; padding: 0 1; }
        KeptList { display: none; height: 30%; padding: 0 1; }
        &.-tall KeptList { display: block; }
    }
    """

    def __init__(self, run: Run[None], sitting: Stumping) -> None:
        """Makes the screen, and starts the run that puts the person's questions to the systems."""
        super().__init__()
        self.run, self.sitting = run, sitting
        self.question = Editor("question", "Your question", "Type it as a user would, and press enter.")
        no_answer = self.shell.key_for(self, "stump.unanswerable")
        self._gold_hint = f"Optional if you mark a reply right. Press {no_answer} if no answer exists."
        self.gold = Editor("gold", "Gold answer", self._gold_hint)
        self.panes = [ReplyPane(at, name, run.arena.label(name)) for at, name in enumerate(sitting.systems)]
        self.asked: QuestionAsked | None = None
        """The question whose replies are shown, until it is kept."""
        self.marks: dict[str, Mark] = {}
        self.unanswerable = False
        self.kept = KeptList({name: run.arena.label(name) for name in sitting.systems})
        self._draft = Draft(run.path)
        self._bar, self._status = TitleBar("Stump my bot", run.path.stem), Static(id="status")
        run.start()

    def compose(self) -> ComposeResult:
        yield self._bar
        yield self.question
        yield HorizontalScroll(*self.panes, can_focus=False)
        yield self.gold
        yield self._status
        yield self.kept
        yield KeyBar()

    def on_mount(self) -> None:
        draft = self._draft.load(_TURN)
        self.question.put(draft.get("question", ""))
        self.gold.put(draft.get("gold", ""))
        self.run_worker(in_background(prose.warm_up))
        self.run_worker(self._follow_run)

    async def _follow_run(self) -> None:
        """Shows the run's progress until it is ready, and later shows or raises whatever ends it."""
        while not (self.sitting.is_ready or self.run.done):
            self._say(f"{self.run.preparing.what}…" if self.run.preparing else "")
            await asyncio.sleep(_POLL)
        files = [name for name in self.run.arena.in_play.answerers if name not in self.sitting.systems]
        need_rows = (
            f"{', '.join(files)} cannot be asked, and will need a row for each question that you keep."
        )
        self._say(need_rows if files else "")
        while not self.run.done:
            await asyncio.sleep(_POLL)
        self._say(str(self.run.stopped or "The run has ended."), "$warning")
        self.run.result()

    def _say(self, text: str, style: str = "$muted") -> None:
        self._status.update(safe.line(text, style, 400), layout=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.asked is not None if action in ("keep", "unanswerable") else True

    @on(Editor.Changed)
    def _keep_draft(self) -> None:
        self._draft.save(_TURN, {"question": self.question.text, "gold": self.gold.text})

    @on(Editor.Entered)
    def _entered(self, event: Editor.Entered) -> None:
        if event.editor is self.gold:
            self.action_keep()
        elif self.question.text.strip() and not self._shows_typed_question:
            self._ask(self.question.text)
        elif self.asked:
            self.set_focus(self.panes[0])

    @property
    def _shows_typed_question(self) -> bool:
        return self.asked is not None and self.asked.question == self.question.text.strip()

    @flow
    async def _ask(self, text: str) -> None:
        if self.marks:
            await self.ask(
                Confirm("Ask another question?", "The marks that you have not kept are lost.", "Ask")
            )
        while not (self.sitting.is_ready or self.run.done):
            await asyncio.sleep(_POLL)
        if self.run.done:
            return
        asked = await self.sitting.pose(text)
        self.workers.cancel_group(self, "replies")
        self.asked, self.marks = asked, {}
        self._set_unanswerable(False)
        for pane in self.panes:
            pane.given, pane.word, pane.note, pane.is_being_graded = None, None, "Asking…", False
            pane.draw()
            self.run_worker(self._get_reply(asked, pane), group="replies")
        self.set_focus(self.panes[0])
        keys = ", ".join(self.shell.key_for(self.panes[0], f"stump.{mark}") for mark in get_args(Mark))
        judges = ", or type the gold answer for the judges" if self.sitting.has_judges else ""
        self._say(f"Mark each reply ({keys}){judges}. Then enter keeps the question.")
        self.refresh_bindings()

    async def _get_reply(self, asked: QuestionAsked, pane: ReplyPane) -> None:
        try:
            pane.given = await self.sitting.reply(asked, pane.system)
        except ArenaError as error:
            pane.note = str(error)
        self._show_marks()

    @on(ReplyPane.Marked)
    def _marked(self, event: ReplyPane.Marked) -> None:
        if not (self.asked and (given := event.pane.given)):
            return
        if event.mark is None:
            self.marks.pop(given.text, None)
        else:
            self.marks[given.text] = event.mark
            # The focus stops at the last reply, so that one key too many is not typed into the gold answer.
            later = self.panes[self.panes.index(event.pane) + 1 :]
            self.set_focus(later[0] if later else event.pane)
        self._show_marks()

    def _show_marks(self) -> None:
        for pane in self.panes:
            pane.word = self.marks.get(pane.given.text) if pane.given else None
            pane.draw()
        self.refresh_bindings()

    def action_unanswerable(self) -> None:
        self._set_unanswerable(not self.unanswerable)

    def _set_unanswerable(self, unanswerable: bool) -> None:
        self.unanswerable = unanswerable
        self.gold.border_title = (
            "No answer exists: the right reply declines" if unanswerable else "Gold answer"
        )
        self.gold.placeholder = "" if unanswerable else self._gold_hint

    @flow
    async def action_keep(self) -> None:
        if not (asked := self.asked):
            return
        replies = [pane.given for pane in self.panes if pane.given]
        marking = Marking(replies, dict(self.marks), self.gold.text, self.unanswerable)
        try:
            if not self._shows_typed_question:
                raise ArenaError("These replies are to another question.", "Press enter on yours to ask it.")
            if self.unanswerable and self.gold.text.strip():
                raise ArenaError("A question with no answer has no gold answer.", "Take back one of the two.")
            if not marking.reference:
                self.set_focus(self.gold)
            await self.sitting.keep(asked, marking)
        except ArenaError as error:
            self._say(f"✗ {error}", "$error")
            return
        self.kept.results[asked.question] = {}
        self._show_kept()
        self.workers.cancel_group(self, "replies")
        for pane in self.panes:
            pane.is_being_graded = pane.given is not None
            pane.note = "The next run of this session gets this reply."
            pane.draw()
            if pane.given:
                self.run_worker(self._get_result(asked, pane.given, pane))
        self.asked, self.marks = None, {}
        self._set_unanswerable(False)
        self.question.put("")
        self.gold.put("")
        self._draft.discard()
        self.set_focus(self.question)
        self._say(f"✓ Kept as question {round_name(asked.key)}. The next comparison includes it.", "$success")
        self.refresh_bindings()

    def _show_kept(self) -> None:
        self.kept.draw()
        tally = f"{counted(len(self.kept.results), 'question')} kept, {self.kept.stumped} stumped a system"
        self._bar.show(self.run.path.stem, tally)

    async def _get_result(self, asked: QuestionAsked, given: AnswerGiven, pane: ReplyPane) -> None:
        word = None
        try:
            word = self.kept.results[asked.question][pane.system] = await self.sitting.result(asked, given)
        except ArenaError as error:
            self._say(f"The question is kept, but a reply has no grade yet. {error}", "$warning")
        self._show_kept()
        # The person may have asked the next question while the judges voted.
        if pane.given is given:
            pane.word, pane.is_being_graded = word, False
            pane.draw()

    @flow
    async def action_back(self) -> None:
        if self.marks:
            await self.ask(Confirm("Leave?", "The marks that you have not kept are lost.", "Leave"))
        self.run.stop()
        while not (self.run.stopping or self.run.done):
            await asyncio.sleep(_POLL)
        if await self.shell.end_run(self.run):
            self.dismiss()
