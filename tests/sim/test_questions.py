import contextlib
import io
import itertools
import math
import re
import statistics
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livingarena.engine.providers.sim.family import HARDEST
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.questions import FAMILIES, read_question, slip, write_question
from livingarena.engine.subjects.paper import PAPER
from tests.sim.table import Sim

SIGN_OFF = Profile("anyone").sign_off
BY_TOPIC = {family.topic: family for family in FAMILIES}
every_family = pytest.mark.parametrize("family", FAMILIES, ids=BY_TOPIC)


def samples(family, times=10):
    rng = Random(0)
    for level in list(range(-HARDEST, HARDEST + 1)) * times:
        yield level, family.draw(rng, family.usual + level)


def test_every_dimension_has_several_families():
    assert all([family.dimension for family in FAMILIES].count(name) >= 4 for name in PAPER.names)


@every_family
def test_a_question_is_read_back_from_its_text_alone(family):
    for level, slots in samples(family):
        puzzle = read_question(write_question(family, slots, SIGN_OFF))
        assert (puzzle.family, puzzle.slots, puzzle.level, puzzle.flaw) == (family, slots, level, None)


@every_family
def test_a_slip_is_never_the_right_answer(family):
    for seed, (_, slots) in enumerate(samples(family)):
        right = family.solve(*slots).answer
        assert slip(family, slots, right, Random(seed)).answer not in (right, "")


@pytest.mark.parametrize("topic", ["floor division in a loop", "the rounding of halves", "bubble sort"])
def test_the_gold_answer_is_what_python_does_with_the_code(topic):
    family = BY_TOPIC[topic]
    for _, slots in samples(family):
        code = re.search("```python\n(.*)\n```", family.write(slots), re.DOTALL)[1]
        if topic == "bubble sort":
            code = f"swaps = 0\n{code}; swaps += 1\nprint(swaps)"
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, {})
        assert printed.getvalue().strip() == family.solve(*slots).answer


def _satisfying(clauses):
    formula = " and ".join(clauses).replace(r"\lor", "or").replace(r"\lnot", "not")
    rows = itertools.product((0, 1), repeat=4)
    return sum(bool(eval(formula, dict(zip("pqrs", row, strict=True)))) for row in rows)


def _exactly_one(dice, face):
    chances = [Fraction(int(sides) >= int(face), int(sides)) for sides in dice]
    return sum(chance / (1 - chance) for chance in chances) * math.prod(1 - chance for chance in chances)


def _dhondt(votes, seats):
    ranked = sorted((-Fraction(int(v), d), party) for party, v in enumerate(votes) for d in range(1, 16))
    winners = [party for _, party in ranked[: int(seats)]]
    return ", ".join(str(winners.count(party)) for party in range(len(votes)))


@pytest.mark.parametrize(
    ("topic", "oracle"),
    [
        ("modular arithmetic", lambda factors, modulus: math.prod(map(int, factors)) % int(modulus)),
        ("variance", lambda data: statistics.pvariance(list(map(Fraction, data)))),
        ("probability with unequal dice", _exactly_one),
        ("counting truth assignments", _satisfying),
        ("electoral systems", _dhondt),
    ],
)
def test_the_gold_answer_agrees_with_another_route(topic, oracle):
    for _, slots in samples(BY_TOPIC[topic]):
        assert BY_TOPIC[topic].solve(*slots).answer == str(oracle(*slots))


@pytest.mark.parametrize(
    ("topic", "slots", "answer"),
    [
        ("continued fractions", (["3", "7", "15", "1"],), "355/113"),
        ("cache eviction", (list("ABCAD"), "3"), "C, A, D"),
        ("knights and knaves", (["Bram says “knave”", "Cleo says “knave”"], "Ada"), "Ada, Cleo"),
        ("tracking swaps", (["1 and 2", "2 and 6"], "ABCDEF"), "BFCDEA"),
        ("relative directions", (["right 2", "left 3", "back 1"],), "(2, 2)"),
        ("resistor networks", (["6 Ω in parallel", "5 Ω in series"], "3"), "7"),
        ("transcription", (["TTA", "CAT"],), "AUG UAA"),
        ("decay chains", (["α", "β⁻", "β⁻"], "92", "238"), "142"),
        ("molar masses", (["2 mol of water", "3 mol of methane"],), "84"),
        (
            "chronology",
            (["the Battle of Waterloo", "the Battle of Hastings", "the Louisiana Purchase"],),
            "12",
        ),
        ("capital cities", (["Australia", "Canada", "New Zealand"],), "COW"),
        ("pre-decimal money", (["£1 19s 11d", "£2 1s 2d"],), "£4 1s 1d"),
        ("vowel harmony", (["kadin", "betok"],), "kadinler, betoklar"),
        ("ordered sound changes", (["b > p", "p > f", "d > t"], "bapada"), "fafata"),
        ("syllable counts", (["queue", "epitome"],), "5"),
        ("irregular verbs", (["lay", "swim"],), "laid, swum"),
    ],
)
def test_worked_examples(topic, slots, answer):
    assert BY_TOPIC[topic].solve(*slots).answer == answer


def test_even_the_easiest_questions_seldom_repeat():
    asker = Sim("easy", asking=-3)
    assert len({asker.ask(seed).question for seed in range(3000)}) > 2940


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(FAMILIES), st.integers(0, 400), st.integers(0, 3), st.text(max_size=5))
def test_a_damaged_question_is_unread_or_is_solved_as_it_stands(family, at, cut, noise):
    text = write_question(family, family.draw(Random(at), family.usual), SIGN_OFF)
    puzzle = read_question(text[:at] + noise + text[at + cut :])
    if puzzle:
        assert puzzle.family.write(puzzle.slots) == puzzle.body
        assert slip(puzzle.family, puzzle.slots, puzzle.solution.answer, Random(0)) != puzzle.solution
