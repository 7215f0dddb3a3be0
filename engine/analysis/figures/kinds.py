"""A probe's figures by kind of question: accuracy on each kind, and the points that rewording costs."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple, get_args

from livingarena.engine.analysis.arrays import CORRECT, HIT, RoundArrays
from livingarena.engine.analysis.rates import differ_significantly
from livingarena.engine.analysis.records import Estimate, Figure, Finding, Label, Row
from livingarena.engine.analysis.wording import cell, in_points, percent_of, too_little
from livingarena.engine.rules.kind_dealing import WORDINGS
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import RoundKey, Wording
from livingarena.engine.stats.paired import Paired
from livingarena.engine.stats.sampling import FAMILY_RISK
from livingarena.engine.subjects.question_kinds import QuestionKind

ByAnswerer = Mapping[str, Mapping[str, Estimate]]
_Z = NormalDist().inv_cdf(0.975)
_WORDING_TITLES = {
    "all": "Any wording",
    "typos": "Typing errors",
    "casual": "Casual",
    "language": "Other language",
}


class Rewording(NamedTuple):
    """The rounds of a reworded question and of its original."""

    reworded: RoundKey
    original: RoundKey
    wording: Wording


class KindAnalysis:
    """The numbers, findings and figures by kind. All are empty unless a probe has more than one kind."""

    def __init__(
        self, table: RoundArrays, probe: ProbeResults | None, rewordings: Sequence[Rewording]
    ) -> None:
        self.accuracy = _accuracy_by_kind(table, probe) if probe else {}
        """Each answerer's accuracy on each kind."""
        self.wording_cost: dict[str, dict[str, Estimate]] = {}
        """Each answerer's accuracy on originals less that on their rewordings: for "all", and by wording."""
        self._weak_kinds = _weak_kinds(self.accuracy)
        self._hurt_by_wording: list[str] = []
        counting = {question.key for question in probe.questions} if probe else set()
        pairs = [pair for pair in rewordings if pair.reworded in counting and pair.original in counting]
        if not (probe and pairs):
            return
        groups = {"all": pairs} | {way: [pair for pair in pairs if pair.wording == way] for way in WORDINGS}
        z = NormalDist().inv_cdf(1 - FAMILY_RISK / len(probe.results))
        for name, results in probe.results.items():
            self.wording_cost[name] = {way: _cost(results, group) for way, group in groups.items() if group}
            if _paired(results, pairs).side(z) > 0:
                self._hurt_by_wording.append(name)

    def findings(self, label: Label) -> Iterator[Finding]:
        for name, kind in self._weak_kinds:
            rates = self.accuracy[name]
            text = (
                f"{label(name)} is weak on {_in_words(kind)} questions: {percent_of(rates[kind])}, "
                f"against {percent_of(rates['direct'])} direct ones."
            )
            yield Finding("kinds", text, name)
        for name in self._hurt_by_wording:
            cost = in_points(self.wording_cost[name]["all"])
            yield Finding("wording", f"Rewording a question costs {label(name)} {cost}.", name)

    def figures(self, label: Label) -> Iterator[Figure]:
        if self.accuracy:
            yield self._accuracy_figure(label)
        if self.wording_cost:
            yield self._wording_figure(label)

    def _accuracy_figure(self, label: Label) -> Figure:
        cells = [(name, kind) for name, rates in self.accuracy.items() for kind in rates]
        worst, worst_kind = min(cells, key=lambda place: self.accuracy[place[0]][place[1]].value or 0)
        lowest = percent_of(self.accuracy[worst][worst_kind])

        def row(kind: str) -> Row:
            by_answerer = self.accuracy.items()
            cells = (
                cell(rates[kind], marked=(name, kind) in self._weak_kinds) for name, rates in by_answerer
            )
            return Row(kind, tuple(cells))

        return Figure(
            id="kinds",
            section="Players",
            title="Accuracy by kind of question",
            sentence=f"The lowest is that of {label(worst)} on {_in_words(worst_kind)} questions: {lowest}.",
            definition="The right reply to an unanswerable question declines, and the right reply to a false "
            "premise corrects it. A marked kind is missed more often than direct questions, beyond chance.",
            kind="table",
            heading="Kind",
            columns=tuple(map(label, self.accuracy)),
            rows=tuple(map(row, self.accuracy[worst])),
        )

    def _wording_figure(self, label: Label) -> Figure:
        costs = self.wording_cost
        worst = max(costs, key=lambda name: costs[name]["all"].value or 0)
        most = costs[worst]["all"]
        sentence = f"Rewording costs {label(worst)} {in_points(most)}, over {most.n:,} pairs."

        def row(way: str) -> Row:
            marked = self._hurt_by_wording if way == "all" else []
            cells = (cell(costs[name][way], "points", marked=name in marked) for name in costs)
            return Row(_WORDING_TITLES[way], tuple(cells))

        return Figure(
            id="wording",
            section="Players",
            title="What wording costs",
            sentence=sentence if most.n > 1 else too_little("only one question has been reworded"),
            definition="Accuracy on the original questions less accuracy on the same questions reworded, "
            "in percentage points.",
            kind="table",
            heading="Wording",
            columns=tuple(map(label, costs)),
            rows=tuple(map(row, costs[worst])),
        )


def _in_words(kind: str) -> str:
    return {"false_premise": "false-premise", "two_passages": "two-passage"}.get(kind, kind)


def _accuracy_by_kind(table: RoundArrays, probe: ProbeResults) -> ByAnswerer:
    asked = {question.kind for question in probe.questions}
    if asked <= {"direct"}:
        return {}

    def accuracy(name: str, kind: QuestionKind) -> Estimate:
        results = {key: result for key, result in probe.results[name].items() if result.question.kind == kind}
        faced = table.faced_by(name, results)
        return faced.rate(faced.outcome == CORRECT, faced.outcome >= CORRECT, faced.outcome == HIT)

    kinds = [kind for kind in get_args(QuestionKind) if kind in asked]
    return {name: {kind: accuracy(name, kind) for kind in kinds} for name in probe.results}


def _weak_kinds(accuracy: ByAnswerer) -> list[tuple[str, str]]:
    """Lists each (answerer, kind of question) with significantly lower accuracy than on direct questions."""
    # A reworded question is set against its own original instead.
    tested = [
        (name, kind)
        for name, rates in accuracy.items()
        for kind in rates
        if "direct" in rates and kind not in ("direct", "reworded")
    ]
    return [
        (name, kind)
        for name, kind in tested
        if differ_significantly(accuracy[name][kind], accuracy[name]["direct"], FAMILY_RISK / len(tested))
    ]


def _loss(results: Mapping[RoundKey, Result], pair: Rewording) -> int:
    """1 if only the original was answered rightly, -1 if only the rewording was, and else 0."""
    original, reworded = results[pair.original].correct, results[pair.reworded].correct
    if original == reworded:
        return 0
    return 1 if original else -1


def _paired(results: Mapping[RoundKey, Result], pairs: Sequence[Rewording]) -> Paired:
    # Each pair has an original of its own, which was drawn at random.
    return Paired((pair.original, _loss(results, pair)) for pair in pairs)


def _cost(results: Mapping[RoundKey, Result], pairs: Sequence[Rewording]) -> Estimate:
    paired = _paired(results, pairs)
    low, high = (paired.low(_Z), paired.high(_Z)) if len(pairs) > 1 else (None, None)
    losses_first = sorted(pairs, key=lambda pair: -_loss(results, pair))
    keys = [key for pair in losses_first for key in (pair.reworded, pair.original)]
    return Estimate(paired.value, low, high, len(pairs), rounds=keys.copy)
