"""Python: imports and source roots."""

from tests.projects import check, query


def test_a_module_that_imports_itself_still_offers_its_own_class():
    check("""
    === shop/__init__.py
    === shop/till.py
    class Till:                        <~ @Till
        def open(self): ...            <~ @open
    if __name__ == "__main__":
        from shop.till import Till
    === main.py
    from shop.till import Till         <~ &Till -> Till
    Till().open()                      <~ Till -> Till; open -> open
    def close(anything):
        anything.open()                <~ open ~> open
        anything.shut()                <~ shut -> unknown
        open("ledger")                 <~ open -> external
    """)


def test_every_form_of_import():
    check("""
    === shop/__init__.py
    from . import till
    from .stock.shelf import fill as restock
    === shop/till.py
    def ring(): ...                    <~ @ring
    === shop/json.py
    def loads(): ...                   <~ @loads
    === shop/stock/__init__.py
    === shop/stock/shelf.py
    import json
    from .. import json as ours
    from ..till import ring
    from ..... import nothing
    def fill():                        <~ @fill
        ring()                         <~ ring -> ring
        json.loads()                   <~ loads -> external
        ours.loads()                   <~ loads -> loads
        nothing()                      <~ nothing -> unknown
    === main.py
    import shop.stock.shelf
    import shop.till as register
    import elsewhere.till
    from shop import (restock, till as t)
    shop.stock.shelf.fill()            <~ fill -> fill
    register.ring()                    <~ ring -> ring
    elsewhere.till.ring()              <~ ring -> external
    restock()                          <~ restock -> fill
    t.ring()                           <~ ring -> ring
    def late():
        from shop.stock import shelf
        shelf.fill()                   <~ fill -> fill
    """)


def test_star_imports_bring_only_what_is_public():
    check("""
    === listed.py
    __all__ = ["bake"]
    __all__ += ["_rest"]
    def bake(): ...                    <~ @bake
    def _rest(): ...                   <~ @rest
    def burn(): ...
    === plain.py
    from listed import *
    def knead(): ...                   <~ @knead
    def _secret(): ...
    === main.py
    from plain import *
    from listed import *
    bake(); knead(); _rest()           <~ bake -> bake; knead -> knead; _rest -> rest
    burn(); _secret()                  <~ burn -> unknown; _secret -> unknown
    """)


def test_conditional_imports():
    check("""
    === fast.py
    def sort(): ...                    <~ @fast
    class Pile:
        def cut(self): ...             <~ @cut
    === slow.py
    def sort(): ...                    <~ @slow
    === main.py
    from typing import TYPE_CHECKING
    try:
        from fast import sort
    except ImportError:
        from slow import sort
    try:
        import fast
    except ImportError:
        fast = None
    if TYPE_CHECKING:
        from fast import Pile
    else:
        Pile = object
    def deal(pile: "Pile"):
        sort()                         <~ sort ~> fast slow
        fast.sort()                    <~ sort -> fast
        pile.cut()                     <~ cut -> cut
    """)


def test_source_roots():
    check("""
    === pyproject.toml
    [tool.setuptools.package-dir]
    "orchard.pears" = "groves/two"
    [tool.pytest.ini_options]
    pythonpath = ["support"]
    === src/orchard/__init__.py
    def pick(): ...                    <~ @orchard
    === groves/two/__init__.py
    def pick(): ...                    <~ @pears
    === support/ladder.py
    def pick(): ...                    <~ @ladder
    === libs/press/pyproject.toml
    this is [not toml
    === libs/press/cider/juice.py
    def pick(): ...                    <~ @juice
    === docs/examples/numpy.py
    def pick(): ...
    === scripts/basket.py
    def pick(): ...                    <~ @basket
    === scripts/harvest.py
    import basket, ladder, numpy, orchard
    from cider import juice
    from orchard.pears import pick
    orchard.pick()                     <~ pick -> orchard
    pick()                             <~ pick -> pears
    ladder.pick()                      <~ pick -> ladder
    juice.pick()                       <~ pick -> juice
    basket.pick()                      <~ pick -> basket
    numpy.pick()                       <~ pick -> external
    """)


def test_cyclic_imports_and_bases_end():
    check("""
    === hen.py
    from egg import Egg, ghost
    from egg import *
    class Hen(Egg):
        def lay(self):                 <~ @lay
            self.hatch()               <~ hatch -> hatch
            self.fly()                 <~ fly -> unknown
            ghost()                    <~ ghost -> unknown
            wisp()                     <~ wisp -> unknown
    === egg.py
    from hen import Hen, ghost
    from hen import *
    Nest = list["Nest"]
    def again(): return again()
    class Egg(Hen):
        def hatch(self, nest: Nest):   <~ @hatch
            self.lay()                 <~ lay -> lay
            again().fly()              <~ fly -> unknown
    """)


def test_a_branch_for_another_platform_gives_way():
    project = """
    === keys.py
    import os, sys
    if sys.platform == "win32" or os.name == "nt":
        def raw(): ...                 <~ @windows
        def console(): ...             <~ @console
        class Screen:
            def draw(self):
                raw()                  <~ raw -> windows
        raw()                          <~ raw -> windows
    elif sys.version_info < (3, 4):
        def raw(): ...
    else:
        def raw(): ...                 <~ @posix
    raw()                              <~ raw -> posix
    class Pad:
        def press(self): ...           <~ @press
        if not sys.platform.startswith("linux"):
            def press(self): ...
    === main.py
    from keys import Pad, console, raw
    raw()                              <~ raw -> posix
    console()                          <~ console -> console
    Pad().press()                      <~ press -> press
    """
    check(project)
    sql = "SELECT target_line FROM calls WHERE file = 'main.py' AND resolution = 'possible' ORDER BY ALL"
    assert query(project, sql) == [(3,), (10,), (17,)]
