"""The table of accuracy, cost and speed, which `standings` and `compare` print."""

from livingarena.cli.output import show, show_table
from livingarena.engine.analysis.tradeoffs import ABOUT_COSTS, HEADINGS, Tradeoffs


def show_tradeoffs(found: Tradeoffs, ranked: bool) -> None:
    """Prints the table of each system's accuracy, cost and speed, if any cost or time is known.

    With `ranked`, it also says which systems no other beats on accuracy and cost.
    """
    if not found.has_costs:
        return
    show()
    if ranked and found.has_chart:
        rows = [(system.label, *system.cells, found.standing(system)) for system in found.systems]
        show_table(("System", *HEADINGS, "On accuracy and cost"), rows, left=(0, 1 + len(HEADINGS)), naming=1)
    else:
        show_table(
            ("System", *HEADINGS), [(system.label, *system.cells) for system in found.systems], naming=1
        )
    show("\n" + " ".join(filter(None, (found.sentence if ranked else "", ABOUT_COSTS))))
