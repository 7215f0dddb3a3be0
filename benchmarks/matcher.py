"""How many real right replies need no judge, and how many wrong ones the matcher lets through.

FOLDER holds results/replies_mathcamps.jsonl, answers/gsm8k_solutions_sample.jsonl and
answers/evouna_tq_sample.jsonl. Which replies are right comes from each set's own labels. A GSM8K solution
ends in "A: 18", which is rewritten as the "Final answer: 18" that our prompt asks for. The EVOUNA replies are
given as they are, and most are sentences, like those of a support bot.

    python -m benchmarks.matcher FOLDER
"""

import argparse
import json
from pathlib import Path

from livingarena.engine.rules.final_answer import is_gold

EVOUNA_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def read(path):
    return map(json.loads, path.read_text("utf-8").splitlines())


def mathcamps(folder):
    for row in read(folder / "results/replies_mathcamps.jsonl"):
        yield f"Working.\n{row['last_line']}", [row["gold"]], "", row["correct"]


def gsm8k(folder):
    for row in read(folder / "answers/gsm8k_solutions_sample.jsonl"):
        gold = row["ground_truth"].rpartition("A: ")[2]
        for solved in (value for value in row.values() if isinstance(value, dict)):
            reply = solved["solution"].replace("\nA: ", "\nFinal answer: ")
            yield reply, [gold], row["question"], solved["is_correct"]


def evouna(folder):
    for row in read(folder / "answers/evouna_tq_sample.jsonl"):
        for system in () if row["improper"] else EVOUNA_SYSTEMS:
            if isinstance(label := row[f"judge_{system}"], bool):
                yield row[f"answer_{system}"] or "", row["golden_answer"].split("/"), row["question"], label


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, replies in (("MathCAMPS", mathcamps), ("GSM8K", gsm8k), ("EVOUNA", evouna)):
        accepted = {True: [], False: []}
        for reply, golds, question, is_right in replies(folder):
            passes = any(is_gold(reply, gold, question) for gold in golds)
            accepted[is_right].append(passes)
            if passes and not is_right:
                print(f"  Labelled wrong, but accepted: {reply[-60:]!r} for {'/'.join(golds)[:60]!r}")
        right, wrong = accepted[True], accepted[False]
        print(
            f"{name}: {sum(right):,} of {len(right):,} right replies need no judge "
            f"({sum(right) / len(right):.1%}), and {sum(wrong):,} of {len(wrong):,} wrong ones pass."
        )


if __name__ == "__main__":
    main()
