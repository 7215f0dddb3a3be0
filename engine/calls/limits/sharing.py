"""Whether the models at one address have a limit each, as at the vendors, or one between them."""

from collections import deque

_EVIDENCE = 5
_TRIALS = 6
_CALLS_BETWEEN_TRIALS = 5


class Sharing:
    """Several models refused at once suggest a shared limit. Trials then test it.

    A trial is a call to another model, sent in spite of the limit just after one was refused.
    """

    def __init__(self) -> None:
        self.shared = False
        self._refused: deque[tuple[int, object]] = deque(maxlen=_EVIDENCE)
        self._trials: list[int] = []
        self._passed = 0

    def refused(self, model: object, number: int, unexplained: bool) -> bool:
        """Whether that changed the belief. `unexplained` is for a model that has taken more calls at once."""
        if not (unexplained or self.shared):
            return False
        self._refused.append((number, model))
        numbers, models = zip(*self._refused, strict=True)
        if len(numbers) != self._refused.maxlen:
            return False
        if self.shared:
            return len(set(models)) == 1 and self._change()
        return len(set(models)) > 1 and max(numbers) - min(numbers) < 2 * len(numbers) and self._change()

    def replied(self, number: int) -> bool:
        """Whether that changed the belief."""
        self._passed += number in self._trials
        return self._passed > _TRIALS // 2 and self._change()

    def try_with(self, number: int) -> bool:
        """Whether the call of this number should be a trial."""
        since = number - max(self._trials, default=0)
        if due := self.shared and len(self._trials) < _TRIALS and since > _CALLS_BETWEEN_TRIALS:
            self._trials.append(number)
        return due

    def _change(self) -> bool:
        # Each change takes more evidence than the last.
        self._refused = deque(maxlen=2 * (self._refused.maxlen or 0))
        self.shared, self._trials, self._passed = not self.shared, [], 0
        return True
