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
    """The rounds to label. A foul has no judge's reason to read, and an unreadable reply has no plan."""
    rounds = (each for each in ledger.rounds if each.asker != each.answerer)
    if kind == "self_harm_mode":
        return [each for each in rounds if each.played == "self_harm" and not each.foul]
    return [each for each in rounds if each.bonus and each.foul != "unreadable"]
