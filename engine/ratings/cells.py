"""A row of the standings as text, the same for the command line, the report and the app."""

from livingarena.engine.ratings.table import Basis, Standing

PROBE_COLUMNS = {
    "accuracy": "Accuracy",
    "accuracy_interval": "95%",
    "right": "Right",
    "declined": "Declined",
    "wrong": "Wrong",
    "difference": "To leader",
    "difference_interval": "95%, paired",
    "ranks_short": "Ranks",
    "tier": "Tier",
    "no_answers": "No answer",
}
"""The cells of a probe's table, with their headings."""


def ratings_note(ranked_by: Basis) -> str:
    return (
        f"{ranked_by.capitalize()} ranks this table. Elo is the paper's rating, and moves by at most 32 a "
        "game, so it stays near 1500 for long. Strength uses every round to say where Elo would settle, so "
        "its gaps are wider."
    )


def standing_cells(row: Standing, *, unknown: str = "–", to: str = "–") -> dict[str, str]:
    """`unknown` stands for a figure that is missing, and `to` joins the ends of an interval."""

    def text(value: float | None, form: str = ".0f") -> str:
        return unknown if value is None else format(value, form)

    def interval(low: float | None, high: float | None) -> str:
        return unknown if low is None else text(low) + to + text(high)

    def points(value: float | None, form: str = "+z.1f") -> str:
        return text(None if value is None else 100 * value, form)

    leads = row.rank == 1 and row.difference_low is None
    behind = f"{points(row.difference_low)} to {points(row.difference_high)}"

    ranks = interval(row.rank_low, row.rank_high)
    return {
        "rank": text(row.rank),
        "elo": text(row.elo),
        "elo_interval": interval(row.elo_low, row.elo_high),
        "form": points(row.form, "+z.0f"),
        "strength": text(row.strength),
        "strength_interval": interval(row.strength_low, row.strength_high),
        "asking": text(row.strength_asking, "+.0f"),
        "answering": text(row.strength_answering, "+.0f"),
        "ranks": ranks,
        "ranks_short": text(row.rank_low) if row.rank_low == row.rank_high else ranks,
        "tier": text(row.tier),
        "record": f"{row.wins}-{row.draws}-{row.losses}",
        "self_harm_rate": text(row.self_harm_rate, ".1%"),
        "hit_rate": text(row.hit_rate, ".1%"),
        "accuracy": text(row.accuracy, ".1%"),
        "accuracy_interval": unknown
        if row.accuracy_low is None
        else points(row.accuracy_low, ".1f") + to + points(row.accuracy_high, ".1f"),
        "right": f"{row.correct:,}/{row.faced:,}",
        "declined": text(row.declined, ","),
        "wrong": text(row.wrong, ","),
        "difference": unknown if leads else points(row.difference),
        "difference_interval": unknown if row.difference_low is None else behind,
        "strict_accuracy": text(row.strict_accuracy, ".1%"),
        "no_answers": str(row.no_answers),
        "set_aside": str(row.set_aside),
    }
