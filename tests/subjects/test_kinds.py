"""The kinds of question that askers write on documents."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import livingarena
from harness.documents import write_topics
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.sim.cloze import read_cloze
from livingarena.engine.rules.facts import QuestionAsked
from livingarena.engine.rules.kind_dealing import KindDealer
from livingarena.engine.sessions.reader import Session
from tests.scripted import JUDGES, Script, vote

KINDS = ["direct", "unanswerable", "false_premise", "two_passages", "reworded"]
EXACT = {"self_harm": 0, "false_veto": 0, "missed_flaw": 0, "misgrade": 0, "skill": 30, "weak_spots": {}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_topics(Path("docs"), 6, ["billing", "refunds"])


def probe(kinds=None, games=2, bot=None, **settings):
    models = {name: {"provider": "sim", "model": name, "traits": EXACT} for name in ("asker", "judge")}
    models["bot"] = {"provider": "sim", "model": "bot", "traits": EXACT | (bot or {})}
    subject = {"documents": "docs"} | ({} if kinds is None else {"kinds": kinds})
    seats = {"askers": ["asker"], "judges": ["judge"], "answerers": ["bot"], "games": games}
    return seats | {"models": models, "subject": subject} | settings


def asked(path="s.db"):
    with Session(Path(path)) as session:
        return session.facts(QuestionAsked)


def kinds_of(results):
    return Counter(answer["kind"] for answer in results.answers())


def test_a_new_probe_asks_four_direct_questions_to_one_unanswerable():
    results = livingarena.run(probe(), "s.db")
    assert Counter(question.kind for question in asked()) == {"direct": 16, "unanswerable": 4}
    assert results.standings()["bot"].accuracy == 1


def test_a_tournament_and_a_session_that_saved_no_kinds_stay_direct_until_told_otherwise():
    livingarena.run(probe(games=1, askers=[], answerers=[], players=["asker", "bot"]), "t.db")
    livingarena.run(probe(["direct"], games=1), "s.db")
    with closing(sqlite3.connect("s.db")) as db, db:
        db.execute("UPDATE runs_started SET arena = json_remove(arena, '$.subject.kinds')")
    livingarena.run(probe(), "s.db")
    assert {question.kind for question in asked("t.db") + asked()} == {"direct"} and len(asked()) == 20
    livingarena.run(probe(["false_premise"], games=3), "s.db")
    assert {question.kind for question in asked()[20:]} == {"false_premise"}


def test_simulated_models_play_every_kind():
    results = livingarena.run(probe(KINDS, games=3), "s.db")
    assert set(kinds_of(results)) == set(KINDS) and results.standings()["bot"].accuracy == 1
    assert list(results.insights().kinds["bot"]) == KINDS
    assert not {"kinds", "wording"} & {finding.figure for finding in results.insights().findings}
    results.report("r.html")
    assert "Accuracy by kind of question" in Path("r.html").read_text("utf-8")


def test_dealing_goes_back_to_the_kind_that_a_system_fails():
    results = livingarena.run(probe(games=4, bot={"weak_kinds": {"unanswerable": 50}}), "s.db")
    assert 13 <= kinds_of(results)["unanswerable"] <= 18
    rates = results.insights().kinds["bot"]
    assert (rates["direct"].value, rates["unanswerable"].value) == (1, 0)
    [finding] = [finding.text for finding in results.insights().findings if finding.figure == "kinds"]
    assert "is weak on unanswerable questions: 0.0% of" in finding


def test_kinds_that_fail_alike_keep_their_shares():
    dealer, dealt = KindDealer(["direct", "unanswerable"]), Counter()
    for _ in range(200):
        dealer.dealt(kind := dealer.in_turn()[0])
        dealt[kind] += 1
        dealer.answered(kind, failed=dealt[kind] % 3 == 0)
    assert 36 <= dealt["unanswerable"] <= 46


@pytest.mark.parametrize(("weakness", "cost"), [(50, 1), (0, 0)])
def test_rewordings_are_paired_with_their_originals(weakness, cost):
    settings = probe(["direct", "reworded"], games=4, bot={"weak_kinds": {"reworded": weakness}})
    insights = livingarena.run(settings, "s.db").insights()
    costs = insights.wording_cost["bot"]
    assert {way: figure.value for way, figure in costs.items()} == dict.fromkeys(
        ("all", "typos", "casual", "language"), cost
    )
    assert any(finding.figure == "wording" for finding in insights.findings) == bool(cost)
    originals = [question.verification for question in asked() if question.kind == "reworded"]
    assert len(originals) == costs["all"].n and set(originals) <= {question.question for question in asked()}


def test_an_unanswerable_question_is_withdrawn_while_a_document_answers_it():
    settings = probe(["unanswerable"], games=1, rounds=4)
    before = {answer["question"] for answer in livingarena.run(settings, "s.db").answers()}
    question = min(before)
    Path("docs/new.md").write_text(f"# News\n\nThe year for {read_cloze(question).gapped} is 1999.\n")
    assert question not in {answer["question"] for answer in livingarena.run(settings, "s.db").answers()}
    Path("docs/new.md").unlink()
    assert before <= {answer["question"] for answer in livingarena.run(settings, "s.db").answers()}


def test_an_unanswerable_question_outlives_an_edit_of_its_passage_and_covers_none():
    settings = probe(["unanswerable"], games=1, rounds=4)
    before = {answer["question"] for answer in livingarena.run(settings, "s.db").answers()}
    for path in Path("docs").iterdir():
        path.write_text(path.read_text().replace(". ", ". So it is. "))
    results = livingarena.run(settings, "s.db")
    assert before <= {answer["question"] for answer in results.answers()}
    assert all(share.count == 0 for share in results.insights().coverage.values())


def test_a_question_on_two_passages_goes_with_its_second_quote():
    settings = probe(["two_passages"], games=1, rounds=1)
    livingarena.run(settings, "s.db")
    [question] = asked()

    def counts_after(old, new):
        for path in Path("docs").iterdir():
            path.write_text(path.read_text().replace(old, new))
        return question.question in {row["question"] for row in livingarena.run(settings, "s.db").answers()}

    assert counts_after(question.second_quote, f"{question.second_quote} It is so.")
    assert not counts_after(question.second_quote, "It is gone.")


def scripted(kinds, write, short=False, rounds=1):
    """Plays a probe whose asker's reply is `write` of the dealt passages' last lines."""

    def reply(model, request):
        if request.purpose == "ask":
            blocks = [text.splitlines()[-1] for tag, text in read_blocks(request.user) if tag in dealt]
            return json.dumps(write(blocks, request.schema["properties"]))
        return vote("VALID") if request.purpose == "validate" else None

    dealt, script = ("passage", "original"), Script()
    script.override = reply
    settings = probe(kinds, games=1, rounds=rounds, judges=JUDGES[:1])
    settings["models"][JUDGES[0]] = {"provider": "sim", "model": JUDGES[0]}
    settings["models"]["asker"]["short_prompts"] = short
    return script, script.play(Path("s.db"), parse_arena(settings))[1]


@pytest.mark.parametrize(
    ("second", "foul"),
    [(lambda texts: texts[1][:60], None), (lambda texts: texts[0][-60:], "one_passage"), (repr, "misquote")],
)
def test_two_quotes_must_come_from_two_passages(second, foul):
    def write(texts, _):
        return {"question": "Why?", "answer": "So.", "quote": texts[0][:60], "second_quote": second(texts)}

    script, ledger = scripted(["two_passages"], write)
    assert [scored.foul for scored in ledger.rounds] == [foul]
    for request in script.requests("validate") + script.requests("answer"):
        assert all(quote in request.user for quote in asked()[0].quotes) and not foul


def test_a_false_premise_needs_its_quote():
    _, ledger = scripted(
        ["false_premise"], lambda *_: {"question": "Why?", "answer": "No.", "quote": "It is not so."}
    )
    assert [scored.foul for scored in ledger.rounds] == ["misquote"]


def test_a_rewording_that_changes_nothing_is_a_repeat():
    def write(texts, fields):
        if "reworded" in fields:
            return {"reworded": texts[0].upper()}
        return {
            "question": f"What follows {texts[0][:30]}?",
            "answer": texts[0][30:50],
            "quote": texts[0][:60],
        }

    _, ledger = scripted(["direct", "reworded"], write, rounds=3)
    assert [scored.foul for scored in ledger.rounds] == [None, None, "repeat"]


def test_the_judge_of_an_unanswerable_question_sees_the_best_matches_of_all_documents():
    Path("docs/gifts.md").write_text("# Gifts\n\nA gift card lasts three years.\n")
    script, _ = scripted(["unanswerable"], lambda *_: {"question": "How long do gift cards last?"}, rounds=1)
    assert "lasts three years" in script.requests("validate")[0].user


@pytest.mark.parametrize(
    ("question", "kind"), [("Who leads Karsk?", "unanswerable"), ("Who leads?", "direct")]
)
def test_a_small_asker_s_unanswerable_question_is_a_direct_one_with_an_invented_name(question, kind):
    for path in Path("docs").iterdir():
        path.write_text(f"# {path.stem}\n\nThe town of Karsk is led by Ilse.\n")
    reply = {"question": question, "answer": "Ilse", "quote": "led by Ilse"}
    scripted(["direct", "unanswerable"], lambda *_: reply, short=True, rounds=3)
    assert asked()[2].kind == kind and "Karsk" not in asked()[2].question
    assert re.fullmatch(r"Who leads( [A-Z]\w+)?\?", asked()[2].question)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"subject": {"documents": "docs", "kinds": ["trick"]}}, 'has "trick", which is not one of direct'),
        ({"subject": {"documents": "docs", "kinds": []}}, "at least one"),
        ({"subject": {"documents": "docs", "kinds": ["reworded"]}}, 'needs "direct"'),
        ({"subject": {"about": "Bicycles", "kinds": ["direct"]}}, "need documents"),
        ({"askers": [], "answerers": [], "players": ["asker", "bot"]}, "make the arena a probe"),
        ({"judges": ["local:SmolLM3-3B"]}, "no false_premise questions"),
        ({"askers": ["local:SmolLM3-3B"]}, "no false_premise questions"),
    ],
)
def test_kinds_that_cannot_be_played_are_refused(changes, message):
    with pytest.raises(ArenaError, match=message):
        parse_arena(probe(KINDS) | changes)
