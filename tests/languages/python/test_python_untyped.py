"""Python without annotations."""

from tests.languages.python.test_python import TOOLS
from tests.projects import check


def test_results_and_fields_are_inferred():
    check(f"""{TOOLS}
    def saw(wanted):
        if not wanted:
            return None
        return Saw()
    def both():
        return saw(True), Axe()
    def axes():
        yield Axe()
    def either(wet):
        return Saw() if wet else Axe()
    class Shed:
        spare = Axe()
        def __init__(self, given):
            self.tool = None
            self.given = given
        def stock(self):
            self.tool = Saw()
            return self
        def work(self):
            self.tool.use()            <~ use -> saw
            self.spare.use()           <~ use -> axe
            self.given.use()           <~ use ~> saw axe
            self.given = Axe()
            self.given.use()           <~ use -> axe
    Shed(1).stock().tool.use()         <~ use -> saw
    first, second = both()
    second.use()                       <~ use -> axe
    next(axes()).use()                 <~ use -> axe
    either(1).use()                    <~ use ~> saw axe
    """)


def test_type_tests_narrow():
    check(f"""{TOOLS}
    from typing import TypeGuard
    def is_saw(thing) -> TypeGuard[Saw]: ...
    def work(thing, box, tool: Saw | Axe):
        if isinstance(thing, Saw):
            thing.use()                <~ use -> saw
        thing.use()                    <~ use ~> saw axe
        isinstance(box.top, Axe) and box.top.use()  <~ use -> axe
        match thing:
            case Axe():
                thing.use()            <~ use -> axe
        if type(thing) is Axe:
            thing.use()                <~ use -> axe
        if is_saw(thing):
            thing.use()                <~ use -> saw
        if isinstance(tool, Saw):
            return
        tool.use()                     <~ use -> axe
        assert isinstance(box, Saw)
        box.use()                      <~ use -> saw
    """)


def test_properties_descriptors_and_decorators():
    check(f"""{TOOLS}
    import functools
    def logged(function):              <~ @logged
        return function
    class Lent:
        def __get__(self, instance, owner):
            return Axe()
        def use(self): ...             <~ @lent
    class Pair:
        def __new__(cls) -> tuple[Saw, Axe]: ...
    class Shed:
        lent = Lent()
        def __init__(self):
            self.kept = Lent()
        @property
        def best(self):                <~ @best
            return Saw()
        @best.setter
        def best(self, value): ...
        @functools.cached_property
        def worst(self):
            return Axe()
        @logged                        <~ logged -> logged
        @functools.cache
        def fetch(self):               <~ @fetch
            return Saw()
        grab = fetch
        old = property(lambda self: Axe())
    shed = Shed()
    shed.best.use()                    <~ use -> saw; &best -> best
    shed.worst.use()                   <~ use -> axe
    shed.lent.use()                    <~ use -> axe
    shed.kept.use()                    <~ use -> lent
    Pair()[1].use()                    <~ use -> axe
    shed.old.use()                     <~ use -> axe
    shed.fetch().use()                 <~ fetch -> fetch; use -> saw
    shed.grab()                        <~ grab -> fetch
    map(logged, [])                    <~ &logged -> logged
    """)


def test_context_managers_and_exceptions():
    check(f"""{TOOLS}
    from contextlib import ExitStack, asynccontextmanager, contextmanager
    class Loan:
        def __enter__(self):
            return Saw()
    class Blunt(Exception):
        def use(self): ...             <~ @blunt
    @contextmanager
    def borrowed():
        yield Axe()
    @asynccontextmanager
    async def hired():
        yield Saw()
    async def work():
        with Loan() as first, borrowed() as second, ExitStack() as stack:
            first.use()                <~ use -> saw
            second.use()               <~ use -> axe
            stack.enter_context(Loan()).use()  <~ use -> saw
        async with hired() as third:
            third.use()                <~ use -> saw
        try:
            tool = Saw()
            tool.use()
        except Blunt as error:
            error.use()                <~ use -> blunt
            tool.use()                 <~ use -> saw
    """)


def test_pytest_fixtures():
    check(f"""{TOOLS}
    === tests/conftest.py
    import pytest
    from tools import Axe, Saw
    @pytest.fixture
    def tool():                        <~ @outer
        return Saw()
    @pytest.fixture(scope="module")
    def lent():
        yield Axe()
    @pytest.fixture(name="spare")
    def make_spare():
        return Axe()
    === tests/test_shed.py
    import pytest
    def test_plain(tool, lent, spare): <~ &tool -> outer
        tool.use()                     <~ use -> saw
        lent.use()                     <~ use -> axe
        spare.use()                    <~ use -> axe
    @pytest.mark.parametrize("tool", [1])
    def test_given(tool):
        tool.use()                     <~ use ~> saw axe
    @pytest.mark.parametrize("toolbox", [1])
    def test_given_another(toolbox, tool):
        tool.use()                     <~ use -> saw
    def helper(tool):
        tool.use()                     <~ use ~> saw axe
    class TestOwn:
        @pytest.fixture
        def tool(self, tool, lent):
            tool.use()                 <~ use -> saw
            return lent
        def test_it(self, tool):
            tool.use()                 <~ use -> axe
    """)
