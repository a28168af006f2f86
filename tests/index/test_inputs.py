"""Each kind of input that resolution records, with an edit that leaves a stale edge if it is not recorded.

The edited file is never the one whose edges change, and only that one kind of input connects the two.
`python -m bench.input_mutations` checks that each statement that records an input has a case here.
"""

import re
from contextlib import closing

import pytest

from graphmind.index.manager import IndexManager
from graphmind.resolve.memo import MAX_DEPTH
from tests.index.test_updates import contents, rebuilt
from tests.projects import write_project

# These functions call each other in a chain that is longer than the depth limit.
DEEP_CHAIN = "\n        ".join(f"def step{number}(): return step{number + 1}()" for number in range(1, MAX_DEPTH + 9))

# In these projects, `«old¦new»` is edited, and a file whose path starts with `+` is added.
CASES = {
    "a definition": """
        === go.mod
        module shop
        === lib.go
        package shop
        type A struct{}
        type B struct{}
        func (A) Go() {}
        func (B) Go() {}
        func Make() «A¦B» { panic(0) }
        === main.go
        package shop
        func run() { Make().Go() }
        """,
    "a declared member": """
        === lib.py
        def «stay¦go»(): ...
        === main.py
        import lib
        lib.go()
        """,
    "the names of members": """
        === lib.py
        class Base:
            def «stay¦go»(self): ...
        === main.py
        from lib import Base
        class Child(Base):
            def go(self): ...
        """,
    "an inferred value": """
        === lib.py
        class A:
            def go(self): ...
        class B:
            def go(self): ...
        def make():
            return «A¦B»()
        === main.py
        from lib import make
        make().go()
        """,
    "a parsed file": """
        === +lib.py
        def go(): ...
        === main.py
        from .lib import go
        go()
        """,
    "any file": """
        === +lib.ts
        export function go() {}
        === main.ts
        import { go } from "./lib"; go()
        """,
    "a folder": """
        === +parts/lib.py
        def go(): ...
        === main.py
        from .parts import lib
        lib.go()
        """,
    "the paths with a name": """
        === +other/src/lib.py
        def go(): ...
        === main.py
        from lib import go
        go()
        """,
    "the files with an extension": """
        === +App.csproj
        <Project><ItemGroup><Using Include="One" /></ItemGroup></Project>
        === One.cs
        namespace One { class Kit { public static void Go() {} } }
        === main.cs
        class Program { void Run() { Kit.Go(); } }
        """,
    "a published key": """
        === lib.go
        package shop
        func «Stay¦Go»() {}
        === main.go
        package shop
        func run() { Go() }
        """,
    "a key of a manifest": """
        === tsconfig.json
        {"compilerOptions": {"baseUrl": "«none¦src»"}}
        === src/lib.ts
        export function go() {}
        === main.ts
        import { go } from "lib"; go()
        """,
    "the includes of a header": """
        === one.h
        static inline void go(void) {}
        === two.h
        static inline void go(void) {}
        === inner.h
        #include "«one¦two».h"
        === outer.h
        #include "inner.h"
        === first.c
        #include "outer.h"
        void first(void) { go(); }
        === main.c
        #include "outer.h"
        void run(void) { go(); }
        """,
    "the file that an include means": """
        === +part.c
        static void go(void) {}
        === main.c
        #include "part.c"
        void run(void) { go(); }
        """,
    "what a C file offers": """
        === part.c
        static void «stay¦go»(void) {}
        === main.c
        #include "part.c"
        void run(void) { go(); }
        """,
    "the body of a C macro": """
        === config.h
        #define FAST «0¦1»
        === main.c
        #include "config.h"
        #if FAST
        void go(void) {}
        #else
        void go(void) {}
        #endif
        void run(void) { go(); }
        """,
    "the imports of a Go file": """
        === go.mod
        module shop
        === one/kit/kit.go
        package kit
        type T struct{}
        func (T) Go() {}
        === two/kit/kit.go
        package kit
        type T struct{}
        func (T) Go() {}
        === lib.go
        package shop
        import "shop/«one¦two»/kit"
        func Make() kit.T { panic(0) }
        === main.go
        package shop
        func run() { Make().Go() }
        """,
    "the static imports of a Java file": """
        === one/Outer.java
        package one; public class Outer { public static class Kit { public void go() {} } }
        === two/Outer.java
        package two; public class Outer { public static class Kit { public void go() {} } }
        === Lib.java
        import static «one¦two».Outer.Kit;
        class Lib { static Kit make() { return null; } }
        === main.java
        class Main { void run() { Lib.make().go(); } }
        """,
    "a member that a Python ancestor lacks": """
        === base.py
        class Base:
            def go(self): ...
        === middle.py
        from base import Base
        class Middle(Base):
            def «stay¦go»(self): ...
        === leaf.py
        from middle import Middle
        class Leaf(Middle): ...
        === main.py
        from leaf import Leaf
        Leaf().go()
        """,
    "the includes of a PHP file": """
        === one.php
        <?php function go() {}
        === two.php
        <?php function go() {}
        === boot.php
        <?php require '«one¦two».php';
        === main.php
        <?php require 'boot.php'; go();
        """,
    "the condition on a Rust item": """
        === Cargo.toml
        package = { name = "shop", edition = "2021" }
        === src/lib.rs
        #[cfg(«unix¦windows»)]
        pub fn go() {}
        #[cfg(«windows¦unix»)]
        pub fn go() {}
        === src/main.rs
        fn main() { shop::go() }
        """,
    "the modules of a Ruby class": """
        === mixins.rb
        module One; def go; end; end
        module Two; def go; end; end
        === lib.rb
        class Kit; include «One¦Two»; end
        === main.rb
        Kit.new.go
        """,
    "a name behind many wildcards": """
        === one.ts
        export const one = 1
        === two.ts
        export const two = 2
        === lib.ts
        export function «stay¦go»() {}
        === barrel.ts
        export * from "./one"; export * from "./two"; export * from "./lib"
        === main.ts
        import { go } from "./barrel"; go()
        """,
    "whether a module has a key": """
        === one.js
        export const one = 1
        === two.js
        export const two = 2
        === real.js
        export function go() {}
        === lib.js
        «module.other¦module.exports» = require("./real")
        === barrel.js
        export * from "./one"; export * from "./two"; export * from "./lib"
        === main.js
        import { go } from "./barrel"; go()
        """,
    "the name behind an external re-export": """
        === lib.py
        from «one¦two» import Base
        === middle.py
        from lib import Base
        class Middle(Base): ...
        === main.py
        from middle import Middle
        Middle().go()
        """,
    "what a query consulted before it went too deep": f"""
        === lib.py
        class Kit:
            def go(self): ...
        def step0(): return «step1¦Kit»()
        {DEEP_CHAIN}
        === main.py
        from lib import step0
        step0().go()
        """,
    "what an inner query consulted before it went too deep": f"""
        === lib.py
        class Kit:
            def go(self): ...
        def first(): return second()
        def second(): return third()
        def third(): return «step1¦Kit»()
        {DEEP_CHAIN}
        === main.py
        from lib import first
        first().go()
        """,
    "a subquery that finished before its query went too deep": f"""
        === lib.py
        class Kit:
            def go(self): ...
        def pick(): return «step1¦Kit»
        def choose(): return pick()
        def step0(): return choose()()
        {DEEP_CHAIN}
        === main.py
        from lib import step0
        step0().go()
        """,
}


def version(text, edited):
    files = re.split(r"(?m)^(?=\s*=== )", re.sub("«(.*?)¦(.*?)»", r"\2" if edited else r"\1", text))
    return "".join(file.replace("=== +", "=== ") for file in files if edited or "=== +" not in file)


def edges_of_main(tables):
    return [edge for edge in tables["edges"] if "main." in edge[0]]


@pytest.mark.parametrize("kind", CASES)
def test_a_change_to_an_input_reaches_the_file_that_consulted_it(kind, tmp_path):
    write_project(root := tmp_path / "project", version(CASES[kind], edited=False))
    index_manager = IndexManager(root)
    before = contents(index_manager)
    write_project(root, version(CASES[kind], edited=True))
    expected = rebuilt(root, tmp_path / "rebuilt")
    assert edges_of_main(before) != edges_of_main(expected)
    assert contents(index_manager) == expected
    index_manager.close()


def test_the_name_of_the_workspace_is_an_input(tmp_path):
    write_project(tmp_path / "old", "=== __init__.py\ndef go(): ...\n=== main.py\nfrom shop import go\ngo()")
    with closing(IndexManager(tmp_path / "old")) as index_manager:
        before = contents(index_manager)
    with closing(IndexManager((tmp_path / "old").rename(tmp_path / "shop"))) as index_manager:
        assert before != contents(index_manager) == rebuilt(index_manager.root, tmp_path / "rebuilt")
