"""A support bot's session with ten nightly comparisons, whose replies hold long Markdown and LaTeX."""

import livingarena
from tests.sim.table import FLAWLESS

TOPICS = ("Billing", "Reimbursements", "International shipping")
SUM = " + ".join(rf"\frac{{x_{{{n}}}^2}}{{{n}}}" for n in range(1, 41))
QUOTIENT = rf"\frac{{{' + '.join(f'a_{n} y^{n}' for n in range(30))}}}{{\sqrt{{{' - '.join('z' * 30)}}}}}"
REPLY = f"""## Working

The fee runs from $100 to 200$, or $5-10$ a day, and $x^2$ is the rate.

$$S = {SUM} + \\omega$$

and so \\({QUOTIENT} = \\Omega\\), where $${"1234567890" * 9}$$ is the ticket.

| Region | Standard delivery | Express delivery | Customs paperwork | Notes on responsibility |
|---|---|---|---|---|
| Europe | 5 working days | 2 working days | included | **the carrier's** |

1. Read https://example.test/{"very-long-path/" * 12}
2. Run this:

```python
total = sum(price * quantity for price, quantity in zip(prices, quantities, strict=True) if quantity)
```
"""
LAST_MISSES = range(14)


def bot(name, misses, usd):
    def answer(question):
        number = int("".join(filter(str.isdigit, question)) or 0)
        ending = f"{name} says zebra{chr(97 + number % 26)}" if number in misses else number + 1
        contexts = [f"Retrieved passage about {number}."]
        return {"answer": f"{REPLY}\nFinal answer: {ending}", "usd": usd, "contexts": contexts}

    return answer


MODELS = {"live": bot("live", (58, 59), 0.004), "cheap": bot("cheap", range(40, 60), 0.0003)}


def compare(results, name, misses):
    models = MODELS | {name: bot(name, misses, 0.002)}
    return results.compare("live", name, models, margin=10, all=True)


def nightly(path):
    """Sixty questions. Nine candidates miss one more than the baseline, and the tenth regresses."""
    rows = [
        {"id": f"q{n}", "question": f"What follows {n}?", "answer": str(n + 1), "topic": TOPICS[n % 3]}
        for n in range(60)
    ]
    judge = {"provider": "sim", "model": "j", "traits": FLAWLESS}
    arena = {"questions": rows, "answerers": list(MODELS), "judges": ["j"], "models": MODELS | {"j": judge}}
    results = livingarena.run(arena, path)
    for night in range(1, 10):
        compare(results, f"night_{night}", (20 + night, 58, 59))
    assert compare(results, "night_10", (*LAST_MISSES, 58, 59)).verdict == "regressed"
    return results
