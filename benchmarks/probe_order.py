"""Do a probe's own questions rank answerers as questions written by people do?

It needs the folder that `benchmarks.probe_local` played in. A third answerer takes that probe's valid
questions. Then all three take a random sample of XQuAD's questions, with the same judge. There, an open book
is the question's own paragraph.

    python -m benchmarks.probe_order xquad.en.json FOLDER [--questions N]
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

import livingarena
from benchmarks.probe_local import SMALL
from livingarena.engine.config.presets import LOCAL_JUDGE
from livingarena.engine.stats.sampling import wilson

MODELS = {"open": SMALL, "closed": SMALL, "tiny": SMALL | {"model": "HuggingFaceTB/SmolLM2-135M-Instruct"}}


def on_own_questions(folder):
    results = livingarena.open_session(folder / "probe.db")
    if not results.trend().checkpoints:
        results.compare("open", "tiny", {"tiny": MODELS["tiny"]}, all=True)
    return results.answers()


def on_peoples_questions(xquad, folder, size):
    paragraphs = (
        paragraph
        for article in json.loads(xquad.read_text("utf-8"))["data"]
        for paragraph in article["paragraphs"]
    )
    questions = [(paragraph["context"], asked) for paragraph in paragraphs for asked in paragraph["qas"]]
    random.Random(0).shuffle(questions)
    for book, names in (("open", ["open", "tiny"]), ("closed", ["closed"])):
        rows = (
            {
                "question": f"{context}\n\n{asked['question']}" if book == "open" else asked["question"],
                "gold": asked["answers"][0]["text"],
            }
            for context, asked in questions[:size]
        )
        (path := folder / f"people-{book}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        arena = {"questions": path, "answerers": names, "judges": [LOCAL_JUDGE], "models": MODELS}
        yield from livingarena.run(arena, path.with_suffix(".db")).answers()


def show(title, answers):
    results = defaultdict(dict)
    for answer in answers:
        results[answer["answerer"]][answer["question"]] = bool(answer["correct"])
    print(title)
    for name, own in sorted(results.items(), key=lambda pair: -sum(pair[1].values()) / len(pair[1])):
        low, high = wilson(right := sum(own.values()), len(own))
        print(f"  {name}: {right} of {len(own)} ({low:.0%} to {high:.0%})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("xquad", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, default=50)
    options = parser.parse_args()
    show("The probe's questions", on_own_questions(options.folder))
    show("People's questions", on_peoples_questions(options.xquad, options.folder, options.questions))


if __name__ == "__main__":
    main()
