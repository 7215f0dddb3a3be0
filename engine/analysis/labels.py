"""What a model can be asked to label, and the labels as sessions save them."""

from typing import Literal

from livingarena.engine.rules.ledger import Ledger, Round

LabelKind = Literal["self_harm_mode", "bonus_intent"]
SELF_HARM_MODES = {
    "contradiction": "Contradiction",
    "calculation": "Calculation",
    "version_dependence": "Version dependence",
    "ambiguity": "Ambiguity",
    "other": "Other",
}
CITES_FAILURE = "cites_failure"

LABELS: dict[LabelKind, tuple[str, ...]] = {
    "self_harm_mode": tuple(SELF_HARM_MODES),
    "bonus_intent": (CITES_FAILURE, "no"),
}
LABELLED: dict[LabelKind, str] = {"self_harm_mode": "vetoed question", "bonus_intent": "bonus plan"}


def eligible(ledger: Ledger, kind: LabelKind) -> list[Round]:
    """The rounds that a model can label: vetoed ones for `self_harm_mode`, and otherwise bonus rounds.

    A question that was rejected with no judge is left out, since it has no judge's reason to read. So is a
    bonus round whose asker's reply was unreadable, since it shows no plan. On documents the engine deals
    each question's passage, so no plan there shows an asker's aim.
    """
    rounds = (scored for scored in ledger.rounds if scored.asker != scored.answerer)
    if kind == "self_harm_mode":
        return [scored for scored in rounds if scored.played == "self_harm" and not scored.foul]
    if ledger.subject.documents:
        return []
    return [scored for scored in rounds if scored.bonus and scored.foul != "unreadable"]
