"""Detects, during a run, a new version of an answerer or a judge that only its calls can reveal."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.bank import Bank
from livingarena.engine.rules.facts import CallEnded, Fact, ModelNoted, SampleBegun
from livingarena.engine.sessions.callables import CODE
from livingarena.engine.sessions.samples import new_panel, new_sample, panel_version
from livingarena.engine.sessions.sources import named_sources
from livingarena.engine.sessions.versions import PanelVersion, SystemVersion


class VersionWatch:
    """Stops saved results from counting as soon as an answerer or a judge reports another version.

    An answerer then gets a new sample (a fresh set of answers), and a judge causes a new panel. That happens
    at most once for each model in a run. A model that changes again is taken to be behind a router or in a
    rollout, and all its further versions count as one.
    """

    def __init__(self, arena: Arena, bank: Bank, save: Callable[[Fact], None]) -> None:
        self._arena = arena
        self._bank = bank
        self._save = save
        self._samples: dict[str, SampleBegun] = {}
        """The sample (set of answers) into which each watched answerer's replies go, by its name."""
        self._versions: dict[str, SystemVersion] = {}
        self._frozen: set[str] = set()
        """The watched models whose answers still count after a change, since they play in a tournament."""
        self._panel: PanelVersion | None = None
        self._in_trial: dict[str, str] = {}
        """The version that each model reported in its trial call."""
        self._tentative: set[tuple[str, str]] = set()
        """The (model, role) pairs whose version is so far known only from a trial call."""
        self._changed_at: dict[tuple[str, str], int] = {}
        self._loaded: dict[str, dict[str, str]] = {}

    def watch(self, model: str, sample: int, frozen: bool = False) -> None:
        """Starts watching the version of a model that will answer in `sample`.

        Its trial call may already show a change. A `frozen` model keeps its sample whatever it reports.
        """
        begun = self._bank.sample(model, sample)
        assert begun, "a sample is begun before it is asked for"
        self._samples[model], self._versions[model] = begun, SystemVersion.from_json(begun.version)
        self._frozen.update([model] if frozen else [])
        if model in self._loaded:
            self._take_sources(model)
        if model in self._in_trial:
            self._answerer_reported(model, self._in_trial[model], trial=True)

    def watch_panel(self) -> None:
        """Starts watching the versions of the current panel's judges."""
        self._panel = PanelVersion.from_json(self._bank.panels[-1].version)
        self._judges_reported(
            {name: self._in_trial[name] for name in self._panel.judges if name in self._in_trial}, True
        )

    def sample(self, model: str) -> int:
        return self._samples[model].number

    def version(self, model: str) -> SystemVersion:
        return self._versions[model]

    def keeps_votes(self, judge: str, panel: int) -> bool:
        """Whether the votes that a judge cast on an earlier panel are still valid on the current one."""
        earlier = panel_version(self._bank, panel)
        return bool(self._panel and earlier and self._panel.keeps(judge, earlier))

    def saw(self, call: CallEnded) -> bool:
        """Checks the version that a finished call reported.

        Returns True if the caller need not note a change of version itself.
        """
        model, reported = call.model, call.reported_model
        if not reported:
            return True
        if call.purpose == "check":
            self._in_trial.setdefault(model, reported)
        elif call.purpose == "answer" and model in self._samples:
            # A higher sample number belongs to a check or a repeat, which must come from the same version.
            if call.sample >= self.sample(model):
                self._answerer_reported(model, reported)
            return model not in self._frozen
        elif call.purpose in ("validate", "grade") and self._panel:
            # A call that began before the change says nothing of the new panel.
            if call.start > self._changed_at.get((model, "judge"), 0):
                self._judges_reported({model: reported})
            return self._arena.is_probe
        return False

    def loaded(self, model: str, sources: Mapping[str, str]) -> None:
        """Records the digests of the source files that a bot's process has loaded so far."""
        if sources != self._loaded.get(model):
            self._loaded[model] = dict(sources)
            if model in self._samples:
                self._take_sources(model)

    def restate(self, model: str, version: SystemVersion) -> None:
        """Replaces a model's saved version with a more detailed one, and keeps its current answers valid."""
        if version != self._versions[model]:
            self._save_sample(replace(self._samples[model], version=version.to_json(), why=""), version)

    def outdate(self, model: str, why: str, check: SampleBegun | None = None) -> None:
        """Puts a model's saved answers out of date, by beginning a new sample (a fresh set of answers).

        If the change was found by asking questions again, `check` is the sample of those answers, which
        become the first of the new sample.
        """
        self._begin(model, self._versions[model], why, check)

    def outdate_panel(self, why: str) -> None:
        """Puts the panel's saved grades out of date, after a change that no reported version shows."""
        assert self._panel
        self._begin_panel(replace(self._panel, unseen_changes=self._panel.unseen_changes + 1), why)

    def _take_sources(self, model: str) -> None:
        """Puts a bot's answers out of date if its source files have changed, or else notes the files.

        The files' digests are noted in the bot's saved version.
        """
        earlier = self._versions[model]
        sources = named_sources(self._arena.spec(model), self._loaded[model])
        loaded = replace(earlier, sources=sources)
        if changes := loaded.changes_since(earlier):
            self._begin(model, loaded, "; ".join(changes))
        else:
            # Saved answers may depend on files that this run has not loaded yet, so those stay in the
            # version.
            has_answers = self._bank.answered(model, self.sample(model))
            known = earlier.sources if has_answers and CODE not in earlier.sources else {}
            self.restate(model, replace(earlier, sources={**known, **sources}))

    def _answerer_reported(self, model: str, reported: str, trial: bool = False) -> None:
        earlier = self._versions[model]
        version = self._with_reported((model, "answerer"), earlier, reported, trial)
        if model in self._frozen and earlier.reported:
            return
        if changes := version.changes_since(earlier):
            self._changed_at[model, "answerer"] = self._begin(model, version, "; ".join(changes))
        else:
            self.restate(model, version)

    def _judges_reported(self, reported: Mapping[str, str], trial: bool = False) -> None:
        earlier = self._panel
        assert earlier
        now = {
            name: self._with_reported((name, "judge"), earlier.judges[name], version, trial)
            for name, version in reported.items()
        }
        if all(version is earlier.judges[name] for name, version in now.items()):
            return
        panel = replace(earlier, judges={**earlier.judges, **now})
        if changes := panel.changes_since(earlier):
            seq = self._begin_panel(panel, "; ".join(changes))
            self._changed_at |= {(name, "judge"): seq for name in now if not panel.keeps(name, earlier)}
        else:
            self._panel = panel
            self._save(replace(self._bank.panels[-1], version=panel.to_json(), why=""))

    def _with_reported(
        self, who: tuple[str, str], earlier: SystemVersion, reported: str, trial: bool
    ) -> SystemVersion:
        """Returns a model's version, updated with the version name that a reply reported.

        A known name changes nothing. A new name replaces the old ones if it is a real change, and is
        otherwise added to them. `who` is the model and its role.
        """
        tentative = who in self._tentative
        self._tentative.discard(who)
        if reported in earlier.reported:
            return earlier
        self._tentative.update([who] if trial else [])
        if who in self._changed_at and not tentative:
            note = f"{who[0]} replies as more than one version: {', '.join((*earlier.reported, reported))}."
            self._save(ModelNoted(who[0], "changed", note))
        # A gateway may send a trial call elsewhere than the real ones, and that is no change.
        is_change = not tentative and who not in self._changed_at
        return replace(earlier, reported=(reported,) if is_change else (*earlier.reported, reported))

    def _begin(self, model: str, version: SystemVersion, cause: str, check: SampleBegun | None = None) -> int:
        """Begins a new sample (a fresh set of answers) for a model whose version has changed.

        Returns the sequence number of the saved fact that begins the sample.
        """
        old = self._samples[model]
        why = f"{self._arena.label(model)} is a new version, since {cause}."
        stands = model in self._arena.answerers and old.number == self._bank.standing_sample(model)
        begun = new_sample(
            self._bank,
            model,
            version,
            "standing" if stands else "fresh",
            0 if stands else old.comparison,
            why,
        )
        self._save_sample(
            replace(begun, number=check.number, comparison=check.comparison) if check else begun, version
        )
        self._save(ModelNoted(model, "updated", f"{why} Its saved answers are out of date."))
        return self._samples[model].seq

    def _save_sample(self, begun: SampleBegun, version: SystemVersion) -> None:
        self._samples[begun.model], self._versions[begun.model] = begun, version
        self._save(begun)

    def _begin_panel(self, panel: PanelVersion, cause: str) -> int:
        """Saves a new panel, and returns the sequence number of that fact."""
        self._panel = panel
        self._save(seated := new_panel(self._bank, panel, f"The panel is a new one, since {cause}."))
        self._save(ModelNoted(panel.seats[0], "updated", f"{seated.why} Its earlier grades are out of date."))
        return seated.seq
