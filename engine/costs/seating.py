"""The order of the judges' seats. The first seats are called most, so they go to the cheapest."""

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.presets import default_judges
from livingarena.engine.providers.prices import price_of


def seated(arena: Arena) -> Arena:
    """With its panel drawn if none is listed, and in seat order: cheapest first, else as listed."""
    judges = (arena.judges or default_judges(arena.in_matches, arena)) if arena.judged else ()

    def cost(judge: str) -> float:
        tariff = price_of(arena.spec(judge))
        return tariff.input + tariff.output if tariff else float("inf")

    return arena.changed(judges=sorted(judges, key=cost))
