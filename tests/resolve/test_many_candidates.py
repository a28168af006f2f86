"""Very many overloads, impls, interfaces, globs or parts of a class: right answers, for work that grows in proportion.

In these projects, a line or a file with `#N` is repeated for each number, and `#NEXT` is the number after it.
"""

import cProfile
import gc
import textwrap

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from graphmind.languages.resolver import Resolver
from graphmind.resolve.candidates import MAX_AMBIGUOUS_OVERLOADS
from tests.index.test_updates import contents, rebuilt
from tests.projects import check, query, write_project

CARGO = """
=== Cargo.toml
[package]
name = "shop"
"""

PROJECTS = {
    "java overloads": """
        === Shop.java
        import java.util.List;
        class T#N {} class Sub#N extends T#N {}
        class Shop {
            Shop(T#N item) {}                                                <~ @new#N
            void put(int count, T#N item) {}                                 <~ @last#N
            void put(List<T#N> items) {}                                     <~ @list#N
            <X extends T#N> void put(X item, String note, int... more) {}    <~ @bound#N
            void send(Unseen#N message) {}                                   <~ @unseen#N
            void a#N(Sub#N item) { put(1, item); }                           <~ put -> last#N
            void b#N(List<T#N> items) { put(items); }                        <~ put -> list#N
            void c#N(Sub#N item) { put(item, "", 1, 2); }                    <~ put -> bound#N
            void d#N(Unseen#N message) { send(message); new Shop(new T#N()); }  <~ send -> unseen#N
        }
        """,
    "java visitor": """
        === Visitor.java
        interface Visitor {
            void visit(Node#N node);                                         <~ @visit#N
        }
        class Printer implements Visitor {
            public void visit(Node#N node) {}
        }
        === Node#N.java
        class Node#N { void accept(Visitor visitor) { visitor.visit(this); } }  <~ visit -> visit#N
        """,
    "java wildcard imports": """
        === p#N/T#N.java
        package p#N; public class T#N { public static void make#N() {} }     <~ @t#N
        === Shop.java
        import p#N.*; import static p#N.T#N.*;
        import java.util.*;
        class Shop {
            void a#N(T#N item, List<String> names) { make#N(); names.size(); }  <~ &T#N -> t#N; make#N -> t#N
        }
        """,
    "c# global usings": """
        === Usings.cs
        global using N#N;
        === T#N.cs
        namespace N#N;
        class T#N {} static class X { public static void Send#N(this T#N item) {} }  <~ @send#N
        class Use { void Run(T#NEXT item) { item.Send#NEXT(); } }            <~ Send#NEXT -> send#NEXT
        """,
    "c# overloads": """
        === Shop.cs
        using System.Collections.Generic;
        struct S#N {} class T#N {} class Id#N { public static implicit operator T#N(Id#N id) => null; }
        static class X#N { public static void Map(this IEnumerable<T#N> items) {} }  <~ @map#N
        class Shop {
            public static implicit operator Shop(S#N value) => null;
            void Open(Shop shop) {}                                          <~ @open
            void Open(string name) {}
            void Put(int count, T#N item) {}                                 <~ @put#N
            void Take(ref S#N value) {}                                      <~ @ref#N
            void Take(S#N? value) {}                                         <~ @nullable#N
            void On(System.Action<T#N> handler) {}                           <~ @on#N
            void E#N(System.Action<T#N> handler) { On(handler); }            <~ On -> on#N
            void A#N(Id#N id) { Put(item: id, count: 1); }                   <~ Put -> put#N
            void B#N(S#N value) { Take(ref value); }                         <~ Take -> ref#N
            void C#N(S#N value) { Take(value); Open(value); }                <~ Take -> nullable#N; Open -> open
            void D#N(List<T#N> items) { items.Map(); }                       <~ Map -> map#N
        }
        """,
    "c# partial class": """
        === Part#N.cs
        partial class Shop { void M#N() { M#NEXT(); } }                      <~ @m#N; M#NEXT -> m#NEXT
        """,
    "c++ overloads": """
        === shop.cpp
        namespace shop {
        struct T#N { T#N(int); T#N(const T#N&); }; struct Sub#N : T#N {};
        struct Id#N {}; struct Key#N { Key#N(Id#N); };
        void put(int count, const T#N& item);
        void put(int count, const T#N& item) {}                              <~ @put#N
        void find(Key#N key) {}                                              <~ @find#N
        void send(const Unseen#N* message) {}                                <~ @send#N
        template <class X> struct Traits {};
        template <> struct Traits<T#N> { static void name() {} };            <~ @name#N
        void a#N(Sub#N item, Id#N id) { put(1, item); find(id); }            <~ put -> put#N; find -> find#N
        void b#N(const Unseen#N* sent) { send(sent); Traits<T#N>::name(); }  <~ send -> send#N; name -> name#N
        }
        """,
    "c++ overloads in one header": """
        === save.h
        struct T#N {}; inline void save(const T#N& item) {}                  <~ @save#N
        === use#N.cpp
        #include "save.h"
        void use#N(T#N item) { save(item); }                                 <~ save -> save#N
        """,
    "c programs": """
        === tool#N.c
        int setup(void);
        int setup(void) { return 0; }                                        <~ @setup#N
        int main(void) { return setup(); }                                   <~ setup -> setup#N
        """,
    "rust impls": """
        === src/lib.rs
        pub struct Error; pub struct Wrapper<X>(X); trait Show { fn show(&self); }
        pub struct T#N;
        impl From<Vec<T#N>> for Error { fn from(items: Vec<T#N>) -> Error { Error } }  <~ @from#N
        impl Show for Wrapper<T#N> { fn show(&self) {} }                     <~ @show#N
        impl Error { fn m#N(&self) { self.m#NEXT() } }                       <~ @m#N; m#NEXT -> m#NEXT
        fn a#N(items: Vec<T#N>) { Error::from(items); }                      <~ from -> from#N
        fn b#N(wrapper: Wrapper<T#N>) { wrapper.show(); }                    <~ show -> show#N
        """,
    "rust barrel": """
        === src/lib.rs
        mod m#N; pub use m#N::*;
        === src/m#N.rs
        use crate::*;
        mod inner { pub fn f#N() {} }                                        <~ @f#N
        pub use inner::*;
        fn run() -> Option<String> { f#NEXT(); None }                        <~ f#NEXT -> f#NEXT
        """,
    "go interfaces": """
        === go.mod
        module shop
        === shop.go
        package shop
        type Request#N struct{}
        type Service#N interface { Validate() error; Do(request *Request#N) }  <~ @service#N
        type Server#N struct{}
        func (server Server#N) Validate() error { return nil }
        func (server Server#N) Do(request *Request#N) {}
        func use#N(service Service#N) { service.Do(nil) }                    <~ Do -> service#N
        """,
    "ruby reopened class": """
        === lib/part#N.rb
        class Shop
          def m#N                                                            <~ @m#N
            @held#N = Shop.new
            @held#N.m#NEXT                                                   <~ m#NEXT -> m#NEXT
          end
        end
        """,
    "ruby helper module": """
        === lib/part#N.rb
        module Helpers
          def help#N; end                                                    <~ @help#N
        end
        class Page#N
          include Helpers
          def show; help#NEXT; end                                           <~ help#NEXT -> help#NEXT
        end
        """,
    "php properties": """
        === T#N.php
        <?php
        class T#N { public $next; function run() {} }                        <~ @run#N
        function link#N(T#N $item) { $item->next = new T#NEXT; }
        function follow#N(T#N $item) { $item->next->run(); }                 <~ run -> run#NEXT
        """,
}
# Imports and the parts of a class are indexed only when there are more of them.
SIZES = dict.fromkeys(
    [
        "java wildcard imports",
        "c# global usings",
        "c# partial class",
        "ruby reopened class",
        "ruby helper module",
        "rust impls",
    ],
    33,
)


def project(name, size):
    def repeated(text):
        numbers = range(size) if "#N" in text.partition("\n")[0] else [0]
        return "".join(text.replace("#NEXT", str((at + 1) % size)).replace("#N", str(at)) for at in numbers)

    files = [f"=== {text}" for text in textwrap.dedent(PROJECTS[name]).split("=== ")[1:]]
    written = [
        repeated(text) if "#N" in text.partition("\n")[0] else "".join(map(repeated, text.splitlines(keepends=True)))
        for text in files
    ]
    return "".join(written) + (CARGO if name.startswith("rust") else "")


@pytest.mark.parametrize("name", PROJECTS)
def test_twice_the_candidates_take_twice_the_work(name, monkeypatch):
    resolve, size = Resolver.resolve, SIZES.get(name, 12)

    def calls_made(size):
        profile = cProfile.Profile()

        def profiled(*arguments):
            gc.disable()  # Or what earlier tests left behind would be finalised on this count.
            try:
                return profile.runcall(resolve, *arguments)
            finally:
                gc.enable()

        monkeypatch.setattr(Resolver, "resolve", profiled)
        check(project(name, size))
        return sum(entry.callcount for entry in profile.getstats())

    calls_made(2)  # This parses the description of the standard library.
    small, large = calls_made(size), calls_made(2 * size)
    assert 0 < large <= 2.05 * small


def test_each_go_type_implements_its_own_interface():
    sql = "SELECT s.name AS type, e.name FROM edges e JOIN symbols s ON s.id = e.source_id WHERE e.kind = 'implements'"
    found = query(project("go interfaces", 12), sql)
    assert sorted(found) == sorted((f"Server{number}", f"Service{number}") for number in range(12))


@pytest.mark.parametrize("count", [MAX_AMBIGUOUS_OVERLOADS, MAX_AMBIGUOUS_OVERLOADS + 1])
def test_a_call_that_leaves_too_many_overloads_open_is_known_by_its_name(count, tmp_path):
    overloads = "".join(f"class T{number} {{}} void put(T{number} item) {{}}\n" for number in range(count))
    (tmp_path / "Shop.java").write_text(f"class Shop {{ void run(Unseen it) {{ put(it.get(this)); }}\n{overloads}}}")
    with Workspace(tmp_path) as workspace:
        (caller,) = workspace.find_callers("put")["callers"][:1]
        edges = workspace.sql("SELECT count(target_id) AS n FROM edges WHERE name = 'put' AND kind = 'calls'")["rows"]
    assert (caller["caller_name"], caller["resolution"]) == ("run", "possible")
    assert edges == [{"n": count if count <= MAX_AMBIGUOUS_OVERLOADS else 0}]


def test_a_function_with_too_many_impls_is_passed_on_by_its_name(tmp_path):
    impl = "struct T{0}; impl From<T{0}> for Error {{ fn from(it: T{0}) -> Error {{ Error }} }}\n"
    impls = "".join(map(impl.format, range(MAX_AMBIGUOUS_OVERLOADS + 1)))
    write_project(tmp_path, f"{CARGO}=== src/lib.rs\nstruct Error; fn run() {{ out::map(Error::from); }}\n{impls}")
    with Workspace(tmp_path) as workspace:
        use = workspace.find_references("from")["references"][0]
        edges = workspace.sql("SELECT count(target_id) AS n FROM edges WHERE name = 'from' AND line = 1")["rows"]
    assert (use["symbol"], use["resolution"], edges) == ("run", "possible", [{"n": 0}])


# Each edit makes a candidate that the index had ruled out the right one, for a file that is not edited.
EDITS = [
    ("java visitor", "Visitor.java", "visit(Node0 node);", "visit(Node3 node);"),
    ("c# global usings", "T0.cs", "class T0 {}", "class T0 {} class T5 {}"),
    ("c# partial class", "Part7.cs", "void M7()", "void M3() {} void M7()"),
    ("c++ overloads in one header", "save.h", "struct T5 {};", "struct T5 {}; inline void save(T3& item) {}"),
    ("rust barrel", "src/m0.rs", "pub fn f0() {}", "pub fn f0() {} pub fn f5() {}"),
    ("ruby reopened class", "lib/part7.rb", "def m7", "def m3\n  end\n  def m7"),
    ("php properties", "T7.php", "link7(T7 $item)", "link7(T3 $item)"),
]


@pytest.mark.parametrize(("name", "path", "old", "new"), EDITS, ids=[edit[0] for edit in EDITS])
def test_an_edit_to_a_candidate_that_was_ruled_out_leaves_what_a_rebuild_would(name, path, old, new, tmp_path):
    root = tmp_path / "project"
    write_project(root, project(name, SIZES.get(name, 12)))
    index_manager = IndexManager(root)

    def edges_elsewhere():
        return [edge for edge in contents(index_manager)["edges"] if edge[0] != path]

    before = edges_elsewhere()
    (root / path).write_text((root / path).read_text().replace(old, new, 1))
    assert edges_elsewhere() != before
    assert contents(index_manager) == rebuilt(root, tmp_path / "rebuilt")
    index_manager.close()
