"""`callers`, `callees`, `impact`, the `calls` view and the page of `view` give one account of who calls what."""

import json
import random
import re
from collections import defaultdict

import pytest

from graphmind import Workspace
from graphmind.store.edge_kinds import EDGE_KINDS
from tests.projects import write_project

# Each definition has a line of its own, so its path and line identify it.
PROJECTS = {
    "python": """
        === kites.py
        import json
        class Kite:
            def __init__(self): self.fly()
            @property
            def span(self): return 1
            def fly(self): return self.span
        class Box(Kite):
            @property
            def span(self): return 2
            def fly(self): return super().fly()
        class Sled(Kite):
            def fly(self): pass
        class Double(Box):
            def fly(self): pass
        class Writer(json.JSONEncoder):
            def write(self): return self.encode(1)
        class Loud(Writer):
            def encode(self, value): return ""
        === field.py
        from kites import Box, Kite, Sled
        def launch(kite: Kite): kite.fly()
        def launch_box(box: Box): box.fly()
        def measure(kite: Kite): return kite.span
        def guess(thing): thing.fly()
        def guess_span(thing): return thing.span
        def build(): launch(Sled())
        def either(kite: Box | Sled): kite.fly()
        === other.js
        function stranger(thing) { thing.fly(); }
    """,
    "typescript": """
        === pumps.ts
        export interface Pump {
          run(): void;
        }
        export class Hand implements Pump {
          constructor() {}
          get rate() { return 1; }
          run() { this.rate; }
        }
        export class Foot extends Hand {
          get rate() { return 2; }
          run() {}
        }
        === yard.ts
        import { Pump, Hand, Foot } from "./pumps";
        export function drain(pump: Pump) { pump.run(); }
        export function byHand(pump: Hand) { pump.run(); }
        export function guess(pump: any) { pump.run(); }
        export function make() { drain(new Foot()); }
    """,
    "java": """
        === Mill.java
        interface Stone {
            void grind();
        }
        class Upper implements Stone {
            Upper() {}
            Upper(int weight) {}
            public void grind() {}
        }
        class Worn extends Upper {
            public void grind() { super.grind(); }
        }
        class Mill {
            void turn(Stone stone) { stone.grind(); }
            void turnUpper(Upper stone) { stone.grind(); }
            void fit() { turn(new Upper(3)); }
        }
    """,
    "go": """
        === go.mod
        module example.test/bells
        === bells.go
        package bells
        type Ringer interface {
            Ring()
        }
        type Bell struct{}
        func (b Bell) Ring() {}
        type Gong struct{}
        func (g *Gong) Ring() {}
        func Peal(r Ringer) { r.Ring() }
        func Start() { Peal(Bell{}); Bell{}.Ring() }
    """,
    "rust": """
        === src/lib.rs
        pub trait Weigh {
            fn weigh(&self) -> u8;
        }
        pub struct Sack;
        impl Weigh for Sack {
            fn weigh(&self) -> u8 { 1 }
        }
        impl Weigh for Vec<u8> {
            fn weigh(&self) -> u8 { 2 }
        }
        pub fn load(item: &dyn Weigh) -> u8 { item.weigh() }
        pub fn load_sack(sack: Sack) -> u8 { sack.weigh() }
    """,
    "ruby": """
        === hive.rb
        class Bee
          def hum; end
          def work; hum; end
        end
        class Drone < Bee
          def hum; end
        end
        def wake(thing); thing.hum; end
        def start; Drone.new.work; end
    """,
}


def random_hierarchy(seed):
    """Returns classes with random bases, overrides and properties, and functions that use each class."""
    choose, lines = random.Random(seed), ["=== tree.py", "import outside"]
    for number in range(8):
        bases = sorted(choose.sample(range(number), min(number, choose.randint(0, 2))), reverse=True)
        lines.append(
            f"class C{number}({', '.join(f'C{base}' for base in bases) or choose.choice(['', 'outside.Base'])}):"
        )
        lines.append("    pass")
        lines += [f"    def {name}(self): pass" for name in ("grow", "shed") if choose.random() < 0.5]
        if choose.random() < 0.4:
            lines += ["    @property", "    def height(self): return 1"]
    for number, annotation in enumerate([*(f": C{number}" for number in range(8)), ""]):
        lines += [f"def use{number}_{name}(tree{annotation}): tree.{name}()" for name in ("grow", "shed")]
        lines.append(f"def read{number}(tree{annotation}): return tree.height")
    return "\n".join(lines)


PROJECTS |= {f"random {seed}": random_hierarchy(seed) for seed in range(6)}


class Project:
    """Each account is a map from (the caller's place, the callee's place) to the surest resolution."""

    def __init__(self, workspace):
        self.workspace = workspace
        query = "SELECT id, file, line, col, name, kind FROM symbols WHERE kind NOT IN ('module', 'field', 'variable')"
        self.symbols = workspace.sql(query, all=True)["rows"]
        self.places = {(symbol["file"], symbol["line"]) for symbol in self.symbols}
        assert len(self.places) == len(self.symbols)
        self.callers = surest(self._callers())

    def _callers(self):
        for symbol in self.symbols:
            for row in self.workspace.find_callers(location(symbol), all=True)["callers"]:
                yield (row["caller_file"], row["call_line"]), (symbol["file"], symbol["line"]), row["resolution"]


def location(symbol):
    return f"{symbol['file']}:{symbol['line']}:{symbol['col']}"


def surest(calls):
    resolutions = defaultdict(set)
    for caller, callee, resolution in calls:
        resolutions[caller, callee].add(resolution)
    return {call: "resolved" if "resolved" in seen else "possible" for call, seen in resolutions.items()}


@pytest.fixture(scope="module", params=PROJECTS)
def project(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("agreement")
    write_project(root, PROJECTS[request.param])
    with Workspace(root) as workspace:
        project = Project(workspace)
        assert set(project.callers.values()) == {"resolved", "possible"}
        yield project


def test_callees_mirror_callers(project):
    calls, counts = [], defaultdict(int)
    for symbol in project.symbols:
        for row in project.workspace.find_callees(location(symbol), all=True)["callees"]:
            for line in row["call_lines"]:
                caller = symbol["file"], line
                targets = [*row["targets"], *row.get("runs", ())]
                calls += [(caller, (to["file_path"], to["line"]), row["resolution"]) for to in targets]
                if caller == (symbol["file"], symbol["line"]):
                    counts[caller] += row["candidates"] - len(row["targets"])
    # A row names only its likeliest targets, and counts the rest.
    named = surest(calls)
    assert named.items() <= project.callers.items()
    unnamed = defaultdict(int)
    for caller, _ in project.callers.keys() - named.keys():
        unnamed[caller] += 1
    assert unnamed == {caller: count for caller, count in counts.items() if count}


def test_impact_starts_from_the_same_callers(project):
    calls = []
    for symbol in project.symbols:
        if symbol["kind"] in ("function", "method", "property", "constructor"):
            for row in project.workspace.impact(location(symbol), depth=1, only="callers", all=True)["callers"]:
                calls.append(((row["file_path"], row["line"]), (symbol["file"], symbol["line"]), row["resolution"]))
    types = {(symbol["file"], symbol["line"]) for symbol in project.symbols if symbol["kind"] in ("class", "struct")}
    assert surest(calls) == {call: resolution for call, resolution in project.callers.items() if call[1] not in types}


def test_the_calls_view_has_every_call_that_is_written_out(project):
    rows = project.workspace.sql("FROM calls WHERE target_file IS NOT NULL", all=True)["rows"]
    calls = surest(
        ((row["file"], row["line"]), (row["target_file"], row["target_line"]), row["resolution"]) for row in rows
    )
    # The view gives a class in place of its constructor, and has no row for reading a property.
    unwritten = {
        (symbol["file"], symbol["line"])
        for symbol in project.symbols
        if symbol["kind"] in ("property", "constructor") or symbol["name"] == "__init__"
    }
    assert calls == {call: resolution for call, resolution in project.callers.items() if call[1] not in unwritten}


def test_the_page_holds_the_same_callers(project):
    page = (project.workspace.path / project.workspace.graph_view()["path"]).read_text()
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])

    def rows(table):
        names = [name for name in data[table] if not name.endswith("Texts")]
        return [dict(zip(names, row, strict=True)) for row in zip(*(data[table][name] for name in names), strict=True)]

    places = [(data["files"]["path"][symbol["file"]], symbol["line"]) for symbol in rows("symbols")]
    calls = [
        (places[link["source"]], places[link["target"]], "possible" if link["possible"] else "resolved")
        for link in rows("links")
        if data["links"]["roleTexts"][link["role"]] == "call"
    ]
    for target in rows("groupTargets"):
        sources = [call["source"] for call in rows("groupCalls") if call["group"] == target["group"]]
        calls += [(places[source], places[target["target"]], "possible") for source in sources]
    assert surest(calls) == project.callers


def test_every_stored_edge_is_of_a_kind_in_the_table(project):
    rows = project.workspace.sql("SELECT DISTINCT kind FROM edges WHERE kind <> 'contains'", all=True)["rows"]
    assert {row["kind"] for row in rows} <= EDGE_KINDS.keys()


def test_callees_name_properties_overrides_and_constructors(tmp_path):
    write_project(tmp_path, PROJECTS["python"])
    with Workspace(tmp_path) as workspace:

        def lines(name):
            return workspace.find_callees(name, format="text")["text"].splitlines()[1:]

        assert lines("measure") == [" :4 Kite.span kites.py:5", "possible:", " :4 Box.span kites.py:9"]
        assert lines("launch_box") == [" :3 Box.fly kites.py:10", "possible:", " :3 Double.fly kites.py:14"]
        assert lines("build") == [" :7 Sled kites.py:11 (runs Kite.__init__ :3)", " :7 launch field.py:2"]
        assert lines("Writer.write") == ["possible:", " :16 Loud.encode kites.py:18", "external: encode"]
        query = "SELECT kind, line, external_name FROM external_uses WHERE line >= 15 ORDER BY line"
        assert [tuple(row.values()) for row in workspace.sql(query)["rows"]] == [
            ("extends", 15, "json.JSONEncoder"),
            ("calls", 16, "json.JSONEncoder.encode"),
        ]
