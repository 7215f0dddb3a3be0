"""The grades that only comparisons use. They are most of an old session, so they are read on demand."""

from collections.abc import Callable, Sequence

from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.schema import DISPUTED

ReadGrades = Callable[..., list[AnswerGraded]]
"""Returns the grades that meet a condition in SQL with its values, in the order in which they were saved."""


class SavedGrades:
    """Reads on demand the grades that only comparisons use. It is a session's `GradeArchive`.

    Those are the grades up to `last_seq` outside the `standing` samples, the sets of answers that are ranked.
    """

    def __init__(self, read: ReadGrades, standing: Sequence[int], count: int, last_seq: int) -> None:
        self.count, self._read, self._standing = count, read, set(standing)
        self._archived = f"+seq <= {last_seq} AND sample NOT IN ({', '.join(map(str, standing))})"
        self.disputes = read(f"({DISPUTED}) AND {self._archived}")
        self._by_sample: dict[tuple[str, int], list[AnswerGraded]] = {}
        self._by_round: dict[RoundKey, list[AnswerGraded]] = {}

    def of_sample(self, model: str, sample: int) -> list[AnswerGraded]:
        if sample in self._standing:
            return []
        if (model, sample) not in self._by_sample:
            where = f"sample = ? AND answerer = ? AND {self._archived}"
            self._by_sample[model, sample] = self._read(where, sample, model)
        return self._by_sample[model, sample]

    def of_round(self, key: RoundKey) -> list[AnswerGraded]:
        if key not in self._by_round:
            self._by_round[key] = self._read(
                f"game = ? AND match = ? AND round = ? AND {self._archived}", *key
            )
        return self._by_round[key]
