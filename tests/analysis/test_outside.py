"""Reading an outside leaderboard, and comparing a ranking with it."""

import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from livingarena.engine.analysis.leaderboard import read_leaderboard
from livingarena.engine.analysis.outside import kendall, outside_ranking, spearman
from livingarena.engine.analysis.records import plain
from livingarena.engine.errors import ArenaError
from livingarena.engine.ratings.standings import standings
from tests.ratings.ledgers import ledger_of

PLAYERS = ["openai:gpt-5.5", "anthropic:claude-opus-4-7", "openrouter:meta/llama-4", "mine"]


@pytest.fixture
def against(tmp_path):
    """Compares a table with standings in the order of PLAYERS."""
    games = [(first, second, 1) for at, first in enumerate(PLAYERS) for second in PLAYERS[at + 1 :]]
    ours = standings(ledger_of(games), intervals=False)

    def compare(text, column=None):
        (tmp_path / "table.csv").write_bytes(text.encode())
        table = read_leaderboard(tmp_path / "table.csv", column)
        return outside_ranking(ours, table, {"mine": "checkpoint-42"})

    return compare


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=15))
def test_rho_and_tau_agree_with_scipy_with_ties(pairs):
    first, second = np.array(pairs).T
    assume(len(set(first)) > 1 and len(set(second)) > 1)
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic, abs=1e-9)
    assert kendall(first, second) == pytest.approx(stats.kendalltau(first, second).statistic, abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "model,score\ngpt-5.5,1400\nclaude-opus-4-7,1500\nllama-4,999.5\nmine,900\n",
        "\ufeffBoard, June 2026\r\n\r\nModel;Elo\r\nGPT-5.5;1.400,0\r\nClaude Opus 4.7;1.500,25\r\n"
        "Llama 4;999,5\r\nMINE;900\r\n;\r\nSource: the web, as it stood on the tenth of June\r\n",
        "Rank\tModel\tVotes\n#1\tclaude-opus-4-7\t3\n#2\topenai/gpt-5.5\t9\n"
        "#3\tllama-4\t5\n#4\tcheckpoint-42\t7\n",
        'Rank (UB),Model,Arena Score,95% CI,Votes\n1,claude-opus-4-7,"1,500",+5/-4,1\n'
        '1,gpt-5.5,"1,400",+5/-4,2\n'
        '3,llama-4,"1,399",+5/-4,3\n3,mine,"1,300 ±4",+5/-4,4\n',
        "| Model | MMLU |\n|---|---|\n| gpt-5.5 | 88% |\n| claude-opus-4-7 | 90% |\n"
        "| llama-4 | 9.5% |\n| mine | 2% |",
        "No.,Model\n1,claude-opus-4-7\n2,[gpt-5.5](https://example.com/gpt)\n3,llama-4\n4,mine\n",
        "gpt-5.5,2\nclaude-opus-4-7,1\nllama-4,3\nmine,4\n",
        "Claude Opus 4.7   1500\ngpt-5.5   1400\nllama-4 999\nmine   900\n",
        "sep=;\nname;error rate\ngpt-5.5;0,2\nclaude-opus-4-7;0,15\nllama-4;0,3\nmine;0,31\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(against, text):
    result = against(text)
    assert [row.outside_rank for row in result.matched] == [2, 1, 3, 4]
    assert (result.spearman_rho.value, result.kendall_tau.value) == pytest.approx((0.8, 2 / 3))
    assert result.p_value == pytest.approx(8 / 24, abs=0.03)
    assert result.unmatched_players == result.unmatched_rows == ()


def test_names_that_do_not_match_are_listed_and_never_guessed(against):
    result = against("model,score\ngpt-5.5-high,3\ngpt-55,4\nclaude-opus-4-7,2\nllama-4,n/a\nmine,1\n")
    assert result.unmatched_players == ("openai:gpt-5.5", "openrouter:meta/llama-4")
    assert result.unmatched_rows == ("gpt-5.5-high", "gpt-55", "llama-4")
    assert result.spearman_rho.value is None
    assert result.sentence.startswith("Too little data")
    assert json.dumps(plain(result), allow_nan=False)


def test_a_column_can_be_named(against):
    table = "model,MMLU,GPQA\ngpt-5.5,1,3\nllama-4,2,2\nmine,3,1\n"
    assert against(table, "gpqa").spearman_rho.value == pytest.approx(1)
    with pytest.raises(ArenaError, match='Name one of "MMLU", "GPQA"'):
        against(table)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No row holds"),
        ("gpt-5.5,20\nmine,40\n", "no header row"),
        ("model,score\ngpt-5.5,1,5\nmine,2\n", "Line 2 has more cells"),
        ("model;score\ngpt-5.5;1,400\nmine;900\n", "thousands or a decimal"),
        ("model;score\ngpt-5.5;1,5\nmine;2.5\n", "decimal point and some"),
        ("model,score\ngpt-5.5,2\nllama-4,3\nmine,good\n", 'Line 4: "good"'),
        ("model,score\ngpt-5.5,2\nGPT 5.5,3\n", "lines 2 and 3"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(against, text, cause):
    with pytest.raises(ArenaError, match=cause):
        against(text)
