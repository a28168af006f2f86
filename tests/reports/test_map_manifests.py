import textwrap

import pytest

from graphmind import Workspace

# A file, its text, the dependencies (a `+` marks those for developers, a `?` optional ones) and the commands.
CASES = [
    (
        "pyproject.toml",
        """
        [tool.poetry.dependencies]
        python = "^3.11"
        httpx = {version = "1", optional = true}
        [tool.poetry.group.test.dependencies]
        pytest = "*"
        """,
        "?httpx +pytest",
        ["pytest", "poetry install"],
    ),
    ("setup.cfg", "[options]\ninstall_requires =\n  attrs>=1\n  six\n[tool:pytest]\n", "attrs six", ["pytest"]),
    (
        "setup.py",
        'NEEDS = ["click"]\nraise SystemExit\nsetup(install_requires=NEEDS, extras_require={"s3": ["boto3"]}, x=f())',
        "click ?boto3",
        ["pip install -e ."],
    ),
    (
        "requirements.txt",
        "# why\n-r base.txt\nnumpy==2.0 \\\n  --hash=sha256:00\nuv[all]; os_name=='nt'\ngit+https://a:b@c.example/d\n",
        "numpy uv",
        ["pip install -r requirements.txt"],
    ),
    (
        "package.json",
        '{"packageManager": "pnpm@9", "dependencies": {"@a/b": "1"}, "devDependencies": {"vite": "5"},'
        ' "scripts": {"prebuild": "x", "build": "x", "test": "echo Error: no test specified"}}',
        "@a/b +vite",
        ["pnpm run build", "pnpm install"],
    ),
    (
        "Cargo.toml",
        '[workspace]\nmembers = ["a"]\n[dependencies]\nlog = "1"\n[target.unix.dev-dependencies]\nnix = "1"',
        "log +nix",
        ["cargo test --workspace", "cargo build --workspace"],
    ),
    (
        "go.mod",
        "module m\nrequire b.example/x v1.0.0\nrequire (\n\tb.example/y v2.0.0\n\tb.example/z v1 // indirect\n)",
        "b.example/x b.example/y",
        ["go test ./...", "go build ./..."],
    ),
    (
        "pom.xml",
        '<?xml version="1.0" encoding="UTF-8"?><project xmlns="urn:pom"><dependencies>'
        "<dependency><groupId>g</groupId><artifactId>a</artifactId></dependency>"
        "<dependency><groupId>j</groupId><artifactId>junit</artifactId><scope>test</scope></dependency>"
        "</dependencies></project>",
        "g:a +j:junit",
        ["mvn test", "mvn package"],
    ),
    (
        "build.gradle.kts",
        'dependencies {\n  api("g:a:1")\n  // api("g:old:1")\n  testImplementation \'j:junit:4\'\n  api(libs.okio)\n}',
        "g:a libs.okio +j:junit",
        ["gradle test", "gradle build"],
    ),
    (
        "My App.csproj",
        '<Project Sdk="S"><ItemGroup><PackageReference Include="Microsoft.NET.Test.Sdk"/></ItemGroup></Project>',
        "Microsoft.NET.Test.Sdk",
        ["dotnet test 'My App.csproj'", "dotnet build 'My App.csproj'"],
    ),
    (
        "Gemfile",
        "gem 'rack', '~> 3'\ngroup :development, :test do\n  gem \"rspec\"\nend\ngem 'puma'\n",
        "rack puma +rspec",
        ["bundle exec rspec", "bundle install"],
    ),
    (
        "composer.json",
        '{"require": {"php": "8", "psr/log": "3"}, "scripts": {"test": "x", "post-install-cmd": "y"}}',
        "psr/log",
        ["composer run test", "composer install"],
    ),
    (
        "CMakeLists.txt",
        "project(z VERSION 1.2)\nfind_package(ZLIB REQUIRED)\n# enable_testing()\nfind_package(Qt6)",
        "ZLIB ?Qt6",
        ["cmake -B build && cmake --build build"],
    ),
    (
        "Makefile",
        "CC := cc\n.PHONY: docs\napp: a.o\n\tcc\na.o: a.c\ncheck: app\ndocs:\n",
        "",
        ["make check", "make", "make docs"],
    ),
    (
        "pubspec.yaml",
        "name: a\ndependencies:\n  flutter:\n    sdk: flutter\ndev_dependencies:\n  test: ^1\n",
        "flutter +test",
        ["flutter test", "flutter pub get"],
    ),
    (
        "mix.exs",
        '[{:plug, "~> 1"}, {:credo, "~> 1", only: :dev}, {:ok, 1}]',
        "plug +credo",
        ["mix test", "mix compile"],
    ),
    ("build.sbt", 'libraryDependencies += "o" %% "munit" % "1" % Test', "+o:munit", ["sbt test", "sbt compile"]),
    ("Package.swift", '.package(url: "https://h.example/a/nio.git", from: "2")', "nio", ["swift build"]),
    ("deno.jsonc", '{"imports": {"@std/fs": "x"}, /* c */ "tasks": {"dev": "x"},}', "@std/fs", ["deno task dev"]),
    ("meson.build", "project('a', 'c')\ndependency('glib')", "glib", ["meson setup build && meson compile -C build"]),
    ("justfile", "x := 1\ntest *args:\n  echo a: b\n", "", ["just test"]),
]
SPELLINGS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16": lambda text: text.encode("utf-16"),
}


def mapped(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    with Workspace(root) as workspace:
        return workspace.call("report.map", all=True)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """Each case in each spelling, in a folder of its own with some code."""
    files = {}
    for number, (name, text, _, _) in enumerate(CASES):
        for spelling, spell in SPELLINGS.items():
            files[f"{spelling}{number}/{name}"] = spell(textwrap.dedent(text))
            files[f"{spelling}{number}/code.py"] = b"x = 1\n"
    return mapped(tmp_path_factory.mktemp("manifests"), files)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("number", range(len(CASES)), ids=[case[0] for case in CASES])
def test_dependencies_and_commands(everything, number, spelling):
    name, _, dependencies, commands = CASES[number]
    path = f"{spelling}{number}/{name}"
    manifest = next((manifest for manifest in everything["manifests"] if manifest["file_path"] == path), {})
    marks = {"dependencies": "", "optional_dependencies": "?", "dev_dependencies": "+"}
    assert [mark + entry for key, mark in marks.items() for entry in manifest.get(key, ())] == dependencies.split()
    offered = {command["command"] for command in everything["commands"] if command["file_path"] == path}
    assert offered == {f"cd {spelling}{number} && {command}" for command in commands}


def test_a_malformed_manifest_is_named_and_fails_nothing(tmp_path):
    broken = {
        "pyproject.toml": (b"[project]\nname = hunter2", "malformed at line 2"),
        "setup.cfg": (b"password = hunter2", "malformed at line 1"),
        "setup.py": (b"setup(", "malformed at line 1"),
        "package.json": (b"[" * 100_000, "malformed"),
        "composer.json": (b'{\n"a": 1,\n}', "malformed at line 3"),
        "pom.xml": (b"<project>", "malformed at line 1"),
        "deno.json": (b"{", "malformed at line 1"),
        "go.mod": (b"\0\1\2", "not read: it is not text"),
        "Gemfile": (b"#" * 1_000_001, "not read: it is over 1,000,000 bytes"),
    }
    odd = {"Cargo.toml": b'package = 3\ndependencies = {log = "1"}', "a/setup.py": rb'setup(name="a\ud800")'}
    result = mapped(tmp_path, {path: data for path, (data, _) in broken.items()} | odd)
    manifests = {manifest["file_path"]: manifest for manifest in result["manifests"]}
    assert {path: manifests[path]["problem"] for path in broken} == {
        path: pair_value for path, (_, pair_value) in broken.items()
    }
    assert manifests["Cargo.toml"]["dependencies"] == {"log": "1"}
    assert manifests["a/setup.py"]["name"] == "a?"
    assert "hunter2" not in str(result)


def test_the_main_language_speaks_for_the_project_and_fixtures_do_not(tmp_path):
    result = mapped(
        tmp_path,
        {
            "package.json": b'{"name": "tooling", "scripts": {"test": "x"}}',
            "go.mod": b"module real",
            "main.go": b"package main\nfunc main() {}\n",
            "tests/fixtures/app/package.json": b'{"name": "fixture"}',
            "docs/Makefile": b"all:\n",
        },
    )
    assert result["name"] == "real"
    assert [manifest["file_path"] for manifest in result["manifests"]] == ["go.mod", "package.json"]
    assert [command["command"] for command in result["commands"]] == ["go test ./...", "go build ./...", "npm run test"]
    assert result["entry_points"] == [{"target": "main.go:2"}]
