"""Each model's page: what it missed, what was vetoed, and where it is weak."""

from collections import defaultdict

from livingarena.engine.analysis.records import Insights, Label, ModelPage, Rates, Weakness
from livingarena.engine.analysis.wording import listed, percent_of
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.listing import Entry
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.results import USERS_QUESTIONS
from livingarena.engine.rules.types import Dimension, RoundKey
from livingarena.engine.subjects.subject import DimensionSpec
from livingarena.engine.text import counted

_MOST_WEAKNESSES = 12


def pages(data: Insights, ledger: Ledger, probe: ProbeResults | None, label: Label) -> dict[str, ModelPage]:
    missed: dict[str, list[Entry]] = defaultdict(list)
    vetoed: dict[str, list[RoundKey]] = defaultdict(list)
    for match in (match for game in ledger.rival_games() for match in game.matches):
        for scored in match.rounds:
            if scored.outcome == "hit":
                missed[scored.answerer].append(scored)
            elif scored.outcome == "self_harm":
                vetoed[scored.asker].append(scored.key)
    if probe:
        missed.clear()
        for name, results in probe.results.items():
            missed[name] = [question for question in probe.questions if not results[question.key].correct]
    return {
        name: ModelPage(
            name,
            _summary(label(name), rates),
            tuple(_weakness(data.subject[key], rates, missed[name], label) for key in _below_average(rates)),
            tuple(miss.key for miss in missed[name]),
            tuple(vetoed[name]),
        )
        for name, rates in data.players.items()
    }


def _summary(name: str, rates: Rates) -> str:
    parts = (
        (rates.accuracy, "got {} valid questions right"),
        (rates.hit_rate, "stumped opponents with {} of its own"),
        (rates.self_harm_rate, "had {} questions vetoed"),
    )
    said = [text.format(percent_of(rate)) for rate, text in parts if rate.n]
    return f"{name} {listed(said)}." if said else f"{name} has not played another model yet."


def _below_average(rates: Rates) -> list[Dimension]:
    known = {key: d.accuracy.value for key, d in rates.dimensions.items() if d.accuracy.value is not None}
    below = [key for key in known if known[key] < (rates.accuracy.value or 0) or rates.dimensions[key].weak]
    surest = sorted(
        below, key=lambda key: (not rates.dimensions[key].weak, rates.dimensions[key].accuracy.high or 1)
    )
    return sorted((key for key in below if key in surest[:_MOST_WEAKNESSES]), key=known.__getitem__)


def _weakness(spec: DimensionSpec, rates: Rates, missed: list[Entry], label: Label) -> Weakness:
    hits: dict[str, list[RoundKey]] = defaultdict(list)
    for miss in missed:
        if miss.dimension == spec.name:
            hits[miss.asker].append(miss.key)
    found_by = {name: tuple(keys) for name, keys in sorted(hits.items(), key=lambda item: -len(item[1]))}
    there = rates.dimensions[spec.name]
    finders = ", ".join(f"{label(name)} ×{len(keys)}" for name, keys in list(found_by.items())[:4])
    if len(found_by) > 4:
        finders += f" and {counted(len(found_by) - 4, 'other')}"
    verdict = "a weak spot beyond chance" if there.weak else "which could be chance"
    by_whom = f"; found by {finders}" if found_by.keys() - {USERS_QUESTIONS} else ""
    sentence = f"{spec.title}: {percent_of(there.accuracy)} right, {verdict}{by_whom}."
    return Weakness(spec.name, there.accuracy, there.weak, found_by, sentence)
