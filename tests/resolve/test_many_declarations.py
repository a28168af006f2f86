"""TypeScript, JavaScript and Python at scale: right answers, for work that grows in proportion to the code.

In these projects, a line or a file with `#N` is repeated for each number, and `#NEXT` is the number after it.
In each, one call of `go` or `go#N` for each number must be resolved to the definition that has the same number.
"""

import re
import textwrap
from contextlib import closing

import pytest

from graphmind.index.manager import IndexManager
from graphmind.languages.resolver import Resolver
from graphmind.syntax.grammars import language_of
from tests.index.test_updates import contents, rebuilt
from tests.projects import check
from tests.resolve.in_memory import MemorySources, counting_calls

PROJECTS = {
    "overloads by literal": """
        === bus.ts
        export class T#N { go() {} }
        export class Bus {
          on(event: 'e#N', listener: (item: T#N) => void): this;
          on(event: any, listener: any) { return this }
        }
        === use#N.ts
        import { Bus } from './bus'; new Bus().on('e#N', (item) => item.go());
        """,
    "overloads by the bound of a type parameter": """
        === bus.ts
        class T#N { go() {} }
        function on<K extends 'e#N'>(event: K, listener: (item: T#N) => void): void;
        function on(event: any, listener: any) {}
        on('e#N', (item) => item.go());
        """,
    "overloads by class": """
        === shop.ts
        class T#N { go() {} } class Sub#N extends T#N {}
        function same(item: T#N): T#N;
        function same(item: any) {}
        same(new Sub#N()).go();
        """,
    "overloads by the length of a rest tuple": """
        === app.ts
        class T#N { go() {} }
        interface Route {
          (...steps: [(item: T#N) => void, (item: T#N) => void]): void;
          (path: 'p#N', ...steps: [(item: T#N) => void, () => void]): void;
        }
        declare const get: Route;
        get('p#N', (item) => item.go(), () => {});
        """,
    "python overloads": """
        === shop.py
        from typing import overload
        class T#N:⏎    def go(self): ...
        @overload⏎def same(item: T#N) -> T#N: ...
        def same(item): ...
        same(item=T#N()).go()
        """,
    "barrel": """
        === ui/index.ts
        export * from 'outside';
        export * from './c#N';
        === ui/c#N.ts
        export function go#N() {}
        === use#N.ts
        import { go#N, missing#N } from './ui'; go#N(); missing#N();
        """,
    "barrel of barrels": """
        === ui/index.ts
        export * from './c#N';
        === ui/c#N/index.ts
        export * from './inner'; export * from '..';
        === ui/c#N/inner.ts
        export function go#N() {}
        === use#N.ts
        import { go#N } from './ui'; go#N();
        """,
    "barrel of spreads": """
        === ui/index.js
        module.exports = {
          ...require('./c#N'),
        };
        === ui/c#N.js
        function go#N() {} module.exports = { go#N };
        === use#N.js
        const { go#N } = require('./ui'); go#N();
        """,
    "python barrel": """
        === ui/__init__.py
        from .c#N import *
        === ui/c#N.py
        from ui import *
        def go#N(): len(missing#N)
        === use#N.py
        from ui import *
        go#N()
        """,
    "global interface": """
        === part#N.ts
        declare global { interface Shop { go#N(): void } }
        export function use(shop: Shop) { shop.go#N() }
        """,
    "augmented interface": """
        === shop.ts
        export interface Shop {}
        === part#N.ts
        import { Shop } from './shop'; declare module './shop' { interface Shop { go#N(): void } }
        export function use(shop: Shop) { shop.go#N() }
        """,
    "ambient module": """
        === part#N.d.ts
        declare module 'shop' { export function go#N(): void }
        === use#N.ts
        import { go#N } from 'shop'; go#N();
        """,
    "namespace in one file": """
        === shop.ts
        namespace Shop { export function go#N() {} }
        Shop.go#N();
        """,
    "namespace in many files": """
        === part#N.ts
        namespace Shop { export function go#N() { Shop.other#NEXT(); go#NEXT() } export function other#N() {} }
        """,
    "object literal": """
        === table.ts
        const table = {
          go#N() {},
        };
        table.go#N();
        """,
}
# Past every size below which candidates are tried in turn.
SIZE = 40


def project(name, size):
    def numbered(text, number):
        return text.replace("#NEXT", str((number + 1) % size)).replace("#N", str(number)).replace("⏎", "\n")

    files = {}
    for file in textwrap.dedent(PROJECTS[name]).split("=== ")[1:]:
        path, _, text = file.partition("\n")
        if "#N" in path:
            files |= {numbered(path, number): numbered(text, number) for number in range(size)}
        else:
            lines = text.splitlines(keepends=True)
            files[path] = "".join(numbered(line, n) for line in lines for n in range(size if "#N" in line else 1))
    return files


@pytest.mark.parametrize("name", PROJECTS)
def test_three_times_the_code_takes_three_times_the_work(name):
    def work(size):
        files = project(name, size)

        def index():
            sources = MemorySources(files)
            return sources, sources.resolve()

        (sources, results), count = counting_calls(index)
        calls = [call for call in sources.resolved_calls(results) if call[2].startswith("go")]
        assert len(calls) == size
        for path, line, _, _, target in calls:
            assert re.search(r"\d+", target)[0] in re.findall(r"\d+", files[path].splitlines()[line - 1])
        return count

    MemorySources(project(name, 1)).resolve()  # This parses the description of the standard library.
    # The first few candidates are the cheapest, so a little over three is still in proportion.
    assert work(3 * SIZE) <= 3.25 * work(SIZE)


def test_a_chain_of_calls_with_closures_takes_work_in_proportion_to_its_length():
    def work(links):
        declarations = "class Context { go() {} }\nclass App<S> { get<R>(handler: (c: Context) => R): App<R> {} }\n"
        sources = MemorySources({"app.ts": declarations + "new App()\n" + ".get((c) => c.go())\n" * links})
        results, count = counting_calls(sources.resolve)
        assert sum(call[2] == "go" for call in sources.resolved_calls(results)) == links
        return count

    work(1)
    assert work(54) <= 3.25 * work(18)


def test_the_first_overload_that_fits_wins_among_many():
    literals = "\n        ".join(f"function pick(key: 'k{number}'): Other;" for number in range(20))
    check(f"""
        === pick.ts
        class Other {{ go() {{}} }}                     <~ @other
        class Text {{ go() {{}} }}                      <~ @text
        class Late {{ go() {{}} }}                      <~ @late
        {literals}
        function pick(key: string): Text;
        function pick(key: 'late'): Late;
        function pick(key: any) {{}}
        pick('k19').go();                               <~ go -> other
        pick('late').go();                              <~ go -> text
    """)


def test_the_users_of_a_barrel_share_its_inputs():
    sources = MemorySources(project("barrel", 100))
    resolver, found = Resolver(sources), []
    for path in ("use1.ts", "use2.ts"):
        resolver.resolve(0, path, language_of(path), sources.extractions[path].uses)
        found.append(resolver.last_file_inputs())
    assert len(found[1].own) < 50
    assert found[1].shared
    assert set(map(id, found[0].shared)) == set(map(id, found[1].shared))


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


# Each edit changes the edges of a file that is not edited, through a module that an index had ruled out.
EDITS = {
    "a module gains a name": ("barrel", {"ui/c7.ts": "export function go7() {} export function missing3() {}"}),
    "a module gains a wildcard": (
        "barrel of barrels",
        {"ui/c1/inner.ts": "export * from '../../other'", "other.ts": "export function go3() {}"},
    ),
    "a module starts to export an object": ("barrel", {"ui/c1.ts": "export = { go3() {} }"}),
    "a python module gains a name": ("python barrel", {"ui/c7.py": "def go7(): ...\ndef go3(): ..."}),
    "a spread gains a name": ("barrel of spreads", {"ui/c7.js": "module.exports = { go7() {}, go3() {} };"}),
    "a block gains a name": ("namespace in many files", {"part20.ts": "namespace Shop { export function go33() {} }"}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_behind_an_index_leaves_what_a_rebuild_would(edit, tmp_path):
    name, edited = EDITS[edit]
    write(root := tmp_path / "project", project(name, 34))
    with closing(IndexManager(root)) as index_manager:
        before = contents(index_manager)
        write(root, edited)
        after = contents(index_manager)
    assert after == rebuilt(root, tmp_path / "rebuilt")
    assert any(edge[0] not in edited for edge in set(after["edges"]) - set(before["edges"]))


def test_an_input_of_a_wide_index_reaches_every_file_that_shares_it(tmp_path):
    write(root := tmp_path / "project", project("barrel", 90) | {"more.ts": "export function missing80() {}"})
    with closing(IndexManager(root)) as index_manager:
        before = contents(index_manager)
        write(root, {"ui/c1.ts": "export * from '../more'; export function go1() {}"})
        after = contents(index_manager)
    assert after == rebuilt(root, tmp_path / "rebuilt")
    assert any(edge[0] == "use80.ts" for edge in set(after["edges"]) - set(before["edges"]))


def test_a_new_export_behind_a_barrel_redoes_only_the_files_that_look_for_it(tmp_path):
    write(tmp_path, project("barrel", 20))
    with closing(IndexManager(tmp_path)) as index_manager:
        index_manager.refresh()
        write(tmp_path, {"ui/c7.ts": "export function go7() {} export function missing3() {}"})
        assert index_manager.refresh().resolved == 2
