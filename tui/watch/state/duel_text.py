"""The lines that stay in view in the duel: the answers, the votes, a round's result and a game's summary."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from textual.content import Content

from livingarena.engine.ratings.elo import elo_change
from livingarena.engine.rules.final_answer import final_answer
from livingarena.engine.rules.ledger import Game, Match, Round
from livingarena.engine.rules.listing import result_of, turns
from livingarena.engine.rules.panel import counted_as
from livingarena.engine.rules.points import POINT, bonus_rounds, hit_worth
from livingarena.engine.rules.printed import stated_output
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, Dimension, Step
from livingarena.engine.text import counted, last_line, one_line
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import Passage, RoundText
from livingarena.tui.widgets import prose, safe

_LABEL = 14
_SHORTEST_NAME = 8
_WAITING = {
    "asking": "{asker} is writing a question",
    "validating": "The judges are checking the question",
    "answering": "{answerer} is answering",
    "grading": "The judges are grading the answer",
    "no answer": "{answerer} gave no answer",
    "unfinished": "This round was left unfinished",
    "to come": "{asker} asks next",
}


class Banner(NamedTuple):
    """The two lines below the duel's cards."""

    headline: Content
    reason: Content


def _row(label: str, value: Content, width: int, most: int = 1) -> list[Content]:
    room = max(width - _LABEL, 8)
    lines = value.wrap(room) if most > 1 and value.cell_length > room else [value]
    if len(lines) > most:
        lines = [*lines[: most - 1], lines[most - 1].rstrip() + " …"]
    labels = (Content.styled(f"{'' if at else label:{_LABEL}}", "$muted") for at in range(len(lines)))
    return [lead + safe.fit(line, room) for lead, line in zip(labels, lines, strict=True)]


def _value(text: str, scene: Scene) -> Content:
    if scene.ledger.subject.traits.gold_form == "prose":
        return prose.first_line(text).stylize("bold")
    return safe.content(text[:600].replace("\n", " ⏎ "), "bold")


class JudgedFeet:
    """The lines that stay at the foot of the two cards, for a subject with judges."""

    def __init__(self, scene: Scene, text: RoundText, width: int, most: int) -> None:
        """Prepares the lines for one round. `most` is the number of lines that an answer may take."""
        self._scene, self._text, self._width, self._most = scene, text, width, most

    def asker(self) -> list[Content]:
        gold, label = self._text.gold, self._scene.ledger.subject.traits.gold_label
        shown = (
            Content.styled("▒▒▒ hidden until grading", "$muted")
            if gold is None
            else _value(gold, self._scene)
        )
        return _row(label, shown, self._width, self._most) + self._validity()

    def answerer(self) -> list[Content]:
        text = self._text
        if text.imported:
            given_to = turns(self._scene.ledger, text.key)
            right = sum(1 for turn in given_to if turn.outcome == "correct")
            return _row("Right?", Content(f"{right} of {counted(len(given_to), 'answerer')}"), self._width)
        if text.scored and text.scored.played == "self_harm":
            return [Content.styled("A vetoed question is not answered.", "$muted"), Content()]
        final = Content()
        if (given := text.attempt.answer(text.answerer)) and given.no_answer:
            final = Content.styled("none", "$warning")
        elif given:
            final = _value(self._final(given.text) or last_line(given.text), self._scene)
        return _row("Final answer", final, self._width, self._most) + self._grade()

    def _validity(self) -> list[Content]:
        if self._text.imported:
            return _row("Valid?", Content.styled("It is your own", "$muted"), self._width)
        return _votes(self._scene, self._text.attempt, "validate", "", self._width)

    def _final(self, reply: str) -> str:
        return final_answer(reply) or stated_output(reply)

    def _grade(self) -> list[Content]:
        return _votes(self._scene, self._text.attempt, "grade", self._text.answerer, self._width)


class ProgramFeet(JudgedFeet):
    """The lines at the foot of the cards in the code game, where a program's output replaces the votes."""

    def _validity(self) -> list[Content]:
        ran = None if self._text.gold is None else self._text.attempt.run
        sign, colour = marks.VOTES["INVALID" if ran and ran.fault else "VALID"]
        output = Content.styled(f"{sign} ", colour) + _value(ran.output, self._scene) if ran else Content()
        return _row("Real output", output, self._width, self._most)

    def _final(self, reply: str) -> str:
        return stated_output(reply)

    def _grade(self) -> list[Content]:
        played = self._text.scored and self._text.scored.played
        said, colour = ("✓ the same line", "$correct") if played == "correct" else ("✗ another line", "$hit")
        return _row("Right?", Content.styled(said if played else "", colour), self._width)


def feet(scene: Scene, text: RoundText, width: int, most: int) -> JudgedFeet:
    return (JudgedFeet if scene.arena.judged else ProgramFeet)(scene, text, width, most)


def _votes(scene: Scene, attempt: Attempt, step: Step, answerer: str, width: int) -> list[Content]:
    """Returns a line with every judge's vote, and the judges' names if there is room to tell them apart."""
    cast = {vote.seat: vote for vote in attempt.panel(step, answerer)}
    judges = dict(enumerate(scene.arena.judges, 1)) | {seat: vote.judge for seat, vote in cast.items()}
    signs = [
        Content.styled(*marks.VOTES[cast[seat].verdict]).stylize("bold") if seat in cast else Content("·")
        for seat in judges
    ]
    names = list(map(scene.label, judges.values()))
    label, room = "Valid?" if step == "validate" else "Right?", (width - _LABEL + 2) // len(judges) - 4
    if sum(len(name) + 4 for name in names) <= width - _LABEL + 2:
        room = width
    short = [safe.name(name, room) for name in names]
    distinct = len({name.plain for name in short}) == len(set(names))
    if distinct and room >= min(_SHORTEST_NAME, max(map(len, names))):
        named = (sign + " " + name.stylize("$muted") for sign, name in zip(signs, short, strict=True))
        return _row(label, Content("  ").join(named), width)
    gap = " " if 2 * len(signs) < width - _LABEL else ""
    whose = Content.styled(f"  {counted(len(signs), 'judge')}" if gap else "", "$muted")
    return _row(label, Content(gap).join(signs) + whose, width)


def worth(scene: Scene, match: Match, number: int) -> Content:
    """Returns a line that says how many points the asker gets for a wrong answer in round `number`."""
    if number in bonus_rounds(match.length):
        return Content.assemble(("BONUS", "$bonus bold"), " any hit is worth 1")
    hits = Counter(played.dimension for played in match.rounds[: number - 1] if played.outcome == "hit")
    less = (
        f", {hit_worth(times, False) / POINT:g} in {dimension_name(scene, name)}"
        for name, times in hits.most_common()
        if hit_worth(times, False) < POINT
    )
    return safe.line(f"A hit is worth 1{''.join(less)}")


def dimension_name(scene: Scene, name: Dimension | None) -> str:
    if not name:
        return ""
    spec = scene.ledger.subject[name]
    return spec.name if spec.title == spec.name else spec.short_title


def round_banner(scene: Scene, text: RoundText, width: int) -> Banner:
    """Returns a round's result. Until it has one, the banner says what it waits for, and the last result."""
    match, label, probe = text.match, scene.label, scene.arena.is_probe
    if match is None:
        return Banner(Content(), Content.styled("Struck on review." if text.strike else "", "$warning"))
    if scored := text.scored:
        colour = marks.side_colour(
            match, asking=scored.outcome == "self_harm" or (scored.outcome == "hit" and not probe)
        )
        word = Content.styled(
            f" {marks.outcome(scored, scene.ledger).plain} ", f"bold reverse {marks.COLOURS[scored.outcome]}"
        )
        award = marks.award(scored, label, probe, width - 14).stylize(f"bold {colour}")
        return Banner(
            word + "  " + award,
            (prose.first_line if scene.arena.judged else safe.line)(_why(scene, scored, text.attempt, width)),
        )
    waiting = _WAITING[text.step].format(asker=label(match.asker), answerer=label(match.answerer))
    before = Content()
    if match.rounds:
        last = match.rounds[-1]
        award = marks.award(last, label, probe, width - 22)
        outcome = marks.outcome(last, scene.ledger)
        before = Content.styled(f"Round {last.key.round}: ", "$muted") + outcome + " " + award
    return Banner(safe.line(marks.addressed(f"{waiting}…"), "$primary italic"), before)


def _why(scene: Scene, scored: Round, attempt: Attempt, width: int) -> str:
    if scored.review and scored.outcome != scored.played:
        return f"{'Struck' if scored.outcome == 'self_harm' else 'Overruled'} on review. {scored.review.note}"
    if scored.outcome == "self_harm":
        vetoes = [vote for vote in attempt.panel("validate") if vote.verdict == "INVALID"]
        if not vetoes:
            return attempt.veto()
        # A judge reasons first, so the fault that it found is at the end.
        judge, reason = scene.label(vetoes[0].judge), " ".join(attempt.veto()[-2000:].split())
        room = max(width - len(judge) - 3, 20)
        return f"{judge}: {reason if len(reason) <= room else '…' + reason[-room:].partition(' ')[2]}"
    votes = attempt.panel("grade", scored.answerer)
    kind = attempt.question.kind if attempt.question else "direct"
    verdicts = [counted_as(vote.verdict, kind) for vote in votes]
    agreeing = verdicts.count("CORRECT" if scored.played == "correct" else "WRONG")
    by = f", say {agreeing} of {len(votes)} judges" if len(votes) > 1 else ""
    if scored.outcome == "correct":
        return f"The answer was right{by}."
    result = result_of(scene.ledger, scored)
    why = "The reply declined to answer." if result and result.declined else f"The answer was wrong{by}."
    if scored.no_answer:
        why = f"There was no answer: it was {NO_ANSWER_CAUSES[scored.no_answer]}."
    if scored.asker_tenths < POINT and scene.arena.kind.has_points:
        why += f" After two in {dimension_name(scene, scored.dimension)}, a hit earns less."
    return why


def game_banner(scene: Scene, game: Game, width: int, rematch_key: str) -> Banner:
    """Returns the winner of a finished game, and the change in Elo."""
    headline = Content.styled(" A draw ", "bold reverse")
    if game.score != 0.5:
        side = int(game.score == 0)
        name = safe.name(scene.label((game.first, game.second)[side]), width - 10)
        headline = (" " + name + f" {marks.verb_for(name.plain, 'win')} ").stylize(
            f"bold reverse {marks.SIDES[side]}"
        )
    change = elo_change(scene.ledger, game.number)
    unrated = "Self-play is not rated." if game.self_play else "A person's game is not rated."
    said = unrated if change is None else f"Elo {change:+z.1f} : {-change:+z.1f}."
    again = (
        Content.assemble(" Press ", (rematch_key, "bold $primary"), " for a rematch.") if rematch_key else ""
    )
    return Banner(headline, Content.styled(f"Only hits decide a game. {said}", "$muted") + again)


def hits_of(scene: Scene, match: Match) -> Iterator[Passage]:
    """Yields the text that lists the questions with which a match's asker scored, for a game's summary."""
    hits = [played for played in match.rounds if played.outcome == "hit"]
    earned = marks.points(sum(hit.asker_tenths for hit in hits))
    said = f"{counted(len(hits), 'hit')}, worth {earned}" if hits else "No hit"
    yield Passage("", head=Content.styled(said, "bold"))
    for hit in hits:
        asked = scene.transcript(hit.key).attempts[hit.attempt].question
        where = f"Round {hit.key.round}, {dimension_name(scene, hit.dimension)}"
        head = Content.styled(f"● {marks.points(hit.asker_tenths, signed=True):5}", "$hit") + safe.line(where)
        question = one_line(re.sub(r"```\w*", " ", asked.question[:600])) if asked else ""
        yield Passage("", question, head, style="$muted", max_lines=2)


def summary_foot(scene: Scene, asked: Match, faced: Match, width: int) -> list[Content]:
    """Returns a player's figures in a game, given the match that it asked in and the one that it faced."""
    valid = [played for played in faced.rounds if played.outcome != "self_harm"]
    missed = Counter(played.dimension for played in valid if played.outcome == "hit")
    [(name, times)] = missed.most_common(1) or [(None, 0)]
    there = f"{times} of {sum(played.dimension == name for played in valid)}" if times else ""
    vetoed = len(asked.rounds) - asked.hits - asked.correct
    return [
        *_row("Answered", Content(f"{faced.correct} of {len(valid)} right"), width),
        *_row("Vetoed", Content(f"{vetoed} of its {len(asked.rounds)}"), width),
        *_row(
            "Weakest in", safe.line(dimension_name(scene, name) or "nothing", "bold" if times else ""), width
        ),
        *_row("Missed there" if times else "", Content(there), width),
    ]
