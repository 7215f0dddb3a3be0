"""The few lines that tell others how a person's game went. They give away no question."""

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.ledger import Game, Match
from livingarena.engine.text import counted, one_line
from livingarena.tui.watch import marks


def lines_to_share(arena: Arena, game: Game, person: str) -> list[str]:
    mine, theirs = (0, 1) if game.first == person else (1, 0)
    asked, faced = game.matches[mine], game.matches[theirs]
    opponent = one_line(arena.short_names[faced.asker], 60)
    opponent += " (simulated)" if arena.spec(faced.asker).simulated else ""
    my_points, their_points = game.tenths[mine], game.tenths[theirs]
    verb = "drew with" if my_points == their_points else "beat" if my_points > their_points else "lost to"
    score = f"{marks.points(my_points)} : {marks.points(their_points)}"
    return [
        f"LivingArena{'' if arena.judged else ', the code game'}",
        f"I {verb} {opponent}, {score}",
        f"I asked     {_signs(asked)}  {counted(asked.hits, 'hit')}",
        f"I answered  {_signs(faced)}  {faced.correct} of {faced.correct + faced.hits} right",
        "  ".join(f"{sign} {marks.WORDS[outcome].lower()}" for outcome, sign in marks.SIGNS.items()),
    ]


def _signs(match: Match) -> str:
    return " ".join(marks.SIGNS[scored.outcome] for scored in match.rounds)
