"""The content of a report, in plain text. The HTML form, the Markdown form and the app lay it out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

from livingarena.engine.analysis.agreement import Agreement
from livingarena.engine.analysis.outside import OutsideRanking
from livingarena.engine.analysis.records import Figure, Finding, Insights
from livingarena.engine.analysis.tradeoffs import Tradeoffs
from livingarena.engine.analysis.weaknesses import WEAKNESSES
from livingarena.engine.analysis.wording import NO_VALUE, judge_name, listed, percent, too_little
from livingarena.engine.compare.choosing import candidate_without_result, comparisons_upto, no_result
from livingarena.engine.compare.costs import side_by_side, with_costs
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.summaries import Summary
from livingarena.engine.compare.trend import MOST_COLUMNS, Trend, trend
from livingarena.engine.config.arena import Arena
from livingarena.engine.operations.blind_review import judge_agreement
from livingarena.engine.operations.status import summarise, unfinished_note
from livingarena.engine.ratings.cells import ratings_note, standing_cells
from livingarena.engine.ratings.standings import FEWEST_GAMES
from livingarena.engine.ratings.table import Standing, Standings
from livingarena.engine.report.reviews import ListedReview, listed_reviews
from livingarena.engine.rules.answer_costs import COST_COLUMNS
from livingarena.engine.rules.facts import RunStarted
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import POINT
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.types import Purpose
from livingarena.engine.sessions.analyses import (
    against_table,
    model_notes,
    session_insights,
    subject_notes,
)
from livingarena.engine.sessions.answer_costs import session_standings
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, day

_MOST_IN_FULL, _COMPARED_QUESTIONS = 30, 20_000
"""The most comparisons that a report shows with their questions, and the most that their banks add up to."""
_RANKS = {"ranks_short": "Rank interval", "tier": "Tier"}
_RATES = {"self_harm_rate": "Vetoed", "hit_rate": "Hit rate", "accuracy": "Accuracy"}
_ROLES: dict[Purpose, str] = {
    "ask": "asking",
    "validate": "validating",
    "answer": "answering",
    "grade": "grading",
    "label": "labelling",
    "check": "checks",
}


class RankedRow(NamedTuple):
    """A row of the leaderboard, with its rating and interval on the scale that ranks the table."""

    row: Standing
    rating: float | None
    low: float | None
    high: float | None
    texts: dict[str, str]
    """The text of each cell of the row, by column: those of `standing_cells`, "rating" and "interval".

    The last two are on the scale that ranks the table.
    """


class ModelLine(NamedTuple):
    """One model's row in the table of calls, tokens and cost."""

    name: str
    source: str
    versions: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: str


@dataclass(frozen=True)
class Report:
    """The report of a tournament. `ProbeReport` changes what differs in a probe."""

    best: ClassVar[str] = "is rated highest"
    tied: ClassVar[str] = "share the highest rating"
    if_unfinished: ClassVar[str] = "Not rated, because unfinished"
    centre: ClassVar[tuple[int, int]] = (1500, 10)
    """A value that the leaderboard's axis always shows, and the axis's finest step."""

    session: Session
    arena: Arena
    ledger: Ledger
    full_ledger: Ledger
    """The session's ledger of results, including the answers that were given in the `comparisons`."""
    standings: Standings
    insights: Insights
    spend: Spend
    comparisons: Sequence[Comparison]
    """The latest comparisons in full, oldest first. `summaries` also has the earlier ones."""
    trend: Trend
    outside: OutsideRanking | None
    agreement: Agreement
    without_result: str
    """The candidate of an attempt that came after the `comparisons` and has no result, or else ""."""

    @staticmethod
    def of(
        session: Session,
        ledger: Ledger | None = None,
        against: str | Path | None = None,
        column: str | None = None,
        comparison: int | None = None,
    ) -> "Report":
        """Builds a session's report as of `ledger` or now. `write_report` explains the other arguments."""
        arena, ledger = session.arena, ledger or session.ledger()
        table = session_standings(session, ledger)
        fitting = _COMPARED_QUESTIONS // max(len(ledger.bank.questions), 1)
        compared = comparisons_upto(session, comparison, min(max(fitting, MOST_COLUMNS), _MOST_IN_FULL))
        full_ledger = session.ledger(with_comparisons=True) if compared else ledger
        compared[-1:] = [with_costs(session, full_ledger, newest) for newest in compared[-1:]]
        return (ProbeReport if arena.is_probe else Report)(
            session=session,
            arena=arena,
            ledger=ledger,
            full_ledger=full_ledger,
            standings=table,
            outside=against_table(session, table, against, column) if against else None,
            insights=session_insights(session, ledger),
            spend=session.spend(),
            comparisons=compared,
            trend=trend(session, compared[-1].number if compared else 0),
            agreement=judge_agreement(session, compared),
            without_result=candidate_without_result(session, compared) if comparison is None else "",
        )

    @property
    def summaries(self) -> list[Summary]:
        """A summary of every comparison, oldest first."""
        return [checkpoint.summary for checkpoint in self.trend.checkpoints]

    def comparison_at(self, position: int) -> Comparison:
        """The full result at this position among the `summaries`, from 1. An older one is read on demand."""
        checkpoint = self.trend.checkpoints[position - 1]
        at_hand = (result for result in self.comparisons if result.number == checkpoint.summary.number)
        return next(at_hand, None) or checkpoint.comparison

    @cached_property
    def tradeoffs(self) -> Tradeoffs:
        """The accuracy, cost and speed of a probe's answerers. A tournament gives no systems."""
        return Tradeoffs.of(self.standings, self.arena.label)

    @property
    def compared(self) -> Tradeoffs:
        """The accuracy, cost and speed of the two models of the newest comparison."""
        return side_by_side(self.comparisons[-1], self.arena.label) if self.comparisons else Tradeoffs(())

    @property
    def scale(self) -> str:
        """The name of the figure that ranks the leaderboard, such as `Strength`."""
        return self.standings.ranked_by.capitalize()

    @property
    def columns(self) -> dict[str, str]:
        """The headings of the leaderboard's columns after the rating and its interval, by their keys."""
        columns = self._columns()
        return {
            key: columns[key] for key in columns if any(place.texts[key] != NO_VALUE for place in self.places)
        }

    def _columns(self) -> dict[str, str]:
        elo = {"elo": "Elo"} if self.standings.ranked_by == "strength" else {}
        return {**_RANKS, **elo, "record": "Won-drawn-lost"}

    @cached_property
    def places(self) -> list[RankedRow]:
        basis, places = self.standings.ranked_by, []
        for row in self.standings.players:
            rating, low, high = row.on_scale(basis)
            texts = standing_cells(row, to=" to ")
            texts["rating"] = texts[basis]
            texts["interval"] = row.status if low is None else texts[f"{basis}_interval"]
            places.append(RankedRow(row, rating, low, high, texts))
        return places

    @property
    def summary(self) -> str:
        """One line with the session's size, cost and date."""
        finished = sum(game.finished for game in self.ledger.games.values())
        of = f"{finished:,} of " if finished < len(self.ledger.games) else ""
        games = of + counted(len(self.ledger.games), self.arena.kind.game)
        imported = len(self.ledger.bank.imported())
        return " · ".join(
            (
                counted(len(self.standings.players), self.arena.kind.ranked),
                *(
                    (games, counted(len(self.ledger.rounds), "round"))
                    if self.ledger.games or not imported
                    else ()
                ),
                *([counted(imported, "imported question")] if imported else ()),
                str(self.spend.total),
                day(self.session.last_run(playing=True)[0].at),
            )
        )

    @property
    def leader(self) -> str:
        """A sentence on who leads the leaderboard, and whether the lead is beyond chance."""
        label = self.arena.label
        tiered = [row for row in self.standings.players if row.tier]
        if len(tiered) < 2:
            return self._early_leader()
        leaders = [label(row.name) for row in tiered if row.rank == tiered[0].rank]
        rivals = [label(row.name) for row in tiered[len(leaders) :] if row.rank_low == 1]
        among = (
            " of the players whose rating has an interval"
            if len(tiered) < len(self.standings.players)
            else ""
        )
        lead = f"{listed(leaders)} {self.tied if len(leaders) > 1 else self.best}{among}"
        if rivals:
            return f"{lead}, but {listed(rivals)} could also be first."
        return f"{lead}." if len(leaders) > 1 else f"{lead}, and its lead is beyond chance."

    def _early_leader(self) -> str:
        """The sentence for a leaderboard in which fewer than two models have an interval."""
        label, games, (first, *rest) = self.arena.label, self.ledger.rated_games(), self.standings.players
        if not games:
            return too_little("no game has finished")
        varied = ", with results that vary" if self.standings.ranked_by == "elo" else ""
        needs = f"A rating needs {FEWEST_GAMES} games for each player{varied}."
        if len(games) > 1:
            record = f"{counted(first.wins, 'win')} in {counted(first.games, 'game')}"
            level = rest[0].rank == first.rank
            return f"{label(first.name)} {'shares the lead' if level else 'leads'}, with {record}. {needs}"
        [game] = games
        (high, winner), (low, loser) = sorted(
            zip(game.tenths, (game.first, game.second), strict=True), reverse=True
        )
        result = f"{label(winner)} {'drew with' if high == low else 'beat'} {label(loser)}"
        return f"{result} in the one game played, {high / POINT:g} to {low / POINT:g}. {needs}"

    @property
    def headline(self) -> str:
        """The newest comparison's verdict, in a few words."""
        newest, label = self.comparisons[-1], self.arena.label
        verdict = {"inconclusive": "has no verdict", "unfinished": "has no verdict yet"}.get(newest.state)
        against = f"against {label(newest.baseline)} on {day(newest.at)}"
        return f"{label(newest.candidate)} {verdict or newest.state} {against}."

    @property
    def glossary(self) -> tuple[str, ...]:
        """Sentences that explain the leaderboard's words to a reader who has only the report."""
        tiers = ["A bar is a 95% interval. A tier is clearly behind the leader of the one above."]
        return *self._terms(), *(tiers if "tier" in self.columns else ())

    def _terms(self) -> tuple[str, ...]:
        ratings = ratings_note(self.standings.ranked_by)
        return "A hit is a valid question that the opponent got wrong, and more hits win a game.", ratings

    @property
    def _pairing(self) -> str:
        return self.arena.pairing

    @property
    def rates(self) -> dict[str, str]:
        """The headings of the Markdown leaderboard's columns of rates, such as "Hit rate", by their keys."""
        return _RATES

    @property
    def beside_leaderboard(self) -> list[Figure]:
        """The figures that the Markdown summary shows under the leaderboard."""
        return []

    @property
    def ranking_notes(self) -> tuple[str, ...]:
        """The notes on the standings, except those already given as a warning or a finding."""
        said = {*self.cautions, *(finding.text for finding in self.findings)}
        return tuple(note for note in self.standings.notes if note not in said)

    @property
    def other_findings(self) -> list[Finding]:
        """The findings that are not about the ranking, the named weaknesses or the newest comparison."""
        shown = {"outside", *(figure.id for figure in self.figures)} - {WEAKNESSES}
        return [finding for finding in self.findings if finding.figure in shown]

    @property
    def findings(self) -> list[Finding]:
        """Every finding, starting with the newest comparison, since a release depends on that."""
        return [
            *(Finding(f"comparison-{result.number}", result.sentence) for result in self.comparisons[-1:]),
            *([Finding("trend", self.trend.sentence)] if len(self.comparisons) > 1 else ()),
            *(finding for finding in self.insights.findings if finding.figure == WEAKNESSES),
            *([Finding("leaderboard", self.leader)] if len(self.standings.players) > 1 else ()),
            *(finding for finding in self.insights.findings if finding.figure != WEAKNESSES),
            *([Finding("outside", self.outside.sentence)] if self.outside else ()),
        ]

    @cached_property
    def figures(self) -> list[Figure]:
        """The figures that have data. Players are in the leaderboard's order, unless a figure has its own."""
        order = {row.name: at for at, row in enumerate(self.standings.players)}
        named = {finding.figure for finding in self.insights.findings}
        shown = (
            figure
            for figure in self.insights.figures
            if figure.has_data or (figure.rows and figure.id in named)
        )

        def ranked(figure: Figure) -> Figure:
            named = (row for row in figure.rows if row.player)
            players = iter(sorted(named, key=lambda row: order.get(row.player or "", len(order))))
            return replace(figure, rows=tuple(next(players) if row.player else row for row in figure.rows))

        return [figure if figure.id == "self_harm" else ranked(figure) for figure in shown]

    @cached_property
    def reviewed(self) -> list[ListedReview]:
        return listed_reviews(self.full_ledger, self.comparisons)

    @property
    def cautions(self) -> Iterator[str]:
        """The warnings that a reader needs before any result, such as that the models are simulated."""
        arena = self.arena
        if self.without_result:
            yield f"{no_result(arena.label(self.without_result))} Every result here is from before it."
        if simulated := [name for name in arena.names if arena.spec(name).simulated]:
            who = "All the models are" if len(simulated) == len(arena.names) else "Models marked (sim) are"
            yield f"{who} simulated: their results and costs say nothing about any real model."
        if unfinished := self.ledger.unfinished_games():
            why = summarise(self.session.path).problem or "The run is going on."
            yield f"{self.if_unfinished}: {counted(unfinished, arena.kind.game)}. {why}"
        elif note := unfinished_note(self.session, self.ledger):
            yield note
        yield from subject_notes(arena)
        if reviewed := self.reviewed:
            changed = sum(1 for one in reviewed if not one.turn or one.turn.outcome != one.turn.played)
            what = counted(len(reviewed), arena.kind.reviewed)
            yield (f"Reviewed: {what}, of which {changed:,} changed. All figures follow the reviews.")

    @property
    def provenance(self) -> list[str]:
        """Notes on what happened during the run, such as a changed setting or rounds that were set aside."""
        label = self.arena.label
        notes = model_notes(self.session, self.ledger)
        aside = Counter(
            attempt.model for match in self.ledger.matches() for attempt in match.set_aside if attempt.model
        )
        rows = {row.name: row for row in self.standings.players}
        for name, times in aside.most_common():
            note = f"{label(name)} caused {counted(times, 'round')} to be set aside."
            if (row := rows.get(name)) and row.unanswered:
                note += (
                    f" With the {row.unanswered:,} that it did not answer counted wrong, its accuracy is "
                    f"{percent(row.strict_accuracy)}, not {percent(row.accuracy)}."
                )
            notes.append(note)
        return notes

    @property
    def setup(self) -> dict[str, str]:
        """The settings of the session, by the names under which they are shown."""
        arena, runs = self.arena, self.session.facts(RunStarted, "plays")
        playing = []
        for judge in dict.fromkeys(arena.judges):
            identity = arena.spec(judge).identity
            if players := [name for name in arena.in_matches if arena.spec(name).identity == identity]:
                playing.append(judge_name(judge, players, arena.label))
        optional = {
            "Subject": self.ledger.subject.about,
            "Documents": self.ledger.subject.size_note,
            "Askers": ", ".join(map(arena.label, arena.askers)),
            "Judges": ", ".join(map(arena.label, arena.judges)),
            "Judges that also play": ", ".join(playing) or ("none" if arena.judged else ""),
        }
        if self.ledger.games:
            games = (
                f", {counted(arena.games, arena.kind.game)} a pair" if arena.pairing == "round-robin" else ""
            )
            optional["Pairing"] = self._pairing + games + (", with self-play" if arena.self_play else "")
            optional["Rounds in a match"] = str(arena.rounds)
        return {
            **{name: text for name, text in optional.items() if text},
            "Pace": arena.pace,
            "Seed": str(arena.seed),
            "Runs started": " to ".join(dict.fromkeys(day(run.at) for run in (runs[0], runs[-1]))),
            "LivingArena": ", ".join(dict.fromkeys(run.version for run in runs)),
        }

    @property
    def models(self) -> list[ModelLine]:
        """A line for each model. Addresses and folders are left out, since reports are shared."""
        versions, lines = self.session.versions(), []
        for name in dict.fromkeys((*self.arena.names, *(model for model, _ in self.spend.tallies))):
            tally, source = self.spend.of(name), name
            if name in self.arena.names or name in self.arena.models:
                spec = self.arena.spec(name)
                model = (
                    spec.model.replace("\\", "/").rpartition("/")[2]
                    if spec.local or spec.kind.custom
                    else spec.model
                )
                given = spec.model_dump(include={"effort", "temperature", "max_tokens"}, exclude_none=True)
                source = ", ".join((f"{spec.provider}:{model}", *(f"{k} {v}" for k, v in given.items())))
                source += ", with a system prompt" if spec.system_prompt else ""
            used = (tally.calls, tally.input_tokens, tally.output_tokens, str(tally))
            lines.append(ModelLine(self.arena.label(name), source, ", ".join(versions.get(name, ())), *used))
        return lines

    @property
    def cost(self) -> str:
        """A sentence on the session's cost, in total and by role."""
        tallies = {role: self.spend.of(purpose=purpose) for purpose, role in _ROLES.items()}
        parts = ", ".join(f"{role} {tally}" for role, tally in tallies.items() if tally.usd)
        return self.spend.total.sentence + (f" By role: {parts}." if parts else "")


class ProbeReport(Report):
    """The report of a probe, whose answerers are ranked by accuracy."""

    best = "is the most accurate"
    tied = "tie for the highest accuracy"
    if_unfinished = "Unfinished"
    centre = (100, 1)

    def _columns(self) -> dict[str, str]:
        return {
            "right": "Right",
            "difference": "To leader",
            "difference_interval": "Paired interval",
            **_RANKS,
        }

    def _early_leader(self) -> str:
        first, *rest = self.standings.players
        if rest or not first.faced:
            return too_little("it takes more questions")
        right = f"{percent(first.accuracy)} of {counted(first.faced, 'question')}"
        return f"{self.arena.label(first.name)} got {right} right."

    def _terms(self) -> tuple[str, ...]:
        return ()

    @property
    def _pairing(self) -> str:
        return "each asker with each answerer"

    @property
    def rates(self) -> dict[str, str]:
        return COST_COLUMNS

    @property
    def beside_leaderboard(self) -> list[Figure]:
        return [self.insights.figure("dimension_accuracy")]
