"""Orders the judges on the panel.

The first seats are called most often, so they go to the cheapest judges.
"""

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.presets import default_judges
from livingarena.engine.providers.prices import price_of


def seated(arena: Arena) -> Arena:
    """Returns the arena with its judges ordered cheapest first, and with default judges if it lists none.

    Judges of equal price stay in the order in which they were listed.
    """
    judges = (arena.judges or default_judges(arena.in_matches, arena)) if arena.judged else ()

    def cost(judge: str) -> float:
        tariff = price_of(arena.spec(judge))
        return tariff.input + tariff.output if tariff else float("inf")

    return arena.changed(judges=sorted(judges, key=cost))
