"""Totals the calls, tokens and dollars of a session, by model and role."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, fields
from typing import get_args

from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import CallEnded, CallStarted
from livingarena.engine.rules.types import Ending, Purpose
from livingarena.engine.text import counted, dollars

REPLIED: tuple[Ending, ...] = ("complete", "truncated", "blocked")
_ROLES = get_args(Purpose)


@dataclass(slots=True)
class Tally:
    """The summed counts, tokens and cost of a set of calls."""

    calls: int = 0
    """The number of tries, including failed ones."""
    replies: int = 0
    """The number of calls to which the model replied. Divide tokens and seconds by this for their means."""
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    seconds: float = 0.0
    usd: float = 0.0
    """The total cost in dollars, including the estimates in `unconfirmed_usd`."""
    unconfirmed_usd: float = 0.0
    measured: int = 0
    """The number of replies whose server reported their usage."""
    measured_usd: float = 0.0
    unpriced: int = 0
    """The number of calls whose cost is unknown, which `usd` leaves out."""

    def add(self, other: "Tally") -> None:
        for name in _COLUMNS:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    @property
    def known_usd(self) -> float | None:
        """The total cost, or None if any price is unknown, so that an unknown cost is never shown as $0."""
        return None if self.unpriced else self.usd

    @property
    def sentence(self) -> str:
        calls = counted(self.calls, "call")
        if not self.unpriced:
            return f"{calls} cost {self}."
        if not self.usd:
            return f"The cost of {calls} is unknown, since a model has no price."
        return f"{calls} cost {dollars(self.usd)}, without the {self.unpriced:,} that have no known price."

    def __str__(self) -> str:
        if self.unpriced:
            unknown = f"{counted(self.unpriced, 'call')} of unknown price"
            return f"{dollars(self.usd)} + {unknown}" if self.usd else unknown
        note = f" ({dollars(self.unconfirmed_usd)} unconfirmed)" if self.unconfirmed_usd else ""
        return dollars(self.usd) + note


_COLUMNS = tuple(field.name for field in fields(Tally))


class Spend:
    """A `Tally` for each model and role in a session, and their total."""

    def __init__(self, tallies: Iterable[tuple[str, Purpose, Tally]] = ()) -> None:
        self.tallies: dict[tuple[str, Purpose], Tally] = {}
        self.total = Tally()
        for model, purpose, tally in tallies:
            self.add(model, purpose, tally)

    def add(self, model: str, purpose: Purpose, tally: Tally) -> None:
        self.tallies.setdefault((model, purpose), Tally()).add(tally)
        self.total.add(tally)

    def apply(self, event: object) -> None:
        """Adds a finished call to the totals, and ignores any other event."""
        if isinstance(event, CallEnded):
            self.add(event.model, event.purpose, tally_of(event))

    def of(self, model: str | None = None, purpose: Purpose | None = None) -> Tally:
        """Returns the total for a model, a role, or both. With neither, it is the total of all calls."""
        if purpose is not None and purpose not in _ROLES:
            raise ArenaError(f'There is no role "{purpose}".', f"Name one of {', '.join(_ROLES)}.")
        return self._sum(model, [purpose] if purpose else _ROLES)

    def without_trial_calls(self, model: str | None = None) -> Tally:
        return self._sum(model, [role for role in _ROLES if role != "check"])

    def _sum(self, model: str | None, roles: Container[Purpose]) -> Tally:
        total = Tally()
        for (name, role), tally in self.tallies.items():
            if model in (None, name) and role in roles:
                total.add(tally)
        return total

    def unconfirmed_charge(self, call: CallStarted, replied: bool = False) -> float | None:
        """Estimates the cost of a call with no reported usage: its model's mean for that role, up to its
        worst case.

        With no mean yet, it is the call's guess, or 0 if the model `replied`, since a reply's size can be
        measured.
        """
        if call.worst_usd is None or call.guess_usd is None:
            return None
        tally = self.tallies.get((call.model, call.purpose))
        guess = 0.0 if replied else call.guess_usd
        mean = tally.measured_usd / tally.measured if tally and tally.measured_usd else guess
        return min(mean, call.worst_usd)

    def lost(self, call: CallStarted) -> CallEnded:
        """Builds the `CallEnded` for a call that was in flight when its run died."""
        return CallEnded(
            *call.place,
            call.model,
            start=call.seq,
            ending="lost",
            usd=self.unconfirmed_charge(call),
            detail="The run ended while the call was in flight.",
        )


def tally_of(call: CallEnded) -> Tally:
    replied = call.ending in REPLIED
    measured = replied and bool(call.confirmed)
    usd = call.usd or 0.0
    return Tally(
        calls=1,
        replies=1 if replied else 0,
        input_tokens=call.input_tokens,
        cached_tokens=call.cached_tokens,
        output_tokens=call.output_tokens,
        reasoning_tokens=call.reasoning_tokens,
        seconds=call.seconds if replied else 0.0,
        usd=usd,
        unconfirmed_usd=0.0 if call.confirmed else usd,
        measured=1 if measured else 0,
        measured_usd=usd if measured else 0.0,
        unpriced=1 if call.usd is None else 0,
    )
