"""How each kind of subject is played. A new kind is a subclass of `SubjectRules`, listed here."""

from livingarena.engine.calls.context import RunContext
from livingarena.engine.play.subjects.base import SubjectRules
from livingarena.engine.play.subjects.code import CodeRules
from livingarena.engine.play.subjects.documents import DocumentRules
from livingarena.engine.subjects.kinds import SubjectKind

_RULES: dict[SubjectKind, SubjectRules] = {
    "paper": SubjectRules(),
    "subject": SubjectRules(),
    "documents": DocumentRules(),
    "code": CodeRules(),
}


def subject_rules(run: RunContext) -> SubjectRules:
    return _RULES[run.subject.kind]
