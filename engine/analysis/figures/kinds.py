"""A probe's figures by kind of question: accuracy on each, and the points that rewording costs."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple, get_args

from livingarena.engine.analysis.arrays import CORRECT, HIT, RoundArrays
from livingarena.engine.analysis.records import Estimate, Figure, Finding, Label, Row
from livingarena.engine.analysis.wording import cell, in_points, percent_of, too_little
from livingarena.engine.rules.bank import Result
from livingarena.engine.rules.kind_dealing import WORDINGS
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.types import RoundKey, Wording
from livingarena.engine.stats.paired import Paired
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
    reworded: RoundKey
    original: RoundKey
    wording: Wording


def accuracy_by_kind(table: RoundArrays, probe: ProbeResults) -> ByAnswerer:
    """Each answerer's accuracy on each kind. Empty if all the questions are direct."""
    asked = {question.kind for question in probe.questions}
    if asked <= {"direct"}:
        return {}

    def accuracy(name: str, kind: QuestionKind) -> Estimate:
        results = {key: result for key, result in probe.results[name].items() if result.question.kind == kind}
        faced = table.faced_by(name, results)
        return faced.rate(faced.outcome == CORRECT, faced.outcome >= CORRECT, faced.outcome == HIT)

    kinds = [kind for kind in get_args(QuestionKind) if kind in asked]
    return {name: {kind: accuracy(name, kind) for kind in kinds} for name in probe.results}


def wording_costs(probe: ProbeResults, rewordings: Sequence[Rewording]) -> ByAnswerer:
    """Each answerer's accuracy on the originals less that on their rewordings: for "all", and by wording."""
    counting = {question.key for question in probe.questions}
    pairs = [pair for pair in rewordings if pair.reworded in counting and pair.original in counting]
    groups = {"all": pairs} | {way: [pair for pair in pairs if pair.wording == way] for way in WORDINGS}
    return {
        name: {way: _cost(results, group) for way, group in groups.items() if group}
        for name, results in probe.results.items()
        if pairs
    }


def _cost(results: Mapping[RoundKey, Result], pairs: Sequence[Rewording]) -> Estimate:
    lost = {pair: int(results[pair.original].correct) - int(results[pair.reworded].correct) for pair in pairs}
    # Each pair has an original of its own, which was drawn at random.
    paired = Paired((pair.original, loss) for pair, loss in lost.items())
    low, high = (paired.low(_Z), paired.high(_Z)) if len(pairs) > 1 else (None, None)
    keys = [
        key for pair in sorted(pairs, key=lambda pair: -lost[pair]) for key in (pair.reworded, pair.original)
    ]
    return Estimate(sum(lost.values()) / len(pairs), low, high, len(pairs), rounds=keys.copy)


def _is_beyond_chance(cost: Estimate) -> bool:
    return cost.low is not None and cost.low > 0


def wording_findings(costs: ByAnswerer, label: Label) -> list[Finding]:
    return [
        Finding("wording", f"Rewording a question costs {label(name)} {in_points(own['all'])}.", name)
        for name, own in costs.items()
        if _is_beyond_chance(own["all"])
    ]


def kind_figures(kinds: ByAnswerer, costs: ByAnswerer, label: Label) -> Iterator[Figure]:
    """None if all the questions are direct."""
    if kinds:
        cells = [(name, kind, rate) for name, own in kinds.items() for kind, rate in own.items()]
        name, kind, lowest = min(cells, key=lambda found: found[2].value or 0)
        yield Figure(
            id="kinds",
            section="Players",
            title="Accuracy by kind of question",
            sentence=f"The lowest is that of {label(name)} on {kind} questions: {percent_of(lowest)}.",
            definition="The right reply to an unanswerable question declines, and that to a false premise "
            "corrects it.",
            kind="table",
            heading="Answerer",
            columns=tuple(kinds[name]),
            rows=tuple(Row(label(who), tuple(map(cell, own.values())), who) for who, own in kinds.items()),
        )
    if costs:
        name = max(costs, key=lambda who: costs[who]["all"].value or 0)
        most = costs[name]["all"]
        sentence = f"Rewording costs {label(name)} {in_points(most)}, over {most.n:,} pairs."
        yield Figure(
            id="wording",
            section="Players",
            title="What wording costs",
            sentence=sentence if most.n > 1 else too_little("only one question has been reworded"),
            definition="Accuracy on the original questions less accuracy on the same questions reworded, "
            "in percentage points.",
            kind="table",
            heading="Answerer",
            columns=tuple(_WORDING_TITLES[way] for way in costs[name]),
            rows=tuple(_cost_row(who, own, label) for who, own in costs.items()),
        )


def _cost_row(name: str, costs: Mapping[str, Estimate], label: Label) -> Row:
    cells = (
        cell(cost, "points", marked=way == "all" and _is_beyond_chance(cost)) for way, cost in costs.items()
    )
    return Row(label(name), tuple(cells), name)
