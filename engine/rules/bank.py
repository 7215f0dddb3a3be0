"""The bank: a session's questions, the grades of their answers, and which of those count. It holds no text.

A saved result counts only while everything that it depends on is unchanged. An answer belongs to a sample,
and depends on its model's version. A grade depends on the gold answer and on the panel.
"""

from bisect import bisect_right
from collections.abc import Iterable
from copy import copy
from math import inf
from operator import attrgetter
from typing import Protocol, TypeVar

from livingarena.engine.rules.facts import (
    AnswerGraded,
    PanelSeated,
    QuestionFiled,
    QuestionLent,
    RoundReviewed,
    SampleBegun,
)
from livingarena.engine.rules.results import Question, Result
from livingarena.engine.rules.types import (
    QuestionId,
    RoundKey,
)

BankFact = QuestionFiled | AnswerGraded | SampleBegun | PanelSeated | QuestionLent | RoundReviewed
AS_FIRST_GRADED = -1
"""A special panel number, which selects each answer's first grade, whichever panel gave it."""

_SEQ = attrgetter("seq")
_Sequenced = TypeVar("_Sequenced")


class GradeArchive(Protocol):
    """Saved grades that a bank reads on demand. Each list is in `seq` order, and must not be changed."""

    count: int
    disputes: list[AnswerGraded]
    """The grades in which the panel went against the exact-match shortcut."""

    def of_sample(self, model: str, sample: int) -> list[AnswerGraded]: ...

    def of_round(self, key: RoundKey) -> list[AnswerGraded]: ...


class Bank:
    """The questions and grades of a session, built by applying facts in `seq` order."""

    def __init__(self) -> None:
        self.samples: list[SampleBegun] = []
        self.panels: list[PanelSeated] = []
        self.loans: list[QuestionLent] = []
        self.hunt_games: set[int] = set()
        """The numbers of the games that hunts played.

        Their questions are aimed at suspected weaknesses, so only `results_on` gives the results on them.
        """
        self.graded = 0
        """The number of grades that have been applied."""
        self._states: list[Question] = []
        self._questions: dict[QuestionId, Question] | None = {}
        self._disputes: list[AnswerGraded] = []
        """The audited grades in which the panel went against the exact-match shortcut."""
        self._reviews: dict[QuestionId, dict[tuple[int, str, int], RoundReviewed]] = {}
        """The reviews in force on each question, by gold answer, answerer and sample."""
        # Copies from `as_of` share these two with the growing original, and read them only up to `_horizon`.
        self._by_sample: dict[tuple[str, int], list[AnswerGraded]] = {}
        self._by_round: dict[tuple[int, int, int], list[AnswerGraded]] = {}
        self._archive: GradeArchive | None = None
        self._horizon = inf
        self._known_results: dict[tuple[object, ...], dict[QuestionId, Result]] = {}
        """A cache for `results`, which every new fact clears."""

    def add(self, question: Question) -> None:
        self._known_results.clear()
        self._states.append(question)
        self.questions[question.id] = question

    def apply(self, fact: BankFact) -> None:
        self._known_results.clear()
        match fact:
            case AnswerGraded():
                self.graded += 1
                if fact.game not in self.hunt_games:
                    self._by_sample.setdefault((fact.answerer, fact.sample), []).append(fact)
                self._by_round.setdefault((fact.game, fact.match, fact.round), []).append(fact)
                if fact.disputes_matcher:
                    self._disputes.append(fact)
            case QuestionFiled():
                self._file(fact)
            case SampleBegun():
                self.samples.append(fact)
            case PanelSeated():
                self.panels.append(fact)
            case QuestionLent():
                self.loans.append(fact)
            case RoundReviewed():
                self._review(fact)

    def attach(self, archive: GradeArchive) -> None:
        """Adds grades that have not been applied, and that are read only when they are needed."""
        self._archive, self._disputes = archive, _merged(archive.disputes, self._disputes).copy()
        self.graded += archive.count
        self._known_results.clear()

    def as_of(self, seq: float) -> "Bank":
        """Returns a copy of the bank as it was at fact `seq`, but with all reviews, even later ones."""
        past = copy(self)
        past._horizon, past._questions, past._reviews = min(seq, self._horizon), None, dict(self._reviews)
        past._states, past._disputes = upto(self._states, seq), upto(self._disputes, seq)
        past.samples, past.panels = upto(self.samples, seq), upto(self.panels, seq)
        past.loans, past._known_results = upto(self.loans, seq), {}
        return past

    @property
    def questions(self) -> dict[QuestionId, Question]:
        """Every question by its id, in the order of arrival, whether or not it still counts."""
        if self._questions is None:
            self._questions = {question.id: question for question in self._states}
        return self._questions

    def imported(self) -> list[Question]:
        """Returns the user's own questions that are still in their files, including struck ones."""
        return [q for q in self.questions.values() if q.imported and q.status == "valid"]

    def pending(self) -> list[Question]:
        """Returns the questions that must be validated again, since their passages have changed."""
        return [question for question in self.questions.values() if question.status == "pending"]

    def is_hunted(self, question: Question) -> bool:
        """Whether a hunt wrote the question, which then counts in no standings and in no verdict."""
        return question.key.game in self.hunt_games

    def strike(self, question: Question) -> RoundReviewed | None:
        """Returns the review that struck the question, if any. Correcting the gold answer lifts a strike."""
        if not (reviews := self._reviews.get(question.id)):
            return None
        review = reviews.get((question.gold_digest, "", 0))
        return review if review and review.ruling == "strike" else None

    def struck(self) -> list[Question]:
        reviewed = filter(None, map(self.questions.get, self._reviews))
        return [question for question in reviewed if self.strike(question)]

    def reviewed(self) -> list[Question]:
        """Returns, in schedule order, the questions with a review in force on them or on one of their
        answers.
        """
        ids = sorted(id for id, reviews in self._reviews.items() if reviews)
        return list(filter(None, map(self.questions.get, ids)))

    def distinct(self, questions: Iterable[Question]) -> list[Question]:
        """Returns the valid `questions` without repeats: the imported ones first, then the others in order.

        Imported questions never count as repeats of each other here. They were compared more strictly on
        import, since "2+2" and "2*2" have the same fingerprint.
        """
        valid = [question for question in questions if question.status == "valid"]
        found = [question for question in valid if question.imported]
        seen = {question.fingerprint for question in found}
        for question in valid:
            if not question.imported and (question.fingerprint is None or question.fingerprint not in seen):
                seen.add(question.fingerprint)
                found.append(question)
        return found

    def counting(self, questions: Iterable[Question]) -> list[Question]:
        """Returns the `distinct` questions that count now, which excludes struck ones and their repeats."""
        struck = [question for question in self.struck() if question.status == "valid"]
        ids, fingerprints = {q.id for q in struck}, {q.fingerprint for q in struck} - {None}
        asked = {q.fingerprint for q in struck if not q.imported} - {None}
        return [
            question
            for question in self.distinct(questions)
            if question.id not in ids
            and question.fingerprint not in (asked if question.imported else fingerprints)
        ]

    @property
    def panel(self) -> int:
        """The number of the panel whose grades count, or `AS_FIRST_GRADED` if no panel is on record."""
        return self.panels[-1].number if self.panels else AS_FIRST_GRADED

    def standing_sample(self, model: str) -> int:
        """Returns the number of the sample whose answers count for the model in the standings."""
        begun = (
            sample for sample in reversed(self.samples) if sample.role == "standing" and sample.model == model
        )
        return next((sample.number for sample in begun), 0)

    def sample(self, model: str, number: int) -> SampleBegun | None:
        """Returns the latest fact that describes one of a model's samples, or None if there is none."""
        return next((s for s in reversed(self.samples) if s.number == number and s.model == model), None)

    def results(
        self, model: str, sample: int | None = None, panel: int | None = None
    ) -> dict[QuestionId, Result]:
        """Returns a model's results that count, by question.

        The defaults are its standing sample and the current panel.
        """
        sample = self.standing_sample(model) if sample is None else sample
        grades = self._sample_grades(model, sample)
        # The key includes the count, since a copy with no horizon also sees grades added to its original.
        key = (model, sample, self.panel if panel is None else panel, len(grades))
        if key not in self._known_results:
            self._known_results[key] = {result.question.id: result for result in self._results(grades, panel)}
        return self._known_results[key].copy()

    def results_on(self, question: Question, panel: int | None = None) -> list[Result]:
        """Returns every sample's result on one question under one panel, by default the current one."""
        return self._results(self.grades_on(question), panel)

    def grades_on(self, question: Question) -> list[AnswerGraded]:
        """Returns every grade that an answer to the question has had against its present gold answer."""
        return [
            graded
            for graded in upto(self._round_grades(question.key), self._horizon)
            if graded.attempt == question.id.attempt and graded.gold_digest == question.gold_digest
        ]

    def answered(self, model: str, sample: int) -> set[QuestionId]:
        """Returns the questions that a model answered in one sample, even if the grades are out of date."""
        return set(self.latest_grades(model, sample))

    def latest_grades(self, model: str, sample: int) -> dict[QuestionId, AnswerGraded]:
        """Returns the last grade of each answer in a sample, even if that grade is out of date."""
        grades = upto(self._sample_grades(model, sample), self._horizon)
        return {graded.question_id: graded for graded in grades}

    def first_answerers(self) -> list[str]:
        """Returns the models that have an answer in sample 0, which is every model's first pass."""
        return [model for model, sample in list(self._by_sample) if sample == 0]

    def latest_sample(self, model: str) -> int:
        """Returns the number of the sample with a model's newest answers, ignoring `check` samples."""
        begun = (s for s in reversed(self.samples) if s.model == model and s.role != "check")
        return next((sample.number for sample in begun), 0)

    def shared_grade(self, graded: AnswerGraded) -> AnswerGraded | None:
        """Returns the latest grade that the same panel gave to an identical reply to the same question."""
        question, doubted = self.questions[graded.question_id], self.dispute(graded.panel)
        for other in reversed(self.grades_on(question)):
            same = (other.reply, other.panel) == (graded.reply, graded.panel) and other.result != "no_answer"
            if same and not (doubted and other.shortcut == "accepted"):
                return other
        return None

    def borrowed(self) -> list[Result]:
        """Returns the results on questions that adaptive pairing put to further players, as first graded."""
        answerers = {loan.answerer for loan in self.loans}
        results = {name: self.results(name, 0, AS_FIRST_GRADED) for name in answerers}
        found = (results[loan.answerer].get(loan.question_id) for loan in self.loans)
        return [result for result in found if result]

    def dispute(self, panel: int | None = None) -> AnswerGraded | None:
        """Returns the spot check in which the judges contradicted grading by exact match, or None.

        Such a grade turns off that panel's exact-match shortcut, unless a review has overruled it.
        """
        panel = self.panel if panel is None else panel
        for graded in self._disputes:
            question = self.questions.get(graded.question_id)
            is_this_panel = panel in (graded.panel, AS_FIRST_GRADED)
            was_right = graded.result == "correct"
            if is_this_panel and question and self.result(question, graded).correct == was_right:
                return graded
        return None

    def result(self, question: Question, graded: AnswerGraded) -> Result:
        """Combines a grade with the reviews that apply to it."""
        if not (reviews := self._reviews.get(question.id)):
            return Result(question, graded)
        rulings = [
            review
            for (gold_digest, *_), review in reviews.items()
            if gold_digest == graded.gold_digest and _rules_on(review, question, graded)
        ]
        return Result(question, graded, max(rulings, key=_SEQ, default=None), bool(self.strike(question)))

    def samples_affected(self, review: RoundReviewed) -> set[int] | None:
        """The numbers of the samples whose results a review may have changed, or None if that may be any."""
        question = self.questions.get(review.question_id)
        if review.ruling in ("strike", "undo") or not review.answerer or not question:
            return None
        ruled = [graded for graded in self._round_grades(question.key) if _rules_on(review, question, graded)]
        # Overruling a disputed audit turns the shortcut back on everywhere.
        return None if any(graded.disputes_matcher for graded in ruled) else {g.sample for g in ruled}

    def _sample_grades(self, model: str, sample: int) -> list[AnswerGraded]:
        applied = self._by_sample.get((model, sample), [])
        archived = self._archive.of_sample(model, sample) if self._archive else []
        if self.hunt_games:
            archived = [graded for graded in archived if graded.game not in self.hunt_games]
        return _merged(archived, applied)

    def _round_grades(self, key: RoundKey) -> list[AnswerGraded]:
        applied = self._by_round.get(key, [])
        return _merged(self._archive.of_round(key), applied) if self._archive else applied

    def _results(self, grades: list[AnswerGraded], panel: int | None) -> list[Result]:
        panel = self.panel if panel is None else panel
        # Once the exact-match shortcut is off, the grades that it gave no longer count.
        doubted = "accepted" if self._disputes and self.dispute(panel) else ""
        questions = self.questions
        found: dict[tuple[QuestionId, str, int], Result] = {}
        for graded in upto(grades, self._horizon):
            if panel not in (graded.panel, AS_FIRST_GRADED) or graded.shortcut == doubted:
                continue
            question = questions.get(graded.question_id)
            if question and graded.gold_digest == question.gold_digest:
                answer = (question.id, graded.answerer, graded.sample)
                if answer not in found or found[answer].graded.panel == graded.panel:
                    found[answer] = self.result(question, graded)
        return list(found.values())

    def _file(self, fact: QuestionFiled) -> None:
        earlier = self.questions.get(id := fact.question_id) or Question(0, id, None, None, "")
        self.add(
            earlier._replace(
                seq=fact.seq,
                dimension=fact.dimension,
                fingerprint=fact.fingerprint,
                author=fact.author,
                passage=fact.passage,
                status=fact.status,
                gold_digest=fact.gold_digest,
                name=fact.name,
                kind=fact.kind,
            )
        )

    def _review(self, review: RoundReviewed) -> None:
        if question := self.questions.get(review.question_id):
            # A round has one review at a time, whether that strikes its question or rules on its answer.
            slot = (question.gold_digest, review.answerer, review.sample if review.answerer else 0)
            others = {key: kept for key, kept in self._reviews.get(question.id, {}).items() if key != slot}
            self._reviews[question.id] = others if review.ruling == "undo" else others | {slot: review}


def _merged(some: list[AnswerGraded], others: list[AnswerGraded]) -> list[AnswerGraded]:
    return sorted((*some, *others), key=_SEQ) if some and others else some or others


def _rules_on(review: RoundReviewed, question: Question, graded: AnswerGraded) -> bool:
    """Whether a review overrules this grade: it is on the same reply text, or else on the same answer."""
    if review.ruling == "strike":
        return False
    if review.reply is not None:
        return review.reply == graded.reply and graded.result != "no_answer"
    return (review.answerer or question.put_to, review.sample) == (graded.answerer, graded.sample)


def upto(items: list[_Sequenced], seq: float) -> list[_Sequenced]:
    """Returns the items, which must be sorted by `seq`, up to and including that sequence number."""
    return items[: bisect_right(items, seq, key=_SEQ)]
