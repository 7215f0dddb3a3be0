"""Bringing a session up to date, as `make` would: what has changed, and what that puts out of date.

Working that out calls no model and saves nothing. A run saves the facts, and then pays for what is missing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.subject import read_subject
from livingarena.engine.prompts import load_prompts, texts_of_prompt
from livingarena.engine.rules.facts import Fact, PromptChanged
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.importing import RowChanges, follow_rows, own_questions
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.rereading import follow_documents
from livingarena.engine.sessions.samples import follow_answerer, follow_panel, unrecorded
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.text import counted


@dataclass
class Update:
    """The facts that bring a session's records into line with an arena."""

    ledger: Ledger
    """The session as it will be with the facts."""
    prompts: dict[str, str]
    facts: list[Fact] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """For each thing that has changed, a sentence or two on what that puts out of date."""
    new_questions: int = 0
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
    """`arena` is the one with which the session goes on, and `wanted` the user's, which has the paths.

    A run that `plays` follows everything. Any other job follows only the panel. Bad files raise `ArenaError`.
    """
    update = Update(session.ledger(with_comparisons=True), session.prompts())
    ledger, texts = update.ledger, cache(partial(question_texts, session))
    update.add(list(unrecorded(session, ledger)))
    if plays:
        _follow_prompts(update, session.arena, wanted)
        if _has_documents_at_hand(wanted):
            documents = follow_documents(session, ledger, arena, texts(), *read_subject(wanted.subject))
            update.add(documents.facts, documents.sentence)
            update.passages = documents.passages
        elif wanted.subject and wanted.subject.documents not in ((), (KEPT,)):
            update.add((), "The documents are not there, so the passages that the session holds are used.")
        if KEPT not in wanted.questions and (wanted.questions or ledger.bank.imported()):
            had_rows = bool(ledger.bank.imported())
            rows = follow_rows(own_questions(wanted), ledger, texts(), session.subject, arena.seed)
            update.add(rows.facts, _about_rows(rows) if had_rows or ledger.rounds else "")
            update.new_questions = rows.added
        _follow_answerers(update, arena)
    if seated := follow_panel(ledger.bank, arena, update.prompts):
        effect = "It grades the saved replies again, with no call to an answerer."
        update.add(
            [seated], f"{seated.why} {effect if arena.is_probe else 'Games stay as they were played.'}"
        )
    update.documents = ledger.subject.size_note
    return update


def first_update(arena: Arena) -> Update:
    """The update of a session that does not exist yet, for its estimate."""
    subject = read_subject(arena.subject)[0]
    ledger = Ledger(arena.rounds, arena.in_matches, subject=subject, answerers=arena.answerers)
    update = Update(ledger, load_prompts(arena.prompts, arena.subject_kind), documents=subject.size_note)
    rows = follow_rows(own_questions(arena), ledger, {}, subject, arena.seed)
    update.add(rows.facts)
    update.new_questions = rows.added
    return update


def changed_prompts(saved_texts: Mapping[str, str], saved: Arena, wanted: Arena) -> dict[str, dict[str, str]]:
    """The new texts of each prompt that the user's files have changed.

    Our own stay as the session has them.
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


def _has_documents_at_hand(arena: Arena) -> bool:
    """Documents that are gone altogether are not needed, since the session has their passages."""
    paths = arena.subject.documents if arena.subject else ()
    return any(path != KEPT and Path(path).exists() for path in paths)


def _follow_answerers(update: Update, arena: Arena) -> None:
    bank = update.ledger.bank
    for model in arena.in_play.ranked:
        answers = len(bank.answered(model, bank.standing_sample(model)))
        if begun := follow_answerer(bank, arena, update.prompts, model):
            effect = f"That puts {counted(answers, 'saved answer')} out of date."
            if bank.answered(model, begun.number):
                effect = "The answers of that version count again."
            update.add([begun], begun.why and f"{begun.why} {effect}")


def _about_rows(rows: RowChanges) -> str:
    counts = {
        "added": rows.added,
        "with a corrected gold answer": len(rows.corrected),
        "removed or reworded": len(rows.removed),
    }
    if not (listed := ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)):
        return ""
    regraded = " A corrected question keeps its answers, which are graded again." if rows.corrected else ""
    return f"Your questions: {listed}.{regraded}"
