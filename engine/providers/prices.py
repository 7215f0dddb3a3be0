"""Computes what a call costs. List prices come bundled with genai-prices, which is imported on first use."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.remote.model_names import bills_cache_writes

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_MILLION = 1_000_000
_CACHE_WRITE_PREMIUM = 1.25
_SATURDAY = 5
_SNAPSHOT = re.compile(r"(-(latest|preview|\d[\d-]{2,}\d))+$")


class TokenRates(NamedTuple):
    """Dollars per million tokens, for a call with more than `above` tokens of input."""

    above: int
    input: float
    output: float
    cached: float
    cache_written: float


class Period(NamedTuple):
    """The rates that apply at certain times, such as peak hours."""

    tiers: tuple[TokenRates, ...]
    """The rates for each size of input, the largest first."""
    applies: Callable[[datetime], bool] | None = None
    """A test of whether the period covers a given time. None if it always does."""


@dataclass(frozen=True, slots=True)
class Tariff:
    """A model's prices, which may depend on the time of day and on the size of the input."""

    periods: tuple[Period, ...]
    """The periods, of which the first that applies is used. The last always applies."""

    @property
    def input(self) -> float:
        return self._rates(0).input

    @property
    def output(self) -> float:
        return self._rates(0).output

    def cost(self, usage: Usage, at: datetime | None = None) -> float:
        rates = self._rates(usage.input, at)
        cached = min(usage.cached, usage.input)
        written = min(usage.cache_written, usage.input - cached)
        return (
            (usage.input - cached - written) * rates.input
            + cached * rates.cached
            + written * rates.cache_written
            + usage.output * rates.output
        ) / _MILLION

    def worst(self, input_tokens: int, max_tokens: int) -> float:
        """Returns the most that a call can cost in dollars, at any hour and with or without caching."""
        return max(
            (input_tokens * max(rates.input, rates.cached, rates.cache_written) + max_tokens * rates.output)
            / _MILLION
            for period in self.periods
            for rates in period.tiers
            if input_tokens > rates.above
        )

    def _rates(self, input_tokens: int, at: datetime | None = None) -> TokenRates:
        tiers = next(
            tiers for tiers, applies in self.periods if not applies or applies(at or datetime.now(UTC))
        )
        return next(rates for rates in tiers if input_tokens > rates.above)


def _flat(input: float, output: float, cached: float, cache_written: float) -> Tariff:
    return Tariff((Period((TokenRates(-1, input, output, cached, cache_written),)),))


FREE = _flat(0.0, 0.0, 0.0, 0.0)


def price_of(spec: ModelSpec) -> Tariff | None:
    """Returns a model's tariff from its `price` setting or the price list, or None if it is unknown."""
    if price := spec.price:
        cached = price.input if price.cached_input is None else price.cached_input
        billed = spec.kind.bills_cache_writes or bills_cache_writes(spec.model)
        premium = _CACHE_WRITE_PREMIUM if billed else 1
        return _flat(price.input, price.output, cached, price.input * premium)
    name, kind = spec.model.lower(), spec.kind
    if name.endswith(kind.free_suffixes):
        return FREE
    if kind.prices == "listed":
        return _list_price(spec.provider, name.removeprefix("models/"))
    at_home = spec.at_vendor or not kind.base_url
    return FREE if kind.prices == "free" and at_home and not name.endswith(kind.cloud_suffixes) else None


@cache
def _list_price(provider: str, name: str) -> Tariff | None:
    from genai_prices.data import providers
    from genai_prices.types import ConditionalPrice, StartDateConstraint

    model = next(listed for listed in providers if listed.id == provider).find_model(name)
    if model is None or not _same_model(model, name):
        return None
    prices = model.prices if isinstance(model.prices, list) else [ConditionalPrice(prices=model.prices)]
    now = datetime.now(UTC)
    periods: list[Period] = []
    for price in reversed(prices):
        if not (tiers := _tiers(price.prices)):
            return None
        when = price.constraint
        # A price that has started replaces every earlier one.
        if when is None or price is prices[0] or (isinstance(when, StartDateConstraint) and when.active(now)):
            return Tariff((*periods, Period(tiers)))
        # The list has the peak hours, but not the days on which they apply.
        is_peak = PROVIDERS[provider].peaks_on_weekdays_only and not isinstance(when, StartDateConstraint)
        periods.append(Period(tiers, _on_weekdays(when.active) if is_peak else when.active))
    return None


def _on_weekdays(applies: Callable[[datetime], bool]) -> Callable[[datetime], bool]:
    return lambda at: at.astimezone(UTC).weekday() < _SATURDAY and applies(at)


def _same_model(model: "ModelInfo", name: str) -> bool:
    """Whether a price list's entry is really for the model `name`.

    Many entries match any name that contains theirs, which would price a new model as an old one.
    """
    if not model.is_match(f"{name}-other") and not model.is_match(f"other-{name}"):
        return True
    ours, theirs = (_SNAPSHOT.sub("", text).replace(".", "-") for text in (name, model.id.lower()))
    return theirs in (ours, f"{ours}-0")


def _tiers(price: "ModelPrice") -> tuple[TokenRates, ...]:
    """Converts a listed price to tiers.

    It is empty if the model bills for more than input and output tokens.
    """
    from genai_prices.types import TieredPrices, calc_unit_price

    if not price.input_mtok or not price.output_mtok or price.requests_kcount or price.output_reasoning_mtok:
        return ()
    units = [
        price.input_mtok if unit is None else unit
        for unit in (price.input_mtok, price.output_mtok, price.cache_read_mtok, price.cache_write_mtok)
    ]
    starts = {tier.start for unit in units if isinstance(unit, TieredPrices) for tier in unit.tiers}
    return tuple(
        TokenRates(start, *(float(calc_unit_price(unit, 1, start + 1, 1)) for unit in units))
        for start in sorted({-1, *starts}, reverse=True)
    )
