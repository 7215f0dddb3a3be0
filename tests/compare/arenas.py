import tomli_w

from livingarena.engine.providers.sim.fields import sim_arena
from tests.report.sessions import played
from tests.sim.table import FLAWLESS

STEADY = {"skill": 2.5, "weak_spots": {}, "asking": 0, "self_harm": 0.1, "verbatim": 1}
PERFECT = {**STEADY, "skill": 50}


def play(path, base=STEADY, games=2, **settings):
    players = {"base": base, "one": STEADY, "two": STEADY, "three": STEADY}
    judges = dict.fromkeys(("yes", "aye", "yea"), FLAWLESS)
    return played(path, sim_arena(players, judges, games=games, retries=0, **settings))


def write_config(session, name="new", model="new", price=None, **traits):
    """A file beside the session that holds nothing but the candidate's table."""
    table = {"provider": "sim", "model": model, "traits": traits} | ({"price": price} if price else {})
    config = session.with_suffix(".toml")
    config.write_text(tomli_w.dumps({"models": {name: table}}), encoding="utf-8")
    return config
