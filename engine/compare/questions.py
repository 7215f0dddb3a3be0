"""Which questions a comparison uses and in what order, and how a model has done on them."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping

from livingarena.engine.compare.results import Item, QuestionKey, Result, Side
from livingarena.engine.rules.facts import RoundSetAside
from livingarena.engine.rules.ledger import Ledger, Match
from livingarena.engine.rules.types import Dimension


def unanswered(ledger: Ledger) -> Iterator[RoundSetAside]:
    """Validated questions that were set aside at the answerer's turn."""
    return (each for match in ledger.matches() for each in match.set_aside if each.purpose == "answer")


def choose_questions(
    ledger: Ledger,
    fingerprints: Mapping[QuestionKey, int],
    refused: Mapping[QuestionKey, Dimension | None],
    sides: Mapping[str, Side],
    seed: int,
    taken: Iterable[Item] = (),
) -> list[Item]:
    """Validated questions that neither model wrote, each once, beyond those `taken`.

    Those that were put to the baseline come first, since they need one answer and not two. The order is
    otherwise seeded, and the same for every comparison of a session. No result bears on it: that is why the
    `refused` questions, given with their dimensions, are among them.
    """
    seen: set[int | None] = {fingerprints[item.key] for item in taken}
    ranked = []
    for match in ledger.matches():
        if match.asker in sides:
            seen.update(each.fingerprint for each in match.rounds)
        else:
            side = sides.get(match.answerer)
            ranked += [
                (side != "baseline", _lot(seed, item), item) for item in _validated(match, refused, side)
            ]
    chosen = []
    for *_, item in sorted(ranked):
        if fingerprints[item.key] not in seen:
            seen.add(fingerprints[item.key])
            chosen.append(item)
    return chosen


def results_of(
    ledger: Ledger, model: str, generation: int, prompts_cut: Collection[QuestionKey]
) -> dict[QuestionKey, Result]:
    """After reviews. A question that was set aside is no answer, unless it is among `prompts_cut`."""
    results: dict[QuestionKey, Result] = {
        (each.key, each.attempt): each.result
        for each in reversed(ledger.answers)
        if (each.answerer, each.generation) == (model, generation)
    }
    if generation:
        return results
    for aside in unanswered(ledger):
        if aside.model == model and (aside.key, aside.attempt) not in prompts_cut:
            results[aside.key, aside.attempt] = "no_answer"
    for each in ledger.rounds:
        if each.answerer == model and each.outcome != "self_harm":
            missed: Result = "no_answer" if each.no_answer else "wrong"
            results[each.key, each.attempt] = "correct" if each.outcome == "correct" else missed
    return results


def struck(ledger: Ledger) -> set[QuestionKey]:
    return {(each.key, each.attempt) for each in ledger.rounds if each.review and each.outcome == "self_harm"}


def _validated(
    match: Match, refused: Mapping[QuestionKey, Dimension | None], side: Side | None
) -> Iterator[Item]:
    valid = {(each.key, each.attempt): each.dimension for each in match.rounds if each.outcome != "self_harm"}
    valid |= {key: refused[key] for each in match.set_aside if (key := (each.key, each.attempt)) in refused}
    for (place, attempt), dimension in valid.items():
        earlier = match.rounds[: place.round - 1]
        aimed = side and any(each.played == "hit" and each.dimension == dimension for each in earlier)
        yield Item(*place, attempt, dimension, side if aimed else None)


def _lot(seed: int, item: Item) -> bytes:
    return hashlib.sha256(f"compare {seed} {item[:4]}".encode()).digest()
