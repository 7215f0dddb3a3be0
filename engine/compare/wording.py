"""A comparison's result, with its table and its sentences."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf

from livingarena.engine.analysis.records import Estimate, Figure, Label, Row
from livingarena.engine.analysis.wording import cell, percent, points
from livingarena.engine.compare.evidence import PairedResults, SavedComparison, scores
from livingarena.engine.compare.results import Comparison, Item, Loss, Pair, Scores
from livingarena.engine.rules.types import Dimension
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import counted

Texts = Callable[[Item], tuple[str, str, str, str, str]]
"""Gives the question, its gold answer, the baseline's reply, the candidate's, and the source."""
_MEND = "Check its token limit, its context and the judges, then compare again."


def describe(
    subject: Subject,
    record: SavedComparison,
    evidence: PairedResults,
    label: Label,
    texts: Texts,
    flags: Sequence[str] = (),
) -> Comparison:
    baseline, candidate, margin = evidence.terms
    pairs = evidence.pairs(evidence.used)
    overall = scores(evidence.answered(evidence.used), evidence.bank(evidence.used))
    gap = evidence.looks[-1] if evidence.looks else replace(overall.difference, low=None, high=None)
    overall = replace(overall, difference=gap)
    # Answers past the verdict leave it as it is, and add to the dimensions and the losses.
    total = len(evidence.design.items)
    reach = evidence.used if evidence.missing(total) else total
    by_dimension, banks = defaultdict(list), defaultdict(list)
    for pair in (every := evidence.answered(reach)):
        by_dimension[pair.item.dimension].append(pair)
    for item in evidence.bank(reach):
        banks[item.dimension].append(item)
    dimensions = {name: scores(by_dimension[name], banks[name]) for name in subject.names}
    notes = [*flags, *_notes(evidence, pairs, label)]
    if evidence.looks and reach > evidence.used:
        whole = scores(every, evidence.bank(reach)).difference
        notes.append(
            f"On all {counted(whole.n, 'question')}, the difference is {points(whole.value)} points. "
            f"The dimensions count them all, and the last row the {gap.n:,} that gave the verdict."
        )
    elif overall.candidate.n and overall.candidate.count is None:
        notes.append(f"The questions asked are a sample, and the figures are weighted back to all {total:,}.")
    notes += _worst_dimension(subject, dimensions, gap)
    title = f"{label(candidate)} against {label(baseline)}"
    finished = bool(evidence.looks) and (record.ended < inf or evidence.settled)
    sentence = _sentence(evidence, finished, overall, label)
    decided = sorted(evidence.pairs(reach), key=lambda pair: pair.item[:4])
    lost = (pair for pair in decided if pair.change < 0)
    return Comparison(
        number=record.number,
        at=record.at,
        baseline=baseline,
        candidate=candidate,
        margin=margin,
        verdict=evidence.verdict,
        finished=finished,
        difference=gap,
        baseline_accuracy=overall.baseline,
        candidate_accuracy=overall.candidate,
        dimensions=dimensions,
        looks=evidence.looks,
        available=len(evidence.design.items),
        undecided=len(evidence.answered(evidence.used)) - len(pairs),
        gained=sum(pair.change > 0 for pair in decided),
        lost=tuple(Loss(*pair.item[:5], pair.candidate == "no_answer", *texts(pair.item)) for pair in lost),
        pairs=tuple(sorted(evidence.pairs(total), key=lambda pair: pair.item[:4])),
        title=title,
        sentence=sentence,
        notes=tuple(notes),
        figure=_figure(subject, title, sentence, overall, dimensions),
    )


def size(fraction: float) -> str:
    """Such as `3 points`."""
    number = f"{round(100 * fraction, 4):g}"
    return "1 point" if number == "1" else f"{number} points"


def _sentence(evidence: PairedResults, finished: bool, overall: Scores, label: Label) -> str:
    baseline, candidate, margin = evidence.terms
    gap = overall.difference
    no_verdict = "Inconclusive" if finished or not evidence.design.items else "Unfinished"
    if evidence.futile and evidence.useless:
        return (
            f"Inconclusive: {label(baseline)} {evidence.useless}, so keeping up with it would show nothing. "
            "Look at its replies, fix it, and compare again."
        )
    if evidence.futile:
        asked = evidence.answered(evidence.used)
        silent = sum(pair.baseline == "no_answer" for pair in asked)
        why = f"{label(baseline)} gave no answer to {silent:,}"
        if (undecided := len(asked) - gap.n) > silent:
            why = f"no grade could be had for {undecided:,}"
        return f"Inconclusive: {why} of the first {counted(len(asked), 'question')}. {_MEND}"
    if not evidence.looks or gap.value is None:
        return f"{no_verdict}: too little to go on, with {counted(gap.n, 'question')} graded for both models."
    measured = (
        f"From {counted(gap.n, 'question')}, {label(candidate)} is put at {percent(overall.candidate.value)} "
        f"accuracy and {label(baseline)} at {percent(overall.baseline.value)}, a difference of "
        f"{points(gap.value)} points (one-sided 95% bounds {points(gap.low)} and {points(gap.high)})."
    )
    if evidence.verdict == "held":
        return f"Held: a drop of {size(margin)} or more is ruled out. {measured}"
    if evidence.verdict == "regressed" and not finished:
        return f"Regressed so far, but more questions may show that the drop is within the margin. {measured}"
    if evidence.verdict == "regressed":
        return f"Regressed: the candidate is less accurate. {measured}"
    why = "the questions ran out" if finished else "it stopped early"
    return f"{no_verdict}: {why} before a drop was shown, or one of {size(margin)} ruled out. {measured}"


def _notes(evidence: PairedResults, pairs: Sequence[Pair], label: Label) -> list[str]:
    notes = []
    for side, name in (("baseline", evidence.terms.baseline), ("candidate", evidence.terms.candidate)):
        if silent := sum(getattr(pair, side) == "no_answer" for pair in pairs):
            notes.append(
                f"{label(name)} gave no answer to {counted(silent, 'question')}, which counts as a miss."
            )
        if aimed := sum(pair.item.aimed_at == side for pair in pairs):
            notes.append(
                f"Askers aimed {counted(aimed, 'question')} at a dimension in which they had hit "
                f"{label(name)}. The {'lower' if side == 'baseline' else 'upper'} bound holds "
                "with or without them."
            )
    if undecided := len(evidence.answered(evidence.used)) - len(pairs):
        notes.append(
            f"A judge or a server left {counted(undecided, 'question')} undecided. The lower bound counts "
            "each as the candidate's loss, and the upper bound as its gain."
        )
    return notes


def _worst_dimension(
    subject: Subject, dimensions: Mapping[Dimension, Scores], overall: Estimate
) -> list[str]:
    gaps = {name: each.difference for name, each in dimensions.items() if each.difference.n}
    sure = [name for name, gap in gaps.items() if (gap.high or 0) < 0]
    if len(gaps) < 2 or not sure or (overall.high or 0) >= 0:
        return []
    worst = min(sure, key=lambda name: gaps[name].value or 0)
    return [f"The largest clear drop is in {subject[worst].heading}, at {points(gaps[worst].value)} points."]


def _figure(
    subject: Subject, title: str, sentence: str, overall: Scores, dimensions: Mapping[Dimension, Scores]
) -> Figure:
    def row(name: str, each: Scores) -> Row:
        gap = each.difference
        below = gap.high is not None and gap.high < 0
        return Row(name, (cell(each.baseline), cell(each.candidate), cell(gap, "points", marked=below)))

    rows = [row(subject[name].heading, each) for name, each in dimensions.items() if each.difference.n]
    return Figure(
        id="comparison",
        section="Comparison",
        title=title,
        sentence=sentence,
        definition="Accuracy on the same validated questions, and the difference in points with one-sided "
        "95% bounds. Only the last row's bounds allow for early stopping, so take the others as hints.",
        kind="table",
        heading="Dimension",
        columns=("Baseline", "Candidate", "Difference"),
        # One dimension would repeat the last row, with bounds that do not allow for early stopping.
        rows=(*(rows if len(rows) > 1 else ()), row("All", overall)) if rows else (),
    )
