"""The sorts of question that a session's models miss most often.

A weakness has been confirmed by a hunt, which tests it on fresh questions. A suspect is only suggested by
results.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from livingarena.engine.analysis.figures.weaknesses import (
    accuracy_by_file,
    file_figures,
    weakness_figures,
)
from livingarena.engine.analysis.hunts import Hunt, Test
from livingarena.engine.analysis.records import Finding, Insights
from livingarena.engine.analysis.suspects import (
    Observation,
    distinct_groups,
    explanations,
    misses,
    outside,
    priors_of,
)
from livingarena.engine.analysis.weaknesses import WEAKNESSES, Example, NamedWeakness
from livingarena.engine.analysis.wording import listed
from livingarena.engine.rules.features import Feature
from livingarena.engine.rules.hunt_facts import HuntBegun
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import UNRANKED, Cause
from livingarena.engine.sessions.hunts import Observer, current_hunt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name
from livingarena.engine.stats.gaps import Misses

SUSPECT_ODDS = 20
"""The odds in favour of a suspected weakness at which it is reported, before any test has confirmed it."""
_EXAMPLES = 3
_LATER_ROUND = (
    f"SELECT 1 FROM rounds JOIN games USING (game) WHERE rounds.seq > ? AND origin NOT IN {UNRANKED} LIMIT 1"
)


def with_weaknesses(found: Insights, session: Session, ledger: Ledger) -> Insights:
    """Adds each model's confirmed and suspected weaknesses, and its accuracy by file, to the insights.

    They are as of the given ledger. The weaknesses of a model's present version come first among the
    findings.
    """
    has_hunts, label = session.count(HuntBegun) > 0, session.arena.label
    # In the paper's game the dimensions are all that is known of a question, and they have their own figure.
    has_features = bool(ledger.answerers or ledger.subject.documents)
    if not (has_hunts or has_features):
        return found
    # A replay's ledger has rounds still to come, and the hunts came after those.
    with_hunts = has_hunts and not session.rows(_LATER_ROUND, ledger.seq)
    observer = Observer(session, session.ledger(with_comparisons=True) if with_hunts else ledger)
    standing = {model: observer.standing(model) for model in found.answerers or session.arena.players}
    weaknesses = kept_weaknesses(observer) if with_hunts else []
    known = {(weakness.model, weakness.feature) for weakness in weaknesses if not weakness.earlier_version}
    for model, observations in standing.items():
        suspects = suspects_of(observer, model, observations if has_features else ())
        weaknesses += (suspect for suspect in suspects if (model, suspect.feature) not in known)
    by_file = {model: rates for model, own in standing.items() if (rates := accuracy_by_file(own))}
    # What the model is like now matters more than what an earlier version was like.
    current = [Finding(WEAKNESSES, w.sentence, w.model) for w in weaknesses if not w.earlier_version]
    earlier = [Finding(WEAKNESSES, w.sentence, w.model) for w in weaknesses if w.earlier_version]
    return replace(
        found,
        weaknesses=tuple(weaknesses),
        accuracy_by_file=by_file,
        findings=(*current, *found.findings, *earlier),
        figures=(*weakness_figures(weaknesses, label), *found.figures, *file_figures(by_file, label)),
    )


def kept_weaknesses(observer: Observer) -> list[NamedWeakness]:
    """The confirmed weaknesses, newest hunt first. One that was confirmed again is given once."""
    kept: dict[tuple[str, Feature], NamedWeakness] = {}
    for begun in reversed(observer.session.facts(HuntBegun)):
        for weakness in confirmed_in(observer, observer.hunt(begun)):
            kept.setdefault((weakness.model, weakness.feature), weakness)
    return list(kept.values())


def confirmed_in(observer: Observer, hunt: Hunt) -> list[NamedWeakness]:
    model, sample = hunt.begun.model, hunt.begun.sample
    return [_named(observer, model, sample, feature, hunt.test(feature), True) for feature in hunt.confirmed]


def suspects_in(observer: Observer, hunt: Hunt) -> list[NamedWeakness]:
    """The suspected weaknesses of a model that a hunt's fresh questions neither confirmed nor ruled out."""
    model, sample = hunt.begun.model, hunt.begun.sample
    rest = outside(hunt.observations, hunt.confirmed)
    left = hunt.suspects_left(SUSPECT_ODDS)
    return [_named(observer, model, sample, feature, _split(rest, feature), False) for feature in left]


def suspects_of(observer: Observer, model: str, standing: Sequence[Observation]) -> list[NamedWeakness]:
    """The sorts of question that a model seems to miss more often, but that are not confirmed.

    They are those that its hunt for weaknesses has left open, or else those that its `standing` results
    suggest.
    """
    begun = current_hunt(observer.session, observer.ledger, model)
    if begun and (hunt := observer.hunt(begun)).fresh:
        return suspects_in(observer, hunt)
    groups = distinct_groups({seen.result.question.id: seen.features for seen in standing})
    sample = observer.ledger.bank.standing_sample(model)
    return [
        _named(observer, model, sample, feature, _split(standing, feature), False)
        for feature in explanations(standing, priors_of(groups), SUSPECT_ODDS)
        # The table by dimension has a test of its own, which allows for the askers' aim.
        if feature.family != "dimension"
    ]


def _split(observations: Sequence[Observation], feature: Feature) -> Test:
    return Test([seen for seen in observations if feature in seen.features], outside(observations, [feature]))


def _named(
    observer: Observer, model: str, sample: int, feature: Feature, test: Test, confirmed: bool
) -> NamedWeakness:
    inside, controls = misses(test.inside), misses(test.controls)
    failures = [seen for seen in test.inside if seen.missed]
    causes = Counter(cause for seen in failures if (cause := seen.result.cause))
    name, described = feature.name(observer.ledger.subject), feature.family == "pattern"
    is_earlier = sample != observer.ledger.bank.standing_sample(model)
    who = observer.session.arena.label(model)
    who = f"an earlier version of {who}" if is_earlier else who
    what = f"“{name}” (a model-labelled description)" if described else name
    if confirmed:
        sentence = (
            f"Confirmed weakness of {who}: {what}. It missed {_share(inside)} fresh questions, "
            f"against {_share(controls)} controls."
        )
    else:
        sentence = f"Suspect in {who}, not confirmed: {what}."
        if inside.asked:
            sentence += f" It missed {_share(inside)} such questions, against {_share(controls)} others."
    return NamedWeakness(
        name=name,
        model=model,
        confirmed=confirmed,
        model_labelled=described,
        miss_rate=inside.rate if inside.asked else None,
        control_miss_rate=controls.rate if controls.asked else None,
        missed=inside.missed,
        controls_missed=controls.missed,
        controls=controls.asked,
        questions=tuple(question_name(seen.result.question) for seen in test.inside),
        causes={str(cause): count for cause, count in causes.most_common()},
        examples=tuple(_examples(observer, failures[:_EXAMPLES])),
        earlier_version=is_earlier,
        sentence=sentence + _about_causes(causes),
        feature=feature,
        question_ids=tuple(seen.result.question.id for seen in test.inside),
    )


def _share(counts: Misses) -> str:
    return f"{counts.missed:,} of {counts.asked:,} ({counts.rate:.0%})"


def _about_causes(causes: Counter[Cause]) -> str:
    parts = [f"{count:,} came from {cause}" for cause, count in causes.most_common()]
    return f" Of the misses, {listed(parts)}." if parts else ""


def _examples(observer: Observer, failures: Sequence[Observation]) -> Iterator[Example]:
    for failure in failures:
        result = failure.result
        text, sample = observer.texts[result.question.id], result.graded.sample
        given = observer.session.attempt(result.question.id, sample).answers.get((result.answerer, sample))
        yield Example(
            question_name(result.question), text.text, text.gold, given.text if given else "", text.source
        )
