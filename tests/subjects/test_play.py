"""Games on a subject of the user's own, with scripted models."""

import json
import shutil

import pytest

import livingarena
from harness.documents import TOPICS, write_topics
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply
from tests.scripted import PLAYERS, Script, arena, question, vote

OWN = {"about": "Our shop's rules", "dimensions": {"Refunds": "Money back", "Billing": ""}}


def passages_in(request):
    return [text for tag, text in read_blocks(request.user) if tag == "passage"]


def on_documents(quote=lambda passage: passage.splitlines()[-1][:80]):
    def reply(model, request):
        if request.purpose == "ask":
            asked = json.loads(question(f"correct #{request.seed}", gold=f"gold {request.seed}"))
            return json.dumps(asked | {"quote": quote(passages_in(request)[-1])})
        return vote("VALID") if request.purpose == "validate" else None

    script = Script()
    script.override = reply
    return script


@pytest.fixture
def subject(tmp_path):
    return {"documents": write_topics(tmp_path / "topics", passages=5)}


def test_own_dimensions_reach_the_prompts_the_decay_the_analyses_and_the_report(tmp_path):
    script = Script(alpha=["hit"] * 4)
    script.override = lambda _, request: vote("VALID", "refunds") if request.purpose == "validate" else None
    _, ledger = script.play(tmp_path / "s.db", arena(subject=OWN))
    for request in (script.requests("ask")[0], script.requests("validate")[0]):
        assert "Our shop's rules" in request.system and '"Refunds": Money back' in request.system
        assert "D1" not in request.system + request.user and "off the subject" in request.system
    match = next(match for match in ledger.matches() if match.asker == PLAYERS[0])
    assert [scored.asker_tenths for scored in match.rounds[:4]] == [10, 10, 5, 2]
    results = livingarena.open_session(tmp_path / "s.db")
    assert list(results.insights().to_json()["players"][PLAYERS[1]]["dimensions"]) == ["Refunds", "Billing"]
    results.report(tmp_path / "r.html")
    assert "Quantitative" not in (tmp_path / "r.html").read_text("utf-8")


def test_a_quote_that_was_not_dealt_is_self_harm_with_no_judge_called(tmp_path, subject):
    elsewhere = (subject["documents"] / "topic-a.md").read_text().splitlines()[2][:80]
    script = on_documents(lambda passage: "made up" if "topic-a" in passage else elsewhere)
    _, ledger = script.play(tmp_path / "s.db", arena(subject=subject))
    assert {(scored.outcome, scored.foul) for scored in ledger.rounds} == {("self_harm", "misquote")}
    assert not script.requests("validate")


def test_a_small_asker_is_shown_quotation_marks_that_need_no_escape(tmp_path):
    (tmp_path / "a.md").write_text('Tesla was the "mad scientist" of his day.')
    config, script = arena(subject={"documents": tmp_path / "a.md"}, rounds=1), on_documents()
    short = {name: spec.model_copy(update={"short_prompts": True}) for name, spec in config.models.items()}
    _, ledger = script.play(tmp_path / "s.db", config.changed(models=short))
    assert "“mad scientist”" in script.requests("ask")[0].user
    assert [scored.foul for scored in ledger.rounds] == [None, None]


def test_each_role_gets_its_share_of_the_documents(tmp_path, subject):
    config, script = arena(subject=subject), on_documents()
    closed = config.spec(PLAYERS[1]).model_copy(update={"open_book": False})
    _, ledger = script.play(tmp_path / "s.db", config.changed(models=config.models | {PLAYERS[1]: closed}))
    sizes = {
        (model in PLAYERS[1:] and request.purpose == "answer", request.purpose, len(passages_in(request)))
        for model, request in script.seen
    }
    assert sizes == {
        *((False, *call) for call in (("ask", 3), ("validate", 1), ("answer", 3), ("grade", 0))),
        (True, "answer", 0),
    }
    assert {scored.dimension for scored in next(ledger.matches()).rounds} == set(TOPICS)
    results = livingarena.open_session(tmp_path / "s.db")
    notes = " ".join(results.standings().notes)
    assert all(words in notes for words in ("under attack", "closed-book", "of 50 passages"))
    for row in results.rounds():
        assert row["source"].startswith(f"{row['dimension']}.md, Part ")
        [book] = [passages_in(r) for r in script.requests("answer") if r.user.endswith(row["question"])]
        assert not book or any(row["quote"] in passage for passage in book)


def test_a_prompt_does_not_grow_with_the_documents(tmp_path):
    sizes = []
    for files in (3, 300):
        topics = [f"topic-{n:03}" for n in range(files)]
        subject, script = {"documents": write_topics(tmp_path / str(files), 3, topics)}, on_documents()
        script.play(tmp_path / f"{files}.db", arena(subject=subject, rounds=3))
        sizes.append(
            max(len(request.system + request.user + json.dumps(request.schema)) for _, request in script.seen)
        )
    assert sizes[1] < 1.05 * sizes[0]


def test_a_session_goes_on_without_the_files(tmp_path, subject):
    config, broken = arena(subject=subject, retries=0), on_documents()
    works = broken.override
    broken.override = lambda m, r: Reply("bad_key") if "This is round 4" in r.user else works(m, r)
    run, _ = broken.play(tmp_path / "s.db", config)
    assert run.stopped
    shutil.rmtree(subject["documents"])
    run, ledger = (script := on_documents()).play(tmp_path / "s.db", config)
    assert not run.stopped and len(ledger.rounds) == 20
    failed = next(request for request in broken.requests("ask") if "This is round 4" in request.user)
    assert failed.user in [request.user for request in script.requests("ask")]
    assert str(tmp_path).encode() not in (tmp_path / "s.db").read_bytes()


def test_bad_documents_cost_no_call_and_make_no_session(tmp_path, subject):
    (subject["documents"] / "bad.pdf").write_bytes(b"no")
    with pytest.raises(ArenaError, match=r"bad\.pdf"):
        (script := on_documents()).play(tmp_path / "s.db", arena(subject=subject))
    assert not script.seen and not (tmp_path / "s.db").exists()
