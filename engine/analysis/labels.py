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
    """The rounds that can be given a kind of label.

    A question that was vetoed with no judge has no reason to read, and an unreadable reply has no plan.
    """
    rounds = (scored for scored in ledger.rounds if scored.asker != scored.answerer)
    if kind == "self_harm_mode":
        return [scored for scored in rounds if scored.played == "self_harm" and not scored.foul]
    return [scored for scored in rounds if scored.bonus and scored.foul != "unreadable"]
