"""A comparison relies only on saved results that still hold."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from harness.replay import staged_check
from livingarena.engine.operations.jobs import plan_retirement
from livingarena.engine.play.drift import QUICK_CHECK
from livingarena.engine.providers.base import Reply
from tests.compare.lab import DOWN, Lab, knows, noisy


def notes(result):
    return " ".join(result.notes)


def in_words(right, nearly):
    """A model whose replies need the judges: so many in a hundred are right, and so many more nearly so."""
    return lambda n: (
        f"I say {'right' if knows(right)(n) else 'nearly' if knows(right + nearly)(n) else 'no'} {n}"
    )


def lab_in_words(folder, questions, old, new):
    return Lab(folder, questions, old, lambda n: f"{new(n)}.", passes=lambda reply, gold: "right" in reply)


def test_the_checks_of_an_unchanged_baseline_add_under_a_tenth(tmp_path):
    lab = Lab(tmp_path, 600, knows(80))
    result = lab.compare()
    assert result.verdict == "held" and "showed no change" in notes(result)
    assert lab.calls["old"] + lab.calls["judge"] <= lab.calls["new"] / 10


@pytest.mark.parametrize("way", [0, 1])
def test_chance_alone_is_seldom_called_a_change(way):
    results = np.random.default_rng(0).integers(2, size=(1500, 2, 600))
    assert np.mean([staged_check(saved, fresh, 50, way)[0] for saved, fresh in results]) < 0.008


@pytest.mark.parametrize(
    ("saved", "now", "verdict"), [(65, 90, "regressed"), (78, 86, "regressed"), (95, 70, "held")]
)
def test_a_baseline_that_changed_unseen_answers_afresh(tmp_path, saved, now, verdict):
    lab = Lab(tmp_path, 300, knows(saved), knows(78))
    lab.models["old"] = knows(now)
    result = lab.compare()
    assert result.verdict == verdict and "differ from fresh ones beyond chance" in notes(result)


@pytest.mark.parametrize(("questions", "moved"), [(40, 3), (40, 6), (110, 7)])
def test_a_few_stale_answers_of_a_steady_baseline_do_not_fail_its_equal(tmp_path, questions, moved):
    lab = Lab(tmp_path, questions, knows(100))
    lab.models["old"] = lab.models["new"] = lambda n: n >= moved
    result = lab.compare(scope="these")
    assert (result.verdict, result.difference.value) == ("held", 0)
    assert f"other replies than its saved ones to {moved} questions" in notes(result)
    assert "showed no change" not in notes(result)


def test_flips_that_do_not_repeat_leave_the_saved_answers_in_use(tmp_path):
    lab, asked = Lab(tmp_path, 60, knows(100), knows(70)), Counter()
    lab.models["old"] = lambda n: asked.update([n]) or knows(95)(n) or asked[n] % 2 == 0
    result = lab.compare(scope="these")
    assert result.verdict == "regressed" and result.baseline_accuracy.value == 1
    assert "afresh" not in notes(result)


def test_a_panel_that_a_run_brought_up_to_date_is_not_said_to_grade_again(tmp_path):
    lab = Lab(tmp_path, 30, knows(80))
    lab.tables["judge"]["version"] = "2"
    lab.run(range(25))
    assert "graded the saved replies again" not in notes(lab.compare())


def test_further_samples_show_a_change_that_the_first_check_missed(tmp_path):
    lab = Lab(tmp_path, 300, noisy(70, 1), noisy(70, 2))
    asked, better = [], noisy(95, 3)
    lab.models["old"] = lambda n: asked.append(n) or (better if len(asked) > QUICK_CHECK else knows(70))(n)
    result = lab.compare()
    assert result.verdict == "regressed" and "beyond chance" in notes(result)


@pytest.mark.parametrize("after", [0, 20])
def test_judges_that_turn_lenient_unseen_grade_the_baseline_again(tmp_path, after):
    lab = lab_in_words(tmp_path, 300, in_words(75, 15), in_words(65, 15))
    lab.after(after, lambda: setattr(lab, "passes", lambda reply, gold: " no " not in reply))
    result = lab.compare()
    assert result.verdict == "regressed" and "graded the saved replies again" in notes(result)
    assert result.baseline_accuracy.value > 0.85 and "answered afresh" not in notes(result)


def test_judges_that_turn_strict_unseen_raise_no_false_alarm(tmp_path):
    lab = lab_in_words(tmp_path, 300, in_words(85, 0), in_words(85, 0))
    lab.passes = lambda reply, gold: "right" in reply and not reply.rstrip(".").endswith(tuple("0123"))
    assert lab.compare().verdict == "held"


def test_changed_judges_are_not_taken_for_a_changed_baseline(tmp_path):
    lab = lab_in_words(tmp_path, 200, in_words(30, 60), in_words(30, 60))
    lab.passes, lab.models["old"] = (
        (lambda reply, gold: " no " not in reply),
        lambda n: f"{in_words(30, 60)(n)}!",
    )
    result = lab.compare()
    assert result.verdict == "held" and "graded the saved" in notes(result) and "afresh" not in notes(result)


@pytest.mark.parametrize("everything", [False, True])
def test_a_stopped_candidate_with_new_weights_answers_afresh(tmp_path, everything):
    lab = Lab(tmp_path, 200, knows(88))
    lab.after(195, lambda: lab.models.update(new=lambda n: DOWN))
    assert not lab.compare(everything=everything).finished and lab.stopped
    lab.models["new"] = knows(80)
    result = lab.compare(everything=everything)
    assert result.verdict == "regressed" and "beyond chance" in notes(result)


def test_a_stopped_candidate_that_is_unchanged_keeps_its_answers(tmp_path):
    lab = Lab(tmp_path, 200, knows(88))
    lab.after(195, lambda: lab.models.update(new=lambda n: DOWN))
    lab.compare()
    lab.models["new"] = knows(88)
    assert lab.compare().verdict == "held" and lab.calls["new"] < 100


def test_a_verdict_whose_checks_were_stopped_is_unfinished_and_goes_on(tmp_path):
    lab = Lab(tmp_path, 900, knows(80), lambda n: knows(80)(n + (n % 9 == 0)))
    lab.after(10, lambda: lab.models.update(old=lambda n: DOWN))
    result = lab.compare()
    assert lab.stopped and result.state == "unfinished" and result.sentence.startswith("Unfinished")
    lab.models["old"] = knows(80)
    assert lab.compare().finished and lab.calls["new"] < result.difference.n / 2


@pytest.mark.parametrize("answers", [100, 500])
def test_a_candidate_that_reports_a_new_version_during_a_comparison_starts_again(tmp_path, answers):
    lab = Lab(tmp_path, 200, noisy(85, 1), noisy(85, 2))
    lab.versions["new"] = "step-1"
    lab.after(answers, lambda: (lab.versions.update(new="step-2"), lab.models.update(new=knows(20))))
    result = lab.compare()
    assert result.verdict == "regressed" and result.candidate_accuracy.value < 0.35
    assert "step-2" in notes(result)


def test_a_candidate_that_changes_unseen_between_its_samples_starts_again(tmp_path):
    lab = Lab(tmp_path, 200, noisy(85, 1), noisy(85, 2))
    lab.after(200, lambda: lab.models.update(new=knows(40)))
    result = lab.compare()
    assert result.verdict == "regressed" and result.candidate_accuracy.value < 0.5


def with_gaps(model, is_gap):
    return lambda n: Reply("blocked") if is_gap(n) else model(n)


def test_gaps_that_a_second_try_fills_are_not_the_baselines_misses(tmp_path):
    lab = Lab(tmp_path, 300, with_gaps(knows(90), lambda n: n % 10 == 1), knows(84))
    lab.models["old"] = knows(90)
    result = lab.compare()
    assert result.verdict == "regressed" and result.baseline_accuracy.value > 0.87


def test_gaps_that_persist_are_its_misses_and_cost_no_new_sample(tmp_path):
    lab = Lab(tmp_path, 300, with_gaps(knows(100), lambda n: n % 10 == 1), knows(100))
    result = lab.compare()
    assert result.verdict == "held" and "gave no answer" in notes(result) and "afresh" not in notes(result)


def test_random_gaps_give_the_baseline_no_second_chance_that_the_candidate_lacks(tmp_path):
    random = Random(0)
    lab = Lab(tmp_path, 400, with_gaps(knows(100), lambda _: random.random() < 0.2))
    result = lab.compare(everything=True, margin=0.1)
    assert result.verdict == "held" and result.baseline_accuracy.value < 0.9


def test_gaps_from_a_stopped_run_are_asked_again_when_it_goes_on(tmp_path):
    lab = Lab(tmp_path, 200, knows(90), knows(80))
    lab.tables["old"]["version"] = "2"
    lab.configure()
    lab.models["old"] = with_gaps(knows(90), lambda n: n % 100 < 12)
    lab.after(190, lambda: lab.models.update(new=lambda n: DOWN))
    lab.compare()
    assert lab.stopped
    lab.models.update(old=knows(90), new=knows(80))
    assert lab.compare().verdict == "regressed"


@pytest.mark.parametrize("cause", ["retired", "twin"])
def test_a_baseline_that_cannot_be_asked_is_unchecked_and_its_gaps_are_undecided(tmp_path, cause):
    lab = Lab(tmp_path, 200, with_gaps(knows(90), lambda n: n % 5 == 1), knows(75))
    if cause == "twin":
        lab.tables["new"], lab.models["old"] = lab.tables["old"], knows(75)
        lab.configure()
    else:
        lab.play(plan_retirement(lab.path, "old", "other", lab.config))
    result = lab.compare()
    assert result.verdict != "held" and result.undecided and "unchecked" in notes(result)
    assert result.samples == 1 and (cause == "twin" or not lab.calls["old"])


def test_a_baseline_that_is_down_never_passes_for_checked(tmp_path):
    lab = Lab(tmp_path, 200, knows(90))
    lab.models = {"old": lambda n: DOWN, "new": knows(90)}
    result = lab.compare()
    assert (lab.stopped and not result.finished) or "unchecked" in notes(result)


def test_each_new_sample_bypasses_a_cache(tmp_path):
    lab = Lab(tmp_path, 200, knows(88))
    lab.cache = {}
    assert lab.compare().verdict == "held"
    lab.models["old"] = knows(100)
    assert lab.compare().verdict == "regressed"


@pytest.mark.parametrize("questions", [5, 200])
@pytest.mark.parametrize("error", ["Sorry, try later.", "Request {} failed."])
def test_two_bots_that_only_give_errors_are_never_held(tmp_path, questions, error):
    result = Lab(tmp_path, questions, error.format).compare(scope="these")
    assert result.verdict == "inconclusive" and "would show nothing" in result.sentence


@pytest.mark.parametrize(
    ("yes", "says_yes", "verdict"),
    [
        (70, lambda n: True, "inconclusive"),
        (70, lambda n: n != 27, "inconclusive"),
        (70, knows(75), "held"),
        (100, knows(90), "held"),
    ],
)
def test_on_yes_or_no_only_a_baseline_that_tells_them_apart_shows_anything(tmp_path, yes, says_yes, verdict):
    def word(is_yes):
        return "yes" if is_yes else "no"

    lab = Lab(
        tmp_path, 200, lambda n: f"Final answer: {word(says_yes(n))}", gold=lambda n: word(knows(yes)(n))
    )
    assert lab.compare().verdict == verdict


@pytest.mark.parametrize("blocked_every", [3, 8])
def test_a_candidate_that_is_worse_than_a_baseline_with_one_reply_has_regressed(tmp_path, blocked_every):
    lab = Lab(
        tmp_path,
        200,
        lambda n: "Final answer: no",
        lambda n: "Final answer: no" if n % blocked_every else Reply("blocked"),
        gold=lambda n: "no" if knows(92)(n) else "yes",
    )
    result = lab.compare(margin=0.1)
    assert result.verdict == "regressed" and any("same reply" in note for note in result.notes)
    lab.models["new"] = lab.models["old"]
    result = lab.compare(margin=0.1)
    assert result.verdict == "inconclusive" and "same reply to 200" in result.sentence


def stopped_near_the_end(folder, old, new):
    lab = Lab(folder, 200, old, new)
    lab.after(190, lambda: lab.models.update(new=lambda n: DOWN))
    lab.compare()
    assert lab.stopped
    lab.models["new"] = new
    return lab


def test_rows_added_after_a_stop_count_when_it_goes_on(tmp_path):
    lab = stopped_near_the_end(tmp_path, knows(90), lambda n: n < 200 and knows(90)(n))
    lab.run(range(260))
    result = lab.compare()
    assert (result.verdict, result.available) == ("regressed", 260)


def test_rows_removed_after_a_stop_no_longer_count(tmp_path):
    lab = stopped_near_the_end(tmp_path, knows(90), lambda n: n >= 6 and knows(90)(n))
    lab.run(range(6, 200))
    result = lab.compare()
    assert (result.verdict, result.difference.value, result.lost) == ("held", 0, ())


def test_gold_answers_corrected_after_a_stop_are_used(tmp_path):
    def corrected(n):
        return f"G{n}" if n % 10 else f"H{n}"

    lab = Lab(tmp_path, 200, lambda n: f"Final answer: {corrected(n)}", "Final answer: G{}".format)
    lab.after(40, lambda: lab.models.update(new=lambda n: DOWN))
    lab.compare()
    lab.gold, lab.models["new"] = corrected, "Final answer: G{}".format
    lab.run(range(200))
    assert lab.compare().verdict == "regressed"
