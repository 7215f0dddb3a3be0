"""Bringing a session up to date, as `make` would: what has changed, and what that puts out of date.

Working that out calls no model and saves nothing. A run saves the facts, and then pays for what is missing.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.subject import read_subject
from livingarena.engine.prompts import load_prompts, texts_of_prompt
from livingarena.engine.rules.facts import Fact, PromptChanged
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import probe_questions
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.answer_files import check_answerers, texts_with
from livingarena.engine.sessions.importing import RowChanges, follow_rows, own_questions
from livingarena.engine.sessions.questions import QuestionText, question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.rereading import follow_documents
from livingarena.engine.sessions.samples import (
    cut_off_samples,
    follow_answerer,
    follow_panel,
    has_new_route,
    unrecorded,
)
from livingarena.engine.sessions.typed import is_typed
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.text import counted

_Texts = Callable[[], Mapping[QuestionId, QuestionText]]
"""A function that returns the texts of the session's questions, so that they are read only if needed."""


@dataclass
class Update:
    """The facts that bring a session's records into line with an arena."""

    ledger: Ledger
    """The session's ledger as it will be once the facts are saved."""
    prompts: dict[str, str]
    facts: list[Fact] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """For each thing that has changed, a sentence or two on what that puts out of date."""
    new_questions: int = 0
    has_other_text: bool = False
    """Whether any text of the documents was added, edited or removed."""
    documents: str = ""
    """How many documents there are, in a sentence."""

    def add(self, facts: Iterable[Fact], change: str = "") -> None:
        for fact in facts:
            fact.seq = self.ledger.seq + 1
            self.ledger.apply(fact)
            self.facts.append(fact)
        if change:
            self.changes.append(change)


def plan_update(session: Session, arena: Arena, wanted: Arena, plays: bool = True) -> Update:
    """Works out what has changed since the session's last run. A bad file raises `ArenaError`.

    `arena` has the settings with which the session goes on, and `wanted` is the user's arena, which has the
    paths of the files. A run that `plays` follows every change. Any other job follows only a change of the
    panel.
    """
    update = Update(session.ledger(with_comparisons=True), session.prompts())
    texts = cache(partial(question_texts, session))
    update.add(list(unrecorded(session, update.ledger)))
    if plays:
        _follow_prompts(update, session.arena, wanted)
        _follow_documents(update, session, arena, wanted, texts)
        _follow_rows(update, session, wanted, texts)
        _follow_answerers(update, session, arena)
        update.changes += check_answerers(arena, update.ledger, lambda: texts_with(texts(), update.facts))
    _follow_panel(update, arena)
    update.documents = update.ledger.subject.size_note
    return update


def first_update(arena: Arena) -> Update:
    """The update of a session that does not exist yet, for its estimate."""
    subject = read_subject(arena.subject)[0]
    ledger = Ledger(arena.rounds, arena.in_matches, subject=subject, answerers=arena.answerers)
    update = Update(ledger, load_prompts(arena.prompts, arena.subject_kind), documents=subject.size_note)
    rows = follow_rows(own_questions(arena), ledger, {}, subject, arena.seed)
    update.add(rows.facts)
    update.new_questions = rows.added
    update.changes += check_answerers(arena, ledger, lambda: texts_with({}, update.facts))
    return update


def changed_prompts(saved_texts: Mapping[str, str], saved: Arena, wanted: Arena) -> dict[str, dict[str, str]]:
    """The new texts of each prompt that the user's own prompt files have changed.

    The built-in prompts stay as the session saved them.
    """
    if wanted.prompts == saved.prompts:
        return {}
    texts = load_prompts(wanted.prompts, saved.subject_kind)
    named = dict.fromkeys((*saved.prompts, *wanted.prompts))
    return {name: texts_of_prompt(texts, name) for name in named if saved_texts[name] != texts[name]}


def _follow_prompts(update: Update, saved: Arena, wanted: Arena) -> None:
    for name, texts in changed_prompts(update.prompts, saved, wanted).items():
        # A change to one of the other two is told with the answers or the grades that it puts out of date.
        told = (
            f"The {name} prompt changed, for the questions to come."
            if name in ("questioner", "judge_validate")
            else ""
        )
        update.add([PromptChanged(*named) for named in texts.items()], told)
        update.prompts = {key: text for key, text in (update.prompts | texts).items() if text}


def documents_have_changed(session: Session, wanted: Arena) -> bool:
    """Whether the documents that an arena names are there, and differ from those that a session holds."""
    update = Update(session.ledger(with_comparisons=True), session.prompts())
    _follow_documents(update, session, session.arena, wanted, cache(partial(question_texts, session)))
    return bool(update.facts and update.changes)


def _follow_documents(update: Update, session: Session, arena: Arena, wanted: Arena, texts: _Texts) -> None:
    paths = [path for path in wanted.subject.documents if path != KEPT] if wanted.subject else []
    if any(Path(path).exists() for path in paths):
        documents = follow_documents(session, update.ledger, arena, texts, *read_subject(wanted.subject))
        update.add(documents.facts, documents.sentence)
        update.passages, update.has_other_text = documents.passages, documents.has_other_text
        if documents.sentence:
            update.add((), _about_typed(update.ledger, texts))
    elif paths:
        update.add((), "The documents were not found, so the passages saved in the session are used.")


def _about_typed(ledger: Ledger, texts: _Texts) -> str:
    """Returns a reminder that typed questions do not follow the documents. It is empty if there are none."""
    typed = [question for question in ledger.bank.imported() if is_typed(texts()[question.id].source)]
    if not typed:
        return ""
    return (
        f"Check {counted(len(typed), 'typed question')} against the new text. "
        'To correct a gold answer, type its question again in "Stump my bot".'
    )


def _follow_rows(update: Update, session: Session, wanted: Arena, texts: _Texts) -> None:
    ledger = update.ledger
    had_rows = any(question.imported for question in ledger.bank.questions.values())
    if KEPT not in wanted.questions and (wanted.questions or had_rows):
        rows = follow_rows(own_questions(wanted), ledger, texts(), session.subject, wanted.seed)
        update.add(rows.facts, _about_rows(rows) if had_rows or ledger.rounds else "")
        update.new_questions = rows.added


def _follow_answerers(update: Update, session: Session, arena: Arena) -> None:
    bank, cut_off = update.ledger.bank, cut_off_samples(session) if arena.is_probe else set()
    for model in arena.in_play.ranked:
        answers = _counting_answers(update.ledger, model)
        begun = follow_answerer(bank, arena, update.prompts, model, cut_off)
        update.add([begun] if begun else [])
        if begun and begun.why:
            effect = f" That puts {counted(answers, 'saved answer')} out of date." if answers else ""
            if bank.answered(model, begun.number):
                effect = " The answers of that version count again."
            update.add((), begun.why + effect)
        elif update.has_other_text and answers and arena.spec(model).kind.custom:
            advice = "If its index was rebuilt, set a new version in its table to have it asked again."
            update.add((), f"{arena.label(model)} keeps its answers to the other questions. {advice}")
        if model in arena.answerers and model not in session.arena.answerers:
            update.add((), f"{arena.label(model)} is a new answerer.")
        elif model in arena.answerers and has_new_route(bank, arena, model) and answers:
            check = "A few of its questions are asked again, to check that it is the same system."
            update.add((), f"{arena.label(model)} has a new address or new headers. {check}")


def _counting_answers(ledger: Ledger, model: str) -> int:
    """How many answers a probe's model has to the questions that count now."""
    answered = ledger.bank.answered(model, ledger.bank.standing_sample(model)) if ledger.answerers else set()
    return sum(1 for question in probe_questions(ledger) if question.id in answered) if answered else 0


def _follow_panel(update: Update, arena: Arena) -> None:
    if seated := follow_panel(update.ledger.bank, arena, update.prompts):
        regraded = "It grades the saved replies again, with no call to an answerer."
        effect = regraded if arena.is_probe else "Games stay as they were played."
        update.add([seated], f"{seated.why} {effect}")


def _about_rows(rows: RowChanges) -> str:
    counts = {
        "added": rows.added,
        "restored": rows.restored,
        "with a corrected gold answer": rows.corrected,
        "removed or reworded": rows.removed,
        "with another id, dimension or column": rows.relabelled,
    }
    if not (listed := ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)):
        return ""
    regraded = " A corrected question keeps its answers, which are graded again." if rows.corrected else ""
    return f"Your questions: {listed}.{regraded}"
