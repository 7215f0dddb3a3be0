"""SmolLM3-3B writes and checks unanswerable questions on XQuAD's articles, for someone to label.

It uses a round's own prompts and checks, but has nobody answer. Replies are kept in FOLDER, so a run that is
stopped goes on. Passages are of up to 800 characters, since reading them takes most of the time.

    python -m benchmarks.unanswerable_local xquad.en.json FOLDER [--questions N]
"""

import argparse
import asyncio
import json
import random
from pathlib import Path
from types import SimpleNamespace

from benchmarks.probe_local import write_articles
from livingarena.engine.calls.replies import Unreadable, read_vote, vote_schema
from livingarena.engine.config.arena import named_spec
from livingarena.engine.config.presets import LOCAL_JUDGE
from livingarena.engine.config.subject import SubjectSettings, read_subject
from livingarena.engine.play.subjects.question_kinds import kind_rules
from livingarena.engine.prompts import Prompts, load_prompts
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.local.model import LocalModel
from livingarena.engine.rules.dealing import Deal
from livingarena.engine.subjects.evidence import Evidence, other_passages
from livingarena.engine.subjects.search import PassageIndex

DRAWN = 24


async def play(model, folder, questions):
    subject, passages = read_subject(SubjectSettings(documents=folder / "articles"))
    prompts, index = Prompts(load_prompts({}, "documents"), 10, True, subject), PassageIndex(passages)
    rules = kind_rules("unanswerable", short_prompts=True)

    async def reply(number, purpose, prompt, schema, temperature=None):
        if not (file := folder / f"{purpose}-{number}.txt").exists():
            request = Request(purpose, *prompt, 400, schema, temperature, number)
            file.write_text((await model.complete(request, lambda *_: None)).text, "utf-8")
        return file.read_text("utf-8")

    short = [passage for passage in passages if len(passage.text) <= 800]
    for number, passage in enumerate(random.Random(0).sample(short, DRAWN)[:questions]):
        deal = Deal(passage.dimension, [passage], False, "unanswerable")
        attempt = SimpleNamespace(at=(1, 1, 1, 1), seed=lambda _, number=number: number)
        prompt = prompts.ask(1, [], {}, number, f"{number:08x}", deal)
        try:
            written = rules.read(await reply(number, "ask", prompt, rules.schema(subject)))
            asked = rules.question(attempt, written, deal, index)
            shown = {"source": passage.source, "written": written["question"], "kind": asked.kind}
            if asked.kind == "unanswerable":
                evidence = Evidence([passage], other_passages(index, asked.question, "", passage))
                prompt = prompts.validate_against(evidence, asked)
                text = await reply(number, "validate", prompt, vote_schema("validate", subject), 0.0)
                vote = read_vote("validate", text, prompt.user, subject)
                shown |= {"asked": asked.question, "verdict": vote.verdict, "explanation": vote.explanation}
        except Unreadable as error:
            shown = {"source": passage.source, "unreadable": str(error)}
        print(json.dumps(shown, ensure_ascii=False), flush=True)


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("xquad", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, default=DRAWN, choices=range(1, DRAWN + 1), metavar="N")
    options = parser.parse_args()
    write_articles(options.xquad, options.folder / "articles")
    model = LocalModel(named_spec(LOCAL_JUDGE))
    try:
        await play(model, options.folder, options.questions)
    finally:
        await model.close()


if __name__ == "__main__":
    asyncio.run(main())
