"""A comparison's result, with its table and its sentences."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf

from livingarena.engine.analysis.records import Estimate, Figure, Label, Row
from livingarena.engine.analysis.wording import bounds, cell, percent, points
from livingarena.engine.compare.bounds import scores
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.findings import by_topic, has_collapsed, is_halved, loss_status, losses, reach
from livingarena.engine.compare.looks import is_last
from livingarena.engine.compare.results import Comparison, Item, Loss, Pair, Scores
from livingarena.engine.compare.reviews import Reviews
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.rules.types import Dimension, Scope
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import counted

Texts = Callable[[Item], tuple[str, str, str, str, str, str]]
"""Returns a question's id, text and gold answer, the baseline's and the candidate's reply, and its source."""
_REMEDY = "Check its token limit, its context and the judges, then compare again."
_NAMED_TOPICS = 3


def describe(
    subject: Subject,
    record: SavedComparison,
    evidence: PairedResults,
    label: Label,
    texts: Texts,
    flags: Sequence[str] = (),
    reviews: Reviews | None = None,
) -> Comparison:
    """Builds a comparison's result from its grades. `flags` are notes to show with the verdict."""
    terms, samples, claim = evidence.terms, evidence.samples, evidence.claim(evidence.samples)
    asked, pairs = evidence.answered(evidence.used, samples), evidence.pairs(evidence.used, samples)
    overall = scores(asked, evidence.bank(evidence.used), claim)
    gap = evidence.looks[-1] if evidence.looks else replace(overall.difference, low=None, high=None)
    overall = replace(overall, difference=gap)
    # Answers past the verdict leave it as it is, and add to the dimensions and the losses.
    total, topics = len(evidence.design.items), by_topic(evidence, record.topics)
    tested = sum(1 for topic in topics.values() if topic.pairs)
    dimensions = {name: scores(*topics[name], claim) for name in subject.names}
    collapsed = tuple(
        name
        for name, found in sorted(dimensions.items(), key=lambda named: named[1].difference.value or 0)
        if tested > 1
        and not evidence.futile
        and is_halved(found)
        and has_collapsed(evidence, topics[name], tested)
    )
    statuses = {item: loss_status(evidence, item) for item in losses(evidence, record.topics)}
    lost = {item: status == "confirmed" for item, status in statuses.items() if status != "chance"}
    review_note = reviews.note(evidence) if reviews else ""
    notes = [*filter(None, [review_note]), *flags, *_notes(evidence, asked, label)]
    if evidence.looks and reach(evidence) > evidence.used:
        whole = scores(evidence.answered(total), evidence.bank(total)).difference
        notes.append(
            f"On all {counted(whole.n, 'question')}, the difference is {points(whole.value)} points. "
            f"The dimensions count them all, and the last row the {gap.n:,} that gave the verdict."
        )
    elif overall.candidate.n and overall.candidate.count is None and samples == 1:
        notes.append(f"The questions asked are a sample, and the figures are weighted back to all {total:,}.")
    if by_chance := len(statuses) - len(lost):
        notes.append(
            f"{counted(by_chance, 'question')} that only the baseline passed at first came out otherwise "
            "when asked again. That is chance, so it is not listed as a loss."
        )
    notes += _worst_dimension(subject, dimensions, gap)
    title = f"{label(terms.candidate)} against {label(terms.baseline)}"
    finished = bool(evidence.looks) and (record.ended < inf or (evidence.settled and record.verified))
    collapse = _collapse(subject, collapsed, dimensions)
    sentence = _sentence(evidence, finished, overall, label, collapse, reviews)
    firsts = (pair._replace(again=()) for topic in topics.values() for pair in topic.pairs)
    # A closing look takes the place of the one before it, which was at the same answers.
    looks = {look.extent: seen for look, seen in zip(evidence.design.looks, evidence.looks, strict=False)}
    return Comparison(
        number=record.number,
        at=record.at,
        baseline=terms.baseline,
        candidate=terms.candidate,
        margin=terms.margin,
        scope=terms.scope,
        verdict=evidence.verdict,
        finished=finished,
        difference=gap,
        baseline_accuracy=overall.baseline,
        candidate_accuracy=overall.candidate,
        dimensions=dimensions,
        looks=tuple(looks.values()),
        samples=samples,
        collapsed=collapsed,
        available=total,
        undecided=len(asked) - len(pairs),
        gained=sum(1 for pair in firsts if pair.change > 0 and not pair.undecided),
        lost=tuple(_loss(evidence, item, texts, confirmed) for item, confirmed in lost.items()),
        can_confirm=evidence.repeatable != "neither",
        pairs=tuple(sorted(evidence.pairs(total), key=lambda pair: pair.item.id)),
        title=title,
        sentence=sentence,
        notes=tuple(notes),
        figure=_figure(subject, title, sentence, overall, dimensions, terms.margin),
        review_note=review_note,
    )


def _loss(evidence: PairedResults, item: Item, texts: Texts, confirmed: bool) -> Loss:
    no_answer = evidence.candidate[item.id] == "no_answer"
    loss = Loss(*item.id.key, item.attempt, item.dimension, no_answer, *texts(item), confirmed)
    result = evidence.results.get(evidence.terms.candidate, {}).get(item.id)
    return replace(loss, declined=result.declined, cause=result.cause) if result else loss


def size(fraction: float) -> str:
    """Words a fraction as percentage points, such as `3 points` for 0.03."""
    number = f"{round(100 * fraction, 4):g}"
    return "1 point" if number == "1" else f"{number} points"


def about_losses(result: Comparison) -> str:
    """A sentence or two on how many questions were lost, and how sure that is."""
    lost, confirmed = counted(len(result.lost), "question"), sum(1 for loss in result.lost if loss.confirmed)
    if confirmed == len(result.lost):
        return f"The candidate lost {lost}, and each loss came back when it was asked again."
    if confirmed:
        return f"The candidate lost {lost}. Asking again confirmed {confirmed:,}, and the rest are untested."
    return (
        f"Only the baseline passed {lost}, and only the candidate {result.gained:,}. They were not asked "
        "again, so they may be chance."
    )


def scope_in_words(scope: Scope) -> str:
    """The phrase by which a verdict's sentence names its scope."""
    return "on exactly these questions" if scope == "these" else "on questions like these"


def _collapse(
    subject: Subject, collapsed: Sequence[Dimension], dimensions: Mapping[Dimension, Scores]
) -> str:
    """A sentence that names the worst of the collapsed topics, with a space after it. Else it is empty."""
    named = [
        f"{subject[name].heading}, from {percent(dimensions[name].baseline.value)} to "
        f"{percent(dimensions[name].candidate.value)}"
        for name in collapsed[:_NAMED_TOPICS]
    ]
    if more := len(collapsed) - len(named):
        named.append(counted(more, "other topic"))
    return f"Accuracy collapsed in {'; and in '.join(named)}. " if named else ""


def _sentence(
    evidence: PairedResults,
    finished: bool,
    overall: Scores,
    label: Label,
    collapse: str,
    reviews: Reviews | None,
) -> str:
    baseline, candidate, margin, scope = evidence.terms
    gap = overall.difference
    no_verdict = "Inconclusive" if finished or not evidence.design.items else "Unfinished"
    if evidence.useless and (evidence.futile or (finished and evidence.verdict == "inconclusive")):
        return (
            f"Inconclusive: {label(baseline)} {evidence.useless}, so keeping up with it would show nothing. "
            "Look at its replies, fix it, and compare again."
        )
    if evidence.futile:
        asked = evidence.answered(evidence.used)
        silent = sum(1 for pair in asked if pair.baseline == "no_answer")
        why = f"{label(baseline)} gave no answer to {silent:,}"
        if (undecided := len(asked) - gap.n) > silent:
            why = f"no grade could be had for {undecided:,}"
        return f"Inconclusive: {why} of the first {counted(len(asked), 'question')}. {_REMEDY}"
    if not evidence.looks or gap.value is None:
        return f"{no_verdict}: too little to go on, with {counted(gap.n, 'question')} graded for both models."
    times = f", each asked {evidence.samples} times" if evidence.samples > 1 else ""
    precision = f"one-sided 95% bounds {' and '.join(bounds(gap, margin))}"
    if scope == "these" and evidence.claim(evidence.samples).deterministic:
        precision = "exact, since no reply varied"
    measured = (
        f"{collapse}From {counted(gap.n, 'question')}{times}, {label(candidate)} is estimated at "
        f"{percent(overall.candidate.value)} accuracy and {label(baseline)} at "
        f"{percent(overall.baseline.value)}, a difference of {points(gap.value)} points ({precision})."
    )
    claim = scope_in_words(scope)
    if evidence.settled and not finished:
        return f"Unfinished: it stopped before the saved results behind its verdict were checked. {measured}"
    if evidence.verdict == "held":
        return f"Held: {claim}, a drop of {size(margin)} or more is ruled out. {measured}"
    if evidence.verdict == "regressed" and not finished:
        return f"Regressed so far {claim}, but the drop may yet prove to be within the margin. {measured}"
    if evidence.verdict == "regressed":
        return f"Regressed: {claim}, the candidate is less accurate. {measured}"
    if finished and reviews and reviews.undid_verdict(evidence):
        return (
            f'Inconclusive: reviews undid the verdict "{reviews.unreviewed.verdict}". No drop is now shown '
            f"{claim}, nor is one of {size(margin)} ruled out. {measured}"
        )
    why = "the questions ran out" if finished else "it stopped early"
    if finished and evidence.used < len(evidence.design.items) and not is_last(evidence.design.looks[-1]):
        why = "a grade changed after its verdict, so it ended"
    return (
        f"{no_verdict}: {why} before a drop was shown {claim}, or one of {size(margin)} ruled out. {measured}"
    )


def _notes(evidence: PairedResults, asked: Sequence[Pair], label: Label) -> list[str]:
    notes, pairs = [], [pair for pair in asked if not pair.undecided]
    for side, name in (("baseline", evidence.terms.baseline), ("candidate", evidence.terms.candidate)):
        if silent := sum(1 for pair in pairs if getattr(pair, side) == "no_answer"):
            notes.append(
                f"{label(name)} gave no answer to {counted(silent, 'question')}, which counts as a miss."
            )
        if aimed := sum(1 for pair in pairs if pair.item.aimed_at == side):
            notes.append(
                f"Askers aimed {counted(aimed, 'question')} at a dimension in which they had hit "
                f"{label(name)}. The {'lower' if side == 'baseline' else 'upper'} bound holds "
                "with or without them."
            )
    for name, results in evidence.results.items():
        words = Counter(results[pair.item.id].word for pair in pairs if pair.item.id in results)
        if words["declined"]:
            notes.append(
                f"{label(name)} declined {counted(words['declined'], 'question')}, and answered "
                f"{words['wrong']:,} wrongly. Both count as misses."
            )
    if evidence.useless and evidence.verdict == "regressed":
        notes.append(f"{label(evidence.terms.baseline)} {evidence.useless}, so look at its replies too.")
    if undecided := sum(1 for pair in asked if pair.has_gap):
        notes.append(
            f"A judge or a server left {counted(undecided, 'question')} undecided. The lower bound counts "
            "each as the candidate's loss, and the upper bound as its gain."
        )
    return notes


def _worst_dimension(
    subject: Subject, dimensions: Mapping[Dimension, Scores], overall: Estimate
) -> list[str]:
    gaps = {name: found.difference for name, found in dimensions.items() if found.difference.n}
    sure = [name for name, gap in gaps.items() if (gap.high or 0) < 0]
    if len(gaps) < 2 or not sure or (overall.high or 0) >= 0:
        return []
    worst = min(sure, key=lambda name: gaps[name].value or 0)
    return [f"The largest clear drop is in {subject[worst].heading}, at {points(gaps[worst].value)} points."]


def _figure(
    subject: Subject,
    title: str,
    sentence: str,
    overall: Scores,
    dimensions: Mapping[Dimension, Scores],
    margin: float,
) -> Figure:
    def row(name: str, found: Scores) -> Row:
        gap = found.difference
        below = gap.high is not None and gap.high < 0
        return Row(
            name,
            (cell(found.baseline), cell(found.candidate), cell(gap, "points", marked=below, margin=margin)),
        )

    rows = [row(subject[name].heading, found) for name, found in dimensions.items() if found.difference.n]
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
