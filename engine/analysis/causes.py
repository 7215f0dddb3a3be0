"""The causes of misses in words, and a bot's contexts as a failure's page shows them."""

from collections.abc import Sequence

from livingarena.engine.rules.types import Cause
from livingarena.engine.text import clip

CAUSES: dict[Cause, str] = {
    "retrieval": "Retrieval. The quote is not in what the system retrieved.",
    "reading": "Reading. The system retrieved the quote, and still missed.",
}
_MOST_SHOWN, _LONGEST_SHOWN = 10, 2000


def shown_contexts(contexts: Sequence[str]) -> list[str]:
    """The first contexts, each cut to a length that can be read. Exports have them all in full."""
    shown = [clip(context, _LONGEST_SHOWN) for context in contexts[:_MOST_SHOWN]]
    more = len(contexts) - len(shown)
    return [*shown, f"(and {more:,} more)"] if more else shown
