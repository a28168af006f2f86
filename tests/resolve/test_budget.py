"""Resolution has a budget of work, which gives the same answers whatever was resolved before."""

import random
from pathlib import Path

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from graphmind.resolve import memo
from graphmind.resolve.memo import Memo, OverBudgetError, TooDeepError
from tests.index.test_updates import contents, rebuilt
from tests.projects import check
from tests.resolve.in_memory import MemorySources, counting_calls

CASES = sorted((Path(__file__).parent / "cases").iterdir())


def doubling_types(levels):
    """Each interface asks twice for the one below it, so a member of the last takes 2 ** levels steps to find."""
    lines = [
        "export class Leaf { fall() {} }",
        "interface Twice<T> { next: T['next'] extends Leaf ? T['next'] : never }",
        "interface L0 { next: Leaf }",
        *(f"interface L{level + 1} extends Twice<L{level}> {{}}" for level in range(levels)),
        f"export declare const tree: L{levels};\n",
    ]
    return "\n".join(lines)


USER = """import { tree, Leaf } from './types';
export function shake() {
  tree.next.fall();
  new Leaf().fall();
}
"""


def set_limits(monkeypatch, *, free, question, file):
    monkeypatch.setattr(memo, "FREE_STEPS", free)
    monkeypatch.setattr(memo, "MAX_QUERY_STEPS", question)
    monkeypatch.setattr(memo, "FILE_STEPS", file)
    monkeypatch.setattr(memo, "FILE_STEPS_PER_USE", 0)


def test_a_call_past_the_budget_is_possible_and_status_names_its_file(tmp_path):
    (tmp_path / "types.ts").write_text(doubling_types(40))
    (tmp_path / "user.ts").write_text(USER)
    with Workspace(tmp_path) as workspace:
        calls = workspace.sql("SELECT line, resolution, target_line FROM calls WHERE name = 'fall' ORDER BY line")
        problems = workspace.status()["problems"]
    assert [tuple(row.values()) for row in calls["rows"]] == [(3, "possible", 1), (4, "resolved", 1)]
    reason = "not resolved within the budget of work: 1 use(s), the first at line 3, have only possible targets"
    assert {"file_path": "user.ts", "reason": reason} in problems


def test_an_update_equals_a_rebuild_as_another_file_crosses_the_budget(tmp_path, monkeypatch):
    set_limits(monkeypatch, free=10, question=300, file=1000)
    root = tmp_path / "project"
    root.mkdir()
    (root / "user.ts").write_text(USER)
    index_manager, over_budget = IndexManager(root), []
    try:
        for levels in (2, 12, 3):
            (root / "types.ts").write_text(doubling_types(levels))
            updated = contents(index_manager)
            assert updated == rebuilt(root, tmp_path / "copy")
            over_budget.append(any(row[0] == "user.ts" and "budget" in str(row) for row in updated["files"]))
    finally:
        index_manager.close()
    assert over_budget == [False, True, False]


def test_with_no_budget_left_a_call_keeps_every_target_that_it_may_have(monkeypatch):
    set_limits(monkeypatch, free=0, question=0, file=0)
    check("""
        === Pump.java
        class Pump {
          void fill(int litres) {}                  <~ @litres
          void fill(String grade) {}                <~ @grade
          void run() { fill(1); }                   <~ fill ~> litres grade
        }
        === well.cpp
        struct Well {                               <~ @well
          Well(int depth) {}
          Well(const char *name) {}
        };
        using Spring = Well;                        <~ @alias
        void dig() { Spring(1); }                   <~ Spring ~> well alias
        === stop.ts
        function stop() {}                          <~ @stop
        stop();                                     <~ stop -> stop
    """)


def test_many_costly_uses_stop_at_the_budget_of_their_file(monkeypatch):
    set_limits(monkeypatch, free=10, question=1000, file=2000)

    def work(uses):
        text = doubling_types(30) + "".join(f"declare const t{n}: L30; t{n}.next.fall();\n" for n in range(uses))
        return counting_calls(MemorySources({"types.ts": text}).resolve)[1]

    assert work(100) < 3 * work(10)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_order_of_files_does_not_change_what_a_small_budget_gives(case, monkeypatch):
    files = {str(path.relative_to(case)): path.read_text() for path in case.rglob("*") if path.is_file()}
    sources = MemorySources(files, case)
    set_limits(monkeypatch, free=1, question=12, file=15)
    alone = {path: sources.resolve([path])[path] for path in sources.extractions}
    assert sources.resolve() == alone
    assert sources.resolve(reversed(sources.extractions)) == alone


@pytest.mark.parametrize("seed", range(20))
def test_what_is_kept_changes_no_outcome_among_cycles_and_both_limits(seed, monkeypatch):
    set_limits(monkeypatch, free=2, question=12, file=40)
    monkeypatch.setattr(memo, "MAX_DEPTH", 5)
    chance, count = random.Random(seed), 40
    steps = [chance.choice([0, 1, 2, 5, 9, 9, 14]) for _ in range(count)]
    asks = [
        [chance.randrange(key if key and chance.random() < 0.95 else count) for _ in range(chance.randrange(3))]
        for key in range(count)
    ]

    def outcomes(store, uses):
        def ask(key):
            def compute():
                for _ in range(steps[key] // 2):
                    store.count_step()
                total = 1 + sum(map(ask, asks[key]))
                for _ in range(steps[key] - steps[key] // 2):
                    store.count_step()
                return total

            return store.memoize(key, compute, 0, levels=int(key % 4 > 0))

        store.start_file()
        store.start_budget(len(uses))
        found = []
        for key in uses:
            store.start_use()
            try:
                found.append(ask(key))
            except (OverBudgetError, TooDeepError) as error:
                found.append(type(error))
        return found

    shared = Memo()
    for _ in range(60):
        uses = chance.sample(range(count), 8)
        assert outcomes(shared, uses) == outcomes(Memo(), uses)
