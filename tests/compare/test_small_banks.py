"""Further samples, the two scopes, confirmed losses and collapsed topics."""

import json
from itertools import count

import pytest

from livingarena.engine.compare.history import comparisons
from livingarena.engine.compare.trend import trend
from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.reader import Session
from tests.compare.lab import DOWN, Lab, knows, noisy
from tests.report.sessions import command


def without(model, lost):
    return lambda n: n not in lost and model(n)


def number(loss):
    return int(loss.question.split()[-1])


def test_a_small_bank_is_asked_again_until_there_is_a_verdict_and_the_plan_counts_that(tmp_path):
    lab = Lab(tmp_path, 250, noisy(85, 1), noisy(85, 2))
    outlook = lab.plan().outlook
    result = lab.compare()
    assert result.verdict == "held" and 1 < result.samples <= outlook.samples == 5
    assert f"each asked {result.samples} times" in result.sentence and "like these" in result.sentence
    assert lab.calls["new"] >= 250 * result.samples and lab.calls.total() <= outlook.calls
    with Session(lab.path) as session:
        assert comparisons(session) == [result]


def test_replies_that_do_not_vary_are_not_asked_again_in_full(tmp_path):
    lab = Lab(tmp_path, 200, knows(85), lambda n: knows(85)(n + 1))
    result = lab.compare()
    assert (result.verdict, result.samples, len(result.looks)) == ("inconclusive", 1, 3)
    assert lab.calls["new"] <= 220


def test_no_further_sample_is_taken_when_none_could_bring_a_verdict(tmp_path):
    takes = count()
    lab = Lab(tmp_path, 20, lambda n: f"Take {next(takes)}.\nFinal answer: G{n}")
    assert lab.compare().verdict == "inconclusive" and lab.calls["new"] <= 40


@pytest.mark.parametrize("questions", [1, 7, 60, 150])
def test_a_system_that_always_gives_the_same_answers_is_held_on_these_questions(tmp_path, questions):
    result = Lab(tmp_path, questions, knows(80)).compare(scope="these")
    assert (result.verdict, result.to_json()["scope"]) == ("held", "these")
    assert "on exactly these questions" in result.sentence


@pytest.mark.parametrize(
    ("questions", "lost", "verdict"), [(20, 1, "regressed"), (100, 2, "held"), (100, 3, "regressed")]
)
def test_on_these_questions_such_a_system_is_judged_by_its_exact_drop(tmp_path, questions, lost, verdict):
    result = Lab(tmp_path, questions, knows(100), lambda n: n >= lost).compare(scope="these")
    assert result.verdict == verdict and result.difference.low == result.difference.high == -lost / questions


def test_a_bank_that_is_too_small_is_said_to_be_and_the_other_scope_is_offered(tmp_path):
    lab = Lab(tmp_path, 60, knows(80))
    names = (
        "compare",
        lab.path,
        "--baseline",
        "old",
        "--candidate",
        "new",
        "--config",
        lab.config,
        "--dry-run",
    )
    code, out, _ = command(*names)
    assert code == 0 and "Too few questions" in out and "--scope these" in out and "up to 5 times" in out
    similar, these = (json.loads(command(*names, "--json", "--scope", s)[1]) for s in ("similar", "these"))
    assert similar["chance_of_held"] < similar["chance_on_these"] == these["chance_of_held"]
    assert command(*names, "--scope", "those")[0] == 2
    with pytest.raises(ArenaError, match="no scope called"):
        lab.plan(scope="those")


def test_a_comparison_that_stops_among_its_further_samples_goes_on_with_them(tmp_path):
    lab = Lab(tmp_path, 120, noisy(85, 1), noisy(85, 2))
    lab.after(300, lambda: lab.models.update(new=lambda n: DOWN))
    assert not lab.compare(scope="these").finished
    lab.models["new"] = noisy(85, 3)
    result = lab.compare(scope="these")
    assert (result.number, result.finished) == (1, True) and lab.calls["new"] < 120 * result.samples - 100


def test_only_losses_that_come_back_are_listed(tmp_path):
    lost = {n for n in range(0, 1000, 5) if knows(85)(n)}
    lab = Lab(tmp_path, 1000, noisy(85, 1), without(noisy(85, 2), lost))
    result = lab.compare(everything=True)
    listed = {number(loss) for loss in result.lost}
    assert lost <= listed and len(listed - lost) < 10 < 30 < sum(p.change < 0 for p in result.pairs) - len(
        lost
    )
    assert all(loss["confirmed"] for loss in result.to_json()["lost"])
    with Session(lab.path) as session:
        assert {number(failure) for failure in trend(session).checkpoints[0].newly_failing} == listed


def test_losses_that_were_not_asked_again_are_not_called_newly_failing(tmp_path):
    lab = Lab(tmp_path, 1000, noisy(60, 1), noisy(95, 2))
    result = lab.compare(margin=0)
    assert result.verdict == "held" and result.lost and not any(loss.confirmed for loss in result.lost)
    with Session(lab.path) as session:
        found = trend(session)
    assert not found.checkpoints[0].newly_failing and "may be chance" in found.sentence


def test_an_outage_after_the_verdict_leaves_the_losses_unconfirmed_and_the_verdict_standing(tmp_path):
    lab = Lab(tmp_path, 200, knows(90), knows(20))
    lab.after(50, lambda: lab.models.update(new=lambda n: DOWN))
    result = lab.compare()
    assert (result.state, lab.stopped) == ("regressed", None) and not any(
        loss.confirmed for loss in result.lost
    )
    assert any("Not every loss could be asked again" in note for note in result.notes)


def test_a_collapsed_topic_is_named_in_the_headline_though_the_whole_is_held(tmp_path):
    def old(n):
        return knows(40)(n // 40) if n % 40 == 0 else knows(80)(n)

    def new(n):
        return n % 40 != 0 and (n % 3 == 0 if n % 7 == 0 and not old(n) else old(n))

    result = Lab(tmp_path, 2400, old, new, topic=lambda n: f"Topic {n % 40}").compare()
    assert (result.verdict, result.collapsed) == ("held", ("Topic 0",))
    assert "collapsed in Topic 0, from 4" in result.sentence and "to 0" in result.sentence
