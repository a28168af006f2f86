"""Python: scopes, classes and declared types."""

from tests.projects import check, query

# Two classes with one method name, so that a name alone never gives the answer.
TOOLS = """
    === tools.py
    class Saw:                         <~ @Saw
        def use(self): ...             <~ @saw
    class Axe:                         <~ @Axe
        def use(self): ...             <~ @axe
    === main.py
    from tools import Axe, Saw"""


def test_scopes_and_shadowing():
    check(f"""{TOOLS}
    def hone(): ...                    <~ @hone
    def by_parameter(hone):
        hone()                         <~ hone -> unknown
    def by_nesting():
        def outer():
            hone()                     <~ hone -> inner
        def hone(): ...                <~ @inner
    def by_comprehension(items):
        [hone() for hone in items]     <~ hone -> unknown
        (lambda hone: hone())          <~ hone -> unknown
        hone()                         <~ hone -> hone
    class Shed:
        def hone(self):
            hone()                     <~ hone -> hone
    def by_global():
        global kept
        kept = Saw()
    def by_order(wet):
        kept.use()                     <~ use -> saw
        tool = Saw()
        tool.use()                     <~ use -> saw
        tool = Axe()
        tool.use()                     <~ use -> axe
        if wet:
            tool = Saw()
        tool.use()                     <~ use ~> saw axe
        if (found := Axe()):
            found.use()                <~ use -> axe
    def by_search(items):
        tool = Saw()
        for item in items:
            if isinstance(item, Axe):
                tool = item
                break
        else:
            tool = Axe()
        tool.use()                     <~ use -> axe
    def by_nonlocal():
        tool = None
        def fetch():
            nonlocal tool
            tool = Axe()
        fetch()
        tool.use()                     <~ use -> axe
    """)


def test_method_resolution_order_and_super():
    check(
        """
    === main.py
    import threading
    class Base:
        def __init__(self): ...        <~ @init
        def greet(self): ...           <~ @base
        @classmethod
        def make(cls):                 <~ @make
            return cls()
        @staticmethod
        def count(): ...               <~ @count
    class Left(Base): ...
    class Right(Base):
        def greet(self):               <~ @right
            super().greet()            <~ greet -> base
    class Both(Left, Right):           <~ &Left -> Left
        def __init__(self):
            super().__init__()         <~ __init__ -> init
            super(Right, self).greet() <~ greet -> base
            Base.greet(self)           <~ greet -> base
            self.greet()               <~ greet -> right
            type(self).count()         <~ count -> count
    Both.make().greet()                <~ make -> make; greet -> right
    class Worker(threading.Thread):
        def go(self):
            self.greet()               <~ greet -> external
    """.replace("class Left(Base): ...", "class Left(Base): ... <~ @Left")
    )


def test_an_override_is_a_possible_target_of_calls_through_its_base():
    project = """
    === main.py
    class Base:
        def run(self): ...
    class Mixin:
        def run(self): ...
    class Child(Mixin, Base): ...
    def start(any_base: Base):
        any_base.run()
        Base().run()
    class Outer:
        def __run(self): self.__run()
    class Inner(Outer):
        def __run(self): ...
    """
    rows = query(project, "SELECT line, target_line, resolution FROM calls WHERE name LIKE '%run' ORDER BY ALL")
    assert rows == [(7, 2, "resolved"), (7, 4, "possible"), (8, 2, "resolved"), (10, 10, "resolved")]


def test_annotations():
    check(f"""{TOOLS}
    import typing as t
    from collections.abc import Callable, Iterator
    from dataclasses import dataclass
    Kit = dict[str, list[Saw]]
    Sharp = t.NewType("Sharp", Axe)
    @dataclass
    class Belt:
        left: "Saw | None"
        right: t.ClassVar[Axe]
        def again(self) -> t.Self: ...
        def __iter__(self) -> Iterator[Saw]: ...
    class Pair(t.NamedTuple):
        first: Saw
        second: Axe
    class Order(t.TypedDict):
        first: Saw
        second: Axe
    async def fetch() -> t.Optional[Axe]: ...
    async def work(belt: Belt, kit: Kit, pair: Pair, make: Callable[[], Axe], kind: type[Saw], *rest: Axe):
        belt.again().left.use()        <~ use -> saw
        Belt.right.use()               <~ use -> axe
        for tool in belt: tool.use()   <~ use -> saw
        for _, row in kit.items():
            row[0].use()               <~ use -> saw
        _, second = pair
        second.use()                   <~ use -> axe
        pair[0].use()                  <~ use -> saw
        make().use()                   <~ use -> axe
        kind().use()                   <~ use -> saw
        rest[0].use()                  <~ use -> axe
        (await fetch()).use()          <~ use -> axe
        t.cast(Axe, belt).use()        <~ use -> axe
    def more(either: Saw | Axe, sharp: Sharp, order: Order, vague: t.Any) -> t.Generator[Saw, Axe, None]:
        either.use()                   <~ use ~> saw axe
        sharp.use()                    <~ use -> axe
        order["second"].use()          <~ use -> axe
        older = []  # type: t.List[Axe]
        older[0].use()                 <~ use -> axe
        (yield Saw()).use()            <~ use -> axe
        vague.use()                    <~ use ~> saw axe
    """)


def test_generics_and_overloads():
    check(f"""{TOOLS}
    from typing import Generic, TypeVar, overload
    T = TypeVar("T")
    S = TypeVar("S", bound=Saw)
    class Rack(Generic[T]):            <~ @Rack
        def __init__(self, item: T):
            self.item = item
        def take(self) -> T: ...
    class AxeRack(Rack[Axe]): ...
    class Hook[H]:
        def take(self) -> list[H]: ...
    def build(kind: type[T]) -> T: ...
    def oil(saw: S) -> S:
        saw.use()                      <~ use -> saw
    @overload
    def pick(key: int) -> Saw: ...
    @overload
    def pick(key: str) -> Axe: ...
    def pick(key): ...                 <~ @pick
    def work(axes: AxeRack, hook: Hook[Saw]):
        Rack(Saw()).take().use()       <~ use -> saw
        Rack["Axe"](None).item.use()   <~ Rack -> Rack; use -> axe
        object.__new__(Axe).use()      <~ use -> axe
        axes.item.use()                <~ use -> axe
        hook.take().pop().use()        <~ use -> saw
        build(Axe).use()               <~ use -> axe
        pick("a").use()                <~ pick -> pick; use -> axe
        sorted(hook.take(), key=lambda it: it.use())  <~ use -> saw
    """)
