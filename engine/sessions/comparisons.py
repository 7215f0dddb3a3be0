"""A session's comparisons, worked out from what it holds, with no call."""

from collections import defaultdict
from collections.abc import Iterator

from livingarena.engine.analysis.compare import Design, Evidence, Terms
from livingarena.engine.analysis.compare_questions import choose_questions, results_of, struck, unanswered
from livingarena.engine.analysis.compare_records import Comparison, Item, QuestionKey, Side
from livingarena.engine.analysis.compare_words import describe
from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.facts import AnswerGiven, ComparisonPlanned, QuestionAsked, VoteCast
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.words import RoundKey
from livingarena.engine.sessions.reader import Session

_AT = "game = ? AND match = ? AND round = ? AND attempt = ?"


def comparisons(session: Session) -> list[Comparison]:
    """In the order in which they were begun, without any that has no pair of answers yet."""
    if not (designs := saved_designs(session)):
        return []
    ledger = session.ledger(with_comparisons=True)
    found = (gather(session, ledger, terms, design) for terms, design in designs.items())
    return [comparison(session, session.arena, each) for each in found if each.answered(each.used)]


def saved_designs(session: Session) -> dict[Terms, Design]:
    designs: dict[Terms, Design] = defaultdict(Design)
    for fact in session.facts(ComparisonPlanned):
        designs[Terms(fact.baseline, fact.candidate, fact.margin)] += Design.read(fact)
    return dict(designs)


def gather(session: Session, ledger: Ledger, terms: Terms, design: Design) -> Evidence:
    def cut_off(model: str) -> set[QuestionKey]:
        return {
            (each.key, each.attempt) for each in session.facts(AnswerGiven, "answerer = ? AND cut_off", model)
        }

    baseline, candidate = (results_of(ledger, model, cut_off(model)) for model in terms[:2])
    return Evidence(terms, design, baseline, candidate, frozenset(struck(ledger)))


def fresh_questions(
    session: Session, arena: Arena, ledger: Ledger, terms: Terms, design: Design
) -> list[Item]:
    """Those that the comparison may use, and does not have yet."""
    rows = session.rows("SELECT game, match, round, attempt, question FROM questions")
    texts = {(RoundKey(*row[:3]), row[3]): row[4] for row in rows}
    refused = {}
    for each in unanswered(ledger):
        votes = session.facts(VoteCast, f"{_AT} AND step = 'validate'", *each.key, each.attempt)
        if votes and all(vote.verdict == "VALID" for vote in votes):
            refused[each.key, each.attempt] = round_dimension((vote.category for vote in votes), {})
    return choose_questions(ledger, texts, refused, sides(arena, terms), arena.seed, design.items)


def sides(arena: Arena, terms: Terms) -> dict[str, Side]:
    """The two models, and any other name under which one of them plays or judges."""

    def identity(name: str) -> tuple[str, str, str | None]:
        spec = arena.spec(name)
        return spec.provider, spec.model, spec.base_url

    known: dict[object, Side] = {identity(terms.candidate): "candidate", identity(terms.baseline): "baseline"}
    others = {
        name: known[identity(name)] for name in (*arena.names, *arena.models) if identity(name) in known
    }
    return {**others, terms.baseline: "baseline", terms.candidate: "candidate"}


def panel_flags(arena: Arena, terms: Terms) -> Iterator[str]:
    for name, side in sides(arena, terms).items():
        if name in arena.judges:
            yield (
                f"The {side}, {arena.label(name)}, sits on the panel. It could veto questions that it would "
                "miss, and it grades its own answers, so the result may lean its way."
            )


def comparison(session: Session, arena: Arena, evidence: Evidence) -> Comparison:
    terms = evidence.terms

    def texts(item: Item) -> tuple[str, str, str, str]:
        asked = session.facts(QuestionAsked, _AT, *item[:4])[-1]
        replies = {each.answerer: each.text for each in session.facts(AnswerGiven, _AT, *item[:4])}
        return asked.question, asked.gold, replies.get(terms.baseline, ""), replies.get(terms.candidate, "")

    versions = session.versions()
    changed = (
        f"{arena.label(name)} replied as more than one version: {', '.join(versions[name])}."
        for name in terms[:2]
        if len(versions.get(name, ())) > 1
    )
    return describe(evidence, arena.label, texts, (*panel_flags(arena, terms), *changed))
