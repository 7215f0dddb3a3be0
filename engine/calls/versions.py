"""Checks the model version that servers report with each reply."""

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.reader import Session


class ServedVersions:
    """Detects a server that serves one model under two names, and a model whose version changes mid-run."""

    def __init__(self, arena: Arena, session: Session) -> None:
        self._arena = arena
        self._session = session
        self._seen: dict[int, dict[str, list[str]]] = {}
        """The versions reported so far, by sample and then by model."""
        self._served: dict[tuple[str, str], str] = {}
        """The first model that each (server, version) pair replied for in this run."""
        self._checked: set[tuple[str, str]] = set()
        """The (model, version) pairs in which no mix-up was found."""

    def recall(self, model: str) -> None:
        """Loads the last saved version of a model whose answers count, but which this run does not call."""
        for version in self._session.versions().get(model, [])[-1:]:
            self._served[self._arena.spec(model).server, version] = model
        self._checked.clear()

    def mix_up(self, call: CallEnded) -> str | None:
        """Returns an error message if the server has also reported this version for another model id."""
        if not call.reported_model or (call.model, call.reported_model) in self._checked:
            return None
        spec = self._arena.spec(call.model)
        if not spec.networked:
            return None
        first = self._served.setdefault((spec.server, call.reported_model), call.model)
        if (other := self._arena.spec(first)).identity == spec.identity:
            self._checked.add((call.model, call.reported_model))
            return None
        return (
            f'One server answered for both {first} ("{other.model}") and {call.model} ("{spec.model}") with '
            f"the same model, {call.reported_model}. Check that it has both loaded. If they are meant to be "
            "one model, give both the same id."
        )

    def change(self, call: CallEnded) -> str | None:
        """Returns a note if the call reports another version than the model's earlier calls did."""
        if not call.reported_model or call.purpose == "check":
            return None
        sample = call.sample if call.purpose == "answer" else 0
        if sample not in self._seen:
            self._seen[sample] = self._session.versions(sample=sample)
        seen = self._seen[sample].setdefault(call.model, [])
        if call.reported_model in seen:
            return None
        seen.append(call.reported_model)
        return f"{call.model} changed in mid-run, from {seen[-2]} to {seen[-1]}." if len(seen) > 1 else None
