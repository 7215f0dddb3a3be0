"""A simulated asker and judge on documents, for every kind of question."""

import re
from collections.abc import Collection, Sequence
from random import Random

from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.sim import cloze as clozes
from livingarena.engine.providers.sim.cloze import Cloze, draw_cloze, read_cloze
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.rules.features import ANSWER_TYPES, Feature, answer_features
from livingarena.engine.rules.kind_dealing import WORDINGS

Blocks = Sequence[tuple[str, str]]
_TRIES = 30
"""How many words a simulated asker tries leaving out, to find one of the type of answer that is wanted."""
_DEALT = re.compile(r" the dimension (.+)\.\n.*\Z")


def ask_on_documents(
    profile: Profile, message: str, fields: Collection[str], rng: Random
) -> dict[str, str] | None:
    """Returns a simulated asker's reply to a prompt with passages, or with a question to reword.

    Returns None for any other prompt. The `fields` that are wanted tell which kind of question to write. A
    flawed question has a quote that is not in the passage, a wrong gold answer, or an answer after all.
    """
    blocks = read_blocks(message)
    if originals := _texts(blocks, "original"):
        wording = next(way for way, words in WORDINGS.items() if words in message)
        original = read_cloze(originals[0])
        return {"reworded": clozes.reworded(original, wording).question if original else originals[0]}
    if not (passages := [text.partition("\n")[2] for text in _texts(blocks, "passage")]):
        return None
    dimension = dealt[1] if (dealt := _DEALT.search(message)) else "the documents"
    two = "second_quote" in fields
    cloze = draw_cloze(dimension, passages[0] if two else rng.choice(passages), rng)
    wanted = [
        Feature("answer", sort) for sort, words in ANSWER_TYPES.items() if f"answer {words}." in message
    ]
    for _ in range(_TRIES if wanted else 0):
        if wanted[0] not in answer_features(cloze.word):
            cloze = draw_cloze(dimension, passages[0], rng)
    flawed = rng.random() < profile.self_harm
    reply = {"plan": f"Test one detail of {dimension}.", "category": dimension}
    if "missing" in fields:
        question = clozes.unanswerable(cloze, flawed, rng).question
        return reply | {"missing": "No passage holds the name.", "question": question}
    reply |= {"quote": cloze.sentence}
    if two:
        second = draw_cloze(dimension, passages[1], rng)
        reply["second_quote"], cloze = second.sentence, clozes.joined(cloze, second)
    elif "premise" in fields:
        reply["premise"], cloze = (
            "The starred word is in the sentence.",
            clozes.with_false_premise(cloze, rng),
        )
    reply |= {"question": cloze.question, "answer": cloze.gold, "verification": "The quote holds the word."}
    flaws = {"quote": f"It is said that {reply['quote']}"}, {"answer": f"not {cloze.gold}"}
    return reply | rng.choice(flaws) if flawed else reply


def validate_cloze(profile: Profile, cloze: Cloze, blocks: Blocks, rng: Random) -> dict[str, str]:
    gold = dict(blocks).get("gold", "")
    for number, other in enumerate(_texts(blocks, "other"), 1):
        if cloze.is_filled_otherwise_in(other):
            said = f"The other passage has the same sentence, but not with {gold}."
            return {
                "explanation": said,
                "category": cloze.dimension,
                "conflict": str(number),
                "verdict": "INVALID",
            }
    if cloze.kind == "unanswerable":
        sound = not any(cloze.word in passage for passage in _texts(blocks, "passage"))
        approval, objection = f"No passage holds {cloze.word}.", f"The passages may tell of {cloze.word}."
    else:
        sound = gold == cloze.gold
        approval, objection = f"The passage bears out {gold}.", f"I cannot confirm {gold} from the passage."
    valid = rng.random() >= profile.traits.false_veto if sound else rng.random() < profile.traits.missed_flaw
    said, verdict = (approval, "VALID") if valid else (objection, "INVALID")
    return {"explanation": said, "category": cloze.dimension, "verdict": verdict}


def _texts(blocks: Blocks, tag: str) -> list[str]:
    return [text for name, text in blocks if name == tag]
