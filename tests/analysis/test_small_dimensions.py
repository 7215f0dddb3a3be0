"""The sentence on accuracy by dimension agrees with its table."""

import livingarena
from tests.compare.lab import Lab


def sentence(folder, misses):
    lab = Lab(folder, 24, lambda n: n not in misses, topic=lambda n: "abc"[n // 10])
    return livingarena.open_session(lab.path).insights().figure("dimension_accuracy").sentence


def test_the_range_says_that_it_leaves_out_small_dimensions(tmp_path):
    said = sentence(tmp_path, {0, 20, 21})
    assert said.startswith("In the dimensions with 10 questions or more, accuracy runs from 90.0% in a to")


def test_equal_rates_are_not_given_as_a_range(tmp_path):
    assert "accuracy is 100.0% throughout" in sentence(tmp_path, {20})
