"""A server frees what each update loaded, without help from Python's own schedule of collections."""

import gc
import shutil
import sys
import weakref

import pytest

from graphmind.index import garbage_collection as garbage
from graphmind.index.manager import IndexManager
from graphmind.resolve import project, units
from tests.index.test_updates import CASES

ONE_CASE_A_LANGUAGE = {case.name.partition("-")[0]: case for case in CASES}


@pytest.fixture(autouse=True)
def _no_automatic_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("language", ONE_CASE_A_LANGUAGE)
def test_nothing_of_the_resolver_outlives_an_update(language, tmp_path, monkeypatch):
    loaded = []

    class Unit(units.SourceUnit):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            loaded.append(weakref.ref(self))

    monkeypatch.setattr(project, "SourceUnit", Unit)
    monkeypatch.setattr(garbage, "_GROWTH_FACTOR", 1000)
    index_manager = IndexManager(shutil.copytree(ONE_CASE_A_LANGUAGE[language], tmp_path / "project"), resident=True)
    index_manager.refresh()
    assert loaded and not [unit().path for unit in loaded if unit()]
    index_manager.close()


def test_old_cycles_go_once_the_heap_has_grown():
    class Cached:
        pass

    collector, cached = garbage.GarbageCollector(), Cached()
    cached.itself, watched = cached, weakref.ref(cached)
    collector.collect()
    cached.rows = [object() for _ in range(sys.getallocatedblocks() // 4)]
    del cached
    assert watched()
    collector.collect()
    assert not watched()
