import pytest

from graphmind import UsageError, Workspace
from tests.projects import write_project

STORE = '''
=== store/__init__.py
from store.models.base import Model
=== store/models/__init__.py
=== store/models/base.py
import json
class Model:
    """A stored thing.

    More about it."""
    def __init__(self):
        self.saved = False
    def save(self):
        return json.dumps(self.check())
    def check(self): ...
    @property
    def key(self): ...
=== store/users.py
from . import Model as Base
class User(Base):
    def save(self):
        super().save()
class Admin(User): ...
def register():
    User().save()
def signup():
    register()
def persist(thing: Base):
    thing.save()
    return thing.key
def anything(thing):
    thing.save()
HANDLERS = [signup]
=== store/sessions.py
class Session:
    def save(self): ...
    def close(self):
        self.save()
=== store/json.py
=== tests/test_store.py
import store.users as users
from store import json
class Fake:
    def save(self): ...
def test_it(unknown):
    users.signup()
    unknown.save()
'''


@pytest.fixture(scope="module", params=["file", "memory"])
def store(tmp_path_factory, request):
    root = tmp_path_factory.mktemp("navigation")
    write_project(root, STORE)
    with Workspace(root, watch=request.param == "memory") as workspace:
        yield workspace


def defined(workspace, name):
    return [
        f"{definition['file_path']}:{definition['line']}"
        for definition in workspace.find_definition(name)["definitions"]
    ]


def callers(workspace, name, **options):
    return [
        (caller["caller_name"], caller["resolution"], caller["depth"])
        for caller in workspace.find_callers(name, **options)["callers"]
    ]


@pytest.mark.parametrize(
    "name",
    [
        "Model.save",
        "Model::save",
        "Model#save",
        " Model.save() ",
        "store.models.base.Model.save",
        "store::models::base::Model::save",
        "store.Model.save",
        "store/models/base.py:8",
        "store/models/base.py:9",
        "store/models/base.py:8:9",
        "./store\\models\\base.py:8",
        "base.py:8",
        "store/models/base.py::Model::save",
        "store/users.py:4:16",
    ],
)
def test_every_form_of_a_symbol(store, name):
    assert defined(store, name) == ["store/models/base.py:8"]


def test_namesakes_are_all_listed_with_source_first(store):
    found = defined(store, "save")
    assert len(found) == 4 and found[0] == "store/models/base.py:8" and found[-1] == "tests/test_store.py:4"


def test_inherited_members_aliases_and_modules_are_found(store):
    assert defined(store, "Admin.save") == ["store/users.py:3"]
    assert defined(store, "Base") == ["store/models/base.py:2"]
    assert defined(store, "store.users") == defined(store, "store/users.py") == ["store/users.py:1"]


def test_a_definition_is_described(store):
    [found] = store.find_definition("Model")["definitions"]
    expected = {"qualified_name": "store.models.base.Model", "kind": "class", "language": "python", "line_end": 12}
    assert found.items() >= {**expected, "signature": "class Model", "doc": "A stored thing."}.items()


def test_an_unknown_name_suggests_near_ones(store):
    assert store.find_callers("regsiter")["suggestions"] == ["register"]
    assert store.find_definition("Modle.save")["suggestions"][0] == "Model.save"
    for name, cause in (("absent.py:1", "no such file"), ("store/users.py:99", "no line 99"), (" ", "empty")):
        with pytest.raises(UsageError, match=cause):
            store.find_definition(name)


def test_callers_are_resolved_then_possible_and_never_another_class_s(store):
    assert callers(store, "Model.save") == [
        ("save", "resolved", 1),
        ("persist", "resolved", 1),
        ("anything", "possible", 1),
        ("test_it", "possible", 1),
    ]
    assert store.find_callers("Model.save")["unsettled"] == 2


def test_an_override_may_be_called_through_its_base_but_not_through_super(store):
    found = store.find_callers("User.save")["callers"]
    assert [(caller["caller_name"], caller["resolution"]) for caller in found[:2]] == [
        ("register", "resolved"),
        ("persist", "possible"),
    ]
    assert "overrides" in found[1]["reason"] and "save" not in [caller["caller_name"] for caller in found]
    through = store.sql(
        "SELECT target_file, resolution FROM calls WHERE file = 'store/users.py' AND line = 11 ORDER BY 1"
    )
    assert [tuple(row.values()) for row in through["rows"]] == [
        ("store/models/base.py", "resolved"),
        ("store/users.py", "possible"),
    ]


def test_callers_of_namesakes_are_grouped(store):
    result = store.find_callers("save", all=True)
    resolved = [caller for caller in result["callers"] if caller["resolution"] == "resolved"]
    assert resolved == result["callers"][: len(resolved)]
    assert {(result["definitions"][caller["definition"]]["label"], caller["caller_name"]) for caller in resolved} == {
        ("Model.save", "save"),
        ("Model.save", "persist"),
        ("User.save", "register"),
        ("Session.save", "close"),
    }


def test_depth_keeps_certain_and_possible_apart(store):
    assert callers(store, "register", depth=5) == [("signup", "resolved", 1), ("test_it", "resolved", 2)]
    deep = callers(store, "check", depth=3)
    assert ("register", "resolved", 3) in deep and ("anything", "possible", 2) in deep


def test_constructors_properties_and_callbacks_are_used(store):
    assert callers(store, "Model.__init__") == callers(store, "User") == [("register", "resolved", 1)]
    assert callers(store, "Model.key") == [("persist", "resolved", 1)]
    assert [(reference["line"], reference["kind"]) for reference in store.find_references("signup")["references"]] == [
        (15, "references"),
        (6, "calls"),
    ]


def test_no_callers_comes_with_the_unsettled_count(store):
    assert store.call("callers", name="close", format="text")["text"].splitlines() == [
        "Session.close store/sessions.py:3: no calls",
        "unsettled: 0 calls of this name with no certain target",
    ]


def test_callees(store):
    found = store.find_callees("Model.save")["callees"]
    assert [(row["name"], row["resolution"]) for row in found] == [("check", "resolved"), ("dumps", "external")]
    [guess] = store.find_callees("anything")["callees"]
    assert (guess["resolution"], guess["candidates"], guess["targets"][-1]["label"]) == ("possible", 4, "Session.save")


def test_imports(store):
    def importers(module, **options):
        return [
            (importer["importing_file"], importer["import_line"], importer["alias"])
            for importer in store.find_imports(module, **options)["imports"]
        ]

    assert importers("store.users") == importers("store/users.py") == [("tests/test_store.py", 1, "users")]
    assert importers("json") == [("store/models/base.py", 1, None)]
    assert importers("store.json") == [("tests/test_store.py", 2, None)]
    assert importers("store/models") == [("store/__init__.py", 1, None)]
    assert importers("store/users.py", outgoing=True) == [("store/users.py", 1, "Base")]
    assert importers("sto") == []


def test_hierarchy(store):
    assert [
        (implementation["name"], implementation["depth"])
        for implementation in store.find_implementations("Model")["implementations"]
    ] == [
        ("User", 1),
        ("Admin", 2),
    ]
    assert [
        implementation["label"] for implementation in store.find_implementations("Model.save")["implementations"]
    ] == ["User.save"]
    assert [(row["name"], row["relation"]) for row in store.hierarchy("User")["hierarchy"]] == [
        ("Model", "supertype"),
        ("Admin", "subtype"),
    ]


def test_outline_and_show(store):
    assert store.call("outline", path="store/sessions.py", format="text")["text"].splitlines() == [
        "store/sessions.py",
        "1-4 class Session",
        "  2 def save(self)",
        "  3-4 def close(self)",
    ]
    assert [symbol["name"] for symbol in store.outline("store/models")["symbols"]] == ["Model"]
    assert store.show("User.save")["definitions"][0]["source"] == "    def save(self):\n        super().save()"


QUESTIONS = [
    ("def", {"name": "save"}),
    ("callers", {"name": "save", "depth": 3}),
    ("refs", {"name": "Model"}),
    ("callees", {"name": "store.users"}),
    ("imports", {"module": "store"}),
    ("outline", {"path": "store/users.py"}),
    ("show", {"name": "save"}),
    ("hierarchy", {"name": "User"}),
    ("status", {}),
    ("describe", {"name": "memory"}),
]


@pytest.mark.parametrize(("name", "arguments"), QUESTIONS, ids=[name for name, _ in QUESTIONS])
def test_every_answer_fits_its_budget_and_pages_to_the_end(store, name, arguments):
    total = store.call(name, all=True, **arguments)["total"]
    offset = 0
    while offset is not None:
        page = store.call(name, max_tokens=230, offset=offset, **arguments)
        assert page["total"] == total > 0 and page.get("next_offset", total) > offset
        offset = page.get("next_offset")
    for tokens in (60, 100):
        assert len(store.call(name, max_tokens=tokens, format="text", **arguments)["text"]) <= 4 * tokens
