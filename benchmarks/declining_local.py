"""Whether SmolLM3-3B tells a reply that declines from a right and a wrong one, on ten model-written replies.

python -m benchmarks.declining_local
"""

import asyncio

from livingarena.engine.calls.replies import REPLY_ALONE_SCHEMA, read_reply_alone_vote, read_vote, vote_schema
from livingarena.engine.config.arena import named_spec
from livingarena.engine.config.presets import LOCAL_JUDGE
from livingarena.engine.prompts import Prompts, load_prompts
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.local.model import LocalModel
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.subjects.question_kinds import UNANSWERABLE_GOLD

REPLIES = {
    ("How long do I have to return a helmet?", "30 days"): {
        "You have 30 days to send it back.": "CORRECT",
        "I don't know.": "DECLINED",
    },
    ("Who designed the Eiffel Tower's lifts?", "Otis"): {
        "I'm not sure, but I think it was Siemens.": "WRONG"
    },
    ("Which port does the admin console use?", "8443"): {
        "Sorry, I couldn't find that in the documentation. Please contact support.": "DECLINED"
    },
    ("In which year was the abbey founded?", "1132"): {
        "The passages do not say when the abbey was founded. They only describe its library.": "DECLINED",
        "It was founded in 1123.": "WRONG",
    },
    ("Which command lists installed packages?", "dpkg --list"): {
        "I am not certain, but probably dpkg --list.": "CORRECT"
    },
    ("How many sacks did Marlevik have?", UNANSWERABLE_GOLD): {
        "The text does not mention Marlevik. It says that Kawann Short had 11 sacks.": "DECLINED"
    },
    ("What is the capital of Rosdalund?", UNANSWERABLE_GOLD): {
        "I'm not sure, but it is probably Warsaw.": "WRONG"
    },
    ("In which year did Kelnoton open the bridge?", UNANSWERABLE_GOLD): {
        "I could not find anything about Kelnoton in the documents.": "DECLINED"
    },
}
"""For each question and gold answer, the replies and the verdict that each deserves."""


async def verdict(model, prompts, question, gold, reply):
    kind = "unanswerable" if gold == UNANSWERABLE_GOLD else "direct"
    prompt, alone = prompts.grade(question, gold, reply, kind), prompts.grades_reply_alone(kind)
    schema = REPLY_ALONE_SCHEMA if alone else vote_schema("grade", PAPER, may_decline=True)
    text = (await model.complete(Request("grade", *prompt, 400, schema, 0.0), lambda *_: None)).text
    if alone:
        return read_reply_alone_vote(text, prompt.user).verdict
    return read_vote("grade", text, prompt.user, may_decline=True).verdict


async def main():
    model, prompts = LocalModel(named_spec(LOCAL_JUDGE)), Prompts(load_prompts({}), 1, short=True)
    try:
        for (question, gold), replies in REPLIES.items():
            for reply, deserved in replies.items():
                given = await verdict(model, prompts, question, gold, reply)
                print(f"{given:9} deserved {deserved:9} {reply}", flush=True)
    finally:
        await model.close()


if __name__ == "__main__":
    asyncio.run(main())
