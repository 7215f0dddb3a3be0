import pytest

from livingarena.engine.text import clip_middle


def test_a_text_that_fits_is_not_clipped():
    assert clip_middle("Final answer: 7", 15) == "Final answer: 7"


def test_a_long_text_keeps_a_short_start_and_mostly_its_end():
    start, end = clip_middle("Let me see. " + "x" * 5000 + " Final answer: 7", 100).split(" […] ")
    assert start.startswith("Let me see.") and end.endswith("Final answer: 7")
    assert len(end) > 2 * len(start)


@pytest.mark.parametrize("limit", range(12))
def test_a_clipped_text_fits_even_a_tiny_limit(limit):
    assert len(clip_middle("x" * 50, limit)) == limit
