import pytest

from livingarena.engine.rules.retrieval import was_retrieved

QUOTE = "A kettle that is returned unopened within 30 days earns a full refund, unless it was a gift."


@pytest.mark.parametrize(
    ("contexts", "expected"),
    [
        (["Other text.", f"Returns. {QUOTE} Shipping is free."], True),
        (
            ["a KETTLE that is returned\nunopened within **30 days** earns a full - refund"],
            True,
        ),
        (["ned unopened within 30 days earns a fu"], True),
        (["30 days earns a full refund, unless"], True),
        (["A kettle that is returned unopened within"], False),
        ([QUOTE.replace("30", "130")], False),
        (["Invoices are due in 30 days."], False),
        (["A kettle that is returned unopened within", "Invoices are due in 30 days."], False),
        ([], False),
    ],
)
def test_the_part_of_a_quote_that_gives_the_answer_must_be_retrieved(contexts, expected):
    assert was_retrieved(QUOTE, "30 days", contexts) is expected


def test_a_gold_answer_in_other_words_needs_most_of_the_quote():
    assert was_retrieved(QUOTE, "One month", [QUOTE[9:]])
    assert not was_retrieved(QUOTE, "One month", [QUOTE[:40]])


def test_chinese_is_compared_without_spaces():
    quote = "未开封的水壶可以在三十天之内退货并获得全额退款。"
    assert was_retrieved(quote, "三十天", ["水壶可以在三十天之内退"])
    assert not was_retrieved(quote, "三十天", ["未开封的水壶可以在", "发票须于三十天后支付"])
