"""The watch screen's garbage collector frees cycles, whatever their age."""

import gc
import weakref

import pytest

from livingarena.tui.watch import garbage


class Cycle:
    def __init__(self):
        self.me = self


@pytest.fixture
def collector():
    gc.disable()
    yield (collector := garbage.GarbageCollector())
    collector.close()
    gc.enable()


def test_a_young_cycle_is_freed_at_the_next_tick(collector):
    cycle = weakref.ref(Cycle())
    collector.tick()
    assert cycle() is None


@pytest.mark.parametrize("many", [False, True])
def test_an_old_cycle_waits_for_closing_only_among_too_many_objects(collector, monkeypatch, many):
    monkeypatch.setattr(garbage, "FULL_SECONDS", 0)
    monkeypatch.setattr(garbage, "COUNT_SECONDS", 0)
    monkeypatch.setattr(garbage, "MOST_OBJECTS", 0 if many else 10**9)
    cycle = weakref.ref(kept := Cycle())
    collector.tick()
    del kept
    collector.tick()
    assert (cycle() is not None) == many
    collector.close()
    gc.collect()
    assert cycle() is None
