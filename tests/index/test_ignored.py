"""The walk leaves out what git ignores, and a server sees each change to the rules. `IGNORE_ROUNDS=3000` tries more."""

import os
import random
import shutil
import subprocess

import pytest

from graphmind.git.run import query
from graphmind.index import git_excludes, manager, stamps
from graphmind.index.manager import IndexManager
from graphmind.index.walk import walk
from tests.projects import write_project

ROUNDS = int(os.environ.get("IGNORE_ROUNDS", "120"))

NAMES = ["a", "b", "A", "ab", "a.py", "B.PY", "a b", "a ", "é", "É", "{a,b}", "[a]", "#a", "!a", "-", "]", "a\\", "1\t"]
PIECES = [
    *NAMES,
    *("/", "/", "/", "*", "*", "?", "??", "**/", "/**", "/**/", "*.py", " ", "\\ ", "\\", "\\a", "\\!", "\\#", "["),
    *("[ab]", "[!a]", "[^a]", "[A-Z]", "[b-a]", "[]]", "[a-]", "[\\]]", "[a/]", "[é]", "[[:upper:]]", "[[:no:]]"),
]


def git(folder, *words):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def listed_by_git(folder):
    paths = os.fsdecode(git(folder, "ls-files", "-z", "--others", "--exclude-standard")).split("\0")
    return {path for path in paths if path and not path.endswith(".gitignore")}


def walked(folder):
    return {path for path in walk(folder).stamps if not path.endswith(".gitignore")}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "xdg"))
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(folder / "system"))
    for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def settled(monkeypatch):
    """Every file counts as old at once, so that a change is seen by its stamp and not because it is recent."""
    monkeypatch.setattr(stamps, "has_reliable_timestamps", lambda status, at_ns=None: True)


def repository(folder, *options):
    write_project(folder, "=== keep.py\n=== secret.py")
    git(folder, "init", "-q", "-b", "main", *options)
    return folder


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def random_rules(chance):
    lines = ["".join(chance.choices(PIECES, k=chance.choice([1, 1, 2, 2, 3, 4]))) for _ in range(chance.randrange(7))]
    # Versions of git differ on a `**` that is glued to plain text.
    lines = [line for line in lines if "**" not in line.replace("/**", "").removeprefix("**")]
    encoded = [("!" + line if chance.random() < 0.25 else line).encode() for line in lines]
    encoded.insert(chance.randint(0, len(encoded)), chance.choice([b"", b"# caf\xe9", b"caf\xe9"]))
    return chance.choice([b"", b"\xef\xbb\xbf"]) + chance.choice([b"\n", b"\r\n"]).join(encoded)


def test_random_rules_leave_what_git_lists(tmp_path, home):
    root, chance = repository(tmp_path / "app"), random.Random(1)
    folders = ["", "a", "A", "é", "a/b", "a/a", "a/b/a", "a/b/a.py", "A/ab"]
    for folder in folders:
        (root / folder).mkdir(exist_ok=True)
    for path in (root / folder / name for folder in folders for name in NAMES):
        path.touch()
    (home / "xdg/git").mkdir(parents=True)
    files = [root / folder / ".gitignore" for folder in ("", "a", "a/b")]
    files += [root / ".git/info/exclude", home / "xdg/git/ignore"]
    outcomes = set()
    for round_ in range(ROUNDS):
        if round_ == ROUNDS // 2:
            git(root, "config", "core.ignoreCase", "true")
        for path in files:
            path.write_bytes(random_rules(chance) if chance.random() < 0.6 else b"")
        expected = listed_by_git(root)
        assert walked(root) == expected, [path.read_bytes() for path in files]
        if any(path.startswith("a/") for path in expected):
            assert {f"a/{path}" for path in walked(root / "a")} == {path for path in expected if path.startswith("a/")}
        outcomes.add(frozenset(expected))
    assert len(outcomes) > ROUNDS // 4


NAMING = "[core]\n\texcludesFile = ~/never\n"
# What is appended to which files, in order. Only the last step makes git ignore `secret.py`.
PLACES = {
    "system": [("home/system", NAMING)],
    "global": [("home/.gitconfig", NAMING)],
    "xdg": [("home/xdg/git/config", NAMING)],
    "xdg default": [("home/xdg/git/ignore", "secret.py")],
    "repository": [("app/.git/config", NAMING)],
    "over the global": [("home/.gitconfig", "[core]\nexcludesfile = ~/other\n"), ("app/.git/config", NAMING)],
    "relative": [("app/.git/config", '[core]\nexcludesfile = "../my rules" ; why\n'), ("my rules", "secret.py")],
    "worktree": [("app/.git/config", "[extensions]\nworktreeConfig\n"), ("app/.git/config.worktree", NAMING)],
    "include": [("home/.gitconfig", "[include]path = d/1\n"), ("home/d/1", "[include]path = 2"), ("home/d/2", NAMING)],
    "own include": [("app/.git/config", "[include]\npath = ../../shared\n"), ("shared", NAMING)],
    "by folder": [("home/work", NAMING), ("home/.gitconfig", '[includeIf "gitdir:app/"]\npath = ~/work\n')],
    "info": [("app/.git/info/exclude", "secret.py")],
    "case": [("app/.gitignore", "SECRET.py"), ("app/.git/config", "[core]\nignoreCase\n")],
}


class Server:
    def __init__(self, root):
        self.index_manager = IndexManager(root, resident=True)

    def files(self):
        self.index_manager.refresh()
        with self.index_manager.graph() as graph:
            return set(graph.catalog.by_path)


@pytest.fixture
def serve(settled):
    servers = []
    yield lambda root: servers.append(Server(root)) or servers[-1]
    for server in servers:
        server.index_manager.close()


@pytest.mark.parametrize("place", PLACES)
def test_each_place_that_git_reads_counts_and_is_followed(place, tmp_path, home, settled):
    root = repository(tmp_path / "app")
    put(home / "never", "secret.py\n")
    for path, text in PLACES[place]:
        before = walk(root)
        assert "secret.py" in before.stamps and not before.rule_sources.may_have_changed()
        put(tmp_path / path, text)
    assert before.rule_sources.may_have_changed()
    assert walked(root) == listed_by_git(root) == {"keep.py"}


def test_a_server_follows_the_excludes_file_and_the_branch(tmp_path, home, serve, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "elsewhere"))
    put(home / "elsewhere", '[includeIf "onbranch:private"]\npath = more\n')
    put(home / "more", NAMING)
    put(home / "never", "secret.py\n")
    server = serve(root := repository(tmp_path / "app"))
    assert server.files() == {"keep.py", "secret.py"}
    git(root, "checkout", "-qb", "private")
    assert server.files() == {"keep.py"}
    (home / "never").write_text("keep.py\n")
    assert server.files() == {"secret.py"}
    (home / "never").unlink()
    assert server.files() == {"keep.py", "secret.py"}


def test_a_server_follows_an_ignore_file_that_is_a_link(tmp_path, serve):
    write_project(tmp_path / "app", "=== sub/keep.py\n=== sub/secret.py")
    (tmp_path / "app/sub/.ignore").symlink_to(tmp_path / "rules")
    server = serve(tmp_path / "app")
    assert len(server.files()) == 2
    put(tmp_path / "rules", "secret.py")
    assert server.files() == {"sub/keep.py"}


def test_a_server_sees_a_repository_made_around_it(tmp_path, serve):
    write_project(tmp_path / "top", "=== .gitignore\nsecret.py\n=== app/keep.py\n=== app/secret.py")
    server = serve(tmp_path / "top/app")
    assert len(server.files()) == 2
    git(tmp_path / "top", "init", "-q")
    assert server.files() == {"keep.py"}


@pytest.mark.parametrize("swapped", ["work", "work/deep", "work/deep/app"])
@pytest.mark.parametrize("by_link", [False, True])
def test_a_server_sees_its_folder_or_one_above_replaced(tmp_path, serve, swapped, by_link):
    write_project(root := tmp_path / "work/deep/app", "=== sub/one.py")
    server, folder = serve(root), tmp_path / swapped
    assert server.files() == {"sub/one.py"}
    for name in ("two", "three"):
        copy = shutil.copytree(folder, tmp_path / name)
        folder.rename(tmp_path / f"before-{name}")
        folder.symlink_to(copy) if by_link else copy.rename(folder)
        put(root / f"sub/{name}.py", "")
        assert f"sub/{name}.py" in server.files()
    put(root / "sub/later.py", "")
    assert len(server.files()) == 4


def test_a_server_walks_only_after_a_change(tmp_path, serve, monkeypatch):
    server = serve(repository(tmp_path / "app"))
    server.files()
    server.files()
    monkeypatch.setattr(manager, "walk", None)
    assert len(server.files()) == 2


def test_a_change_within_the_tick_of_the_last_is_not_missed(tmp_path):
    put(tmp_path / "rules", "a")
    sources = stamps.StampedFiles()
    sources._started_ns = (tmp_path / "rules").stat().st_ctime_ns + 1
    sources.add(str(tmp_path / "rules"))
    assert sources.may_have_changed()


def test_worktrees_submodules_and_separate_git_folders(tmp_path):
    main = repository(tmp_path / "main", "--separate-git-dir", str(tmp_path / "store"))
    git(main, "add", "keep.py")
    git(main, "commit", "-qm", "one")
    git(main, "worktree", "add", "-q", "../tree")
    git(main, "submodule", "add", "-q", str(main), "lib")
    put(tmp_path / "store/info/exclude", "secret.py\n")
    put(tmp_path / "store/modules/lib/info/exclude", "private.py\n")
    for path in ("tree/secret.py", "main/lib/secret.py", "main/lib/private.py", "main/copied/secret.py"):
        put(tmp_path / path, "")
    put(main / "copied/.git", "gitdir: ../nowhere\n")
    assert walked(tmp_path / "tree") == {"keep.py"}
    assert walked(main) == {"keep.py", "lib/keep.py", "lib/secret.py"}


def test_each_clone_has_its_own_rules_and_plain_ones_share_one_answer(tmp_path, home, settled, monkeypatch):
    clones = [repository(tmp_path / f"all/host/owner/{number}") for number in range(5)]
    put(home / ".gitconfig", NAMING + '[includeIf "gitdir:3/"]\npath = work\n')
    put(home / "work", "[user]\nname = t\n")
    put(home / "never", "secret.py")
    put(clones[0] / ".git/config", "[core]\nexcludesFile =\n")
    put(clones[1] / ".git/info/exclude", "!secret.py\nkeep.py")
    asked = []
    monkeypatch.setattr(git_excludes, "query", lambda *words: asked.append(words) or query(*words))
    expected = {f"host/owner/{clone.name}/{path}" for clone in clones for path in listed_by_git(clone)}
    assert walked(tmp_path / "all") == walked(tmp_path / "all") == expected
    assert (len(expected), len(asked)) == (6, 2)
    put(home / "work", "[core]\nexcludesFile =\n")
    assert walked(tmp_path / "all") == expected | {"host/owner/3/secret.py"}


def test_a_setting_in_the_environment_counts(tmp_path, home, monkeypatch):
    root = repository(tmp_path / "app")
    put(home / "never", "secret.py")
    for name, value in {"COUNT": "1", "KEY_0": "core.excludesFile", "VALUE_0": "~/never"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert walked(root) == listed_by_git(root) == {"keep.py"}


def test_without_git_the_plain_settings_still_count(tmp_path, home, monkeypatch):
    root = repository(tmp_path / "app")
    put(home / ".gitconfig", NAMING)
    put(home / "never", "secret.py")
    monkeypatch.setenv("PATH", str(home))
    assert walked(root) == {"keep.py"}


def test_the_other_ignore_files_have_braces_and_outrank_git(tmp_path):
    root = repository(tmp_path / "app")
    write_project(
        root, "=== .gitignore\n*.py\n!*/\n=== .ignore\n!{keep,more}.py\n=== .graphmindignore\nm*\n=== more.py"
    )
    assert walked(root) == {"keep.py"}


def test_many_stars_and_a_pipe_do_not_hold_up_the_walk(tmp_path):
    path = "a/" * 30 + "a" * 200
    write_project(tmp_path, f"=== .gitignore\n{'*a' * 40}*[b]\n{'**/a/' * 15}b/*\n=== {path}")
    os.mkfifo(tmp_path / ".ignore")
    assert walked(tmp_path) == {path}
