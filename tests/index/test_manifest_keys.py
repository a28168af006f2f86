"""A manifest is an input of resolution by the keys that were read in it, and by no others."""

import pytest

from graphmind.index.manager import IndexManager
from tests.index.test_updates import contents, rebuilt
from tests.projects import write_project

TYPESCRIPT = """
=== package.json
{"name": "top", "version": "1.0.0", "workspaces": ["kit"], "dependencies": {"zod": "^3"}}
=== pnpm-workspace.yaml
packages:
  - none
onlyBuiltDependencies:
  - esbuild
=== tsconfig.json
{"extends": "./base.json", "compilerOptions": {"strict": true}}
=== base.json
{"compilerOptions": {"target": "es2020", "paths": {"alias": ["./one.ts"]}}}
=== kit/package.json
{"name": "kit", "version": "1.0.0", "main": "a.ts"}
=== kit/a.ts
export function fit() {}
=== kit/b.ts
export function fit() {}
=== spare/package.json
{"name": "spare"}
=== spare/index.ts
export function fit() {}
=== one.ts
export function go() {}
=== two.ts
export function go() {}
=== by_alias.ts
import { go } from "alias"; go()
=== by_package.ts
import { fit } from "kit"; fit()
=== by_name.ts
import { fit } from "spare"; fit()
"""
PYTHON = """
=== pyproject.toml
[project]
version = "1.0.0"
[tool.pytest.ini_options]
addopts = "-q"
=== setup.cfg
version = 1.0.0
=== deep/tools.py
def go(): ...
=== main.py
from tools import go
go()
"""
RUST = """
=== Cargo.toml
[workspace.package]
version = "1.0.0"
[workspace.dependencies]
kit = { path = "one", version = "1.0.0" }
=== app/Cargo.toml
[package]
name = "app"
version = "1.0.0"
edition = "2021"
[dependencies]
serde = "1.0.0"
kit.workspace = true
[features]
=== app/src/lib.rs
#[cfg(feature = "fast")]
fn pace() {}
#[cfg(not(feature = "fast"))]
fn pace() {}
fn run() { kit::go(); spare::go(); pace() }
=== one/Cargo.toml
package = { name = "kit" }
=== one/src/lib.rs
pub fn go() {}
=== two/Cargo.toml
package = { name = "kit" }
=== two/src/lib.rs
pub fn go() {}
"""
GO = """
=== go.mod
module example.com/app
go 1.21
require example.com/kit v1.0.0
=== go.work
go 1.21
=== main.go
package main
import ("example.com/kit"; "example.com/app/own")
func main() { kit.Go(); own.Go() }
=== own/own.go
package own
func Go() {}
=== one/go.mod
module example.com/kit
=== one/kit.go
package kit
func Go() {}
=== two/go.mod
module example.com/kit
=== two/kit.go
package kit
func Go() {}
"""
PHP = """
=== composer.json
{"version": "1.0.0", "autoload": {"classmap": ["one"]}}
=== one/Kit.php
<?php class Kit { static function go() {} }
=== two/Kit.php
<?php class Kit { static function go() {} }
=== main.php
<?php Kit::go();
"""
CSHARP = """
=== App.csproj
<Project><PropertyGroup><Version>1.0.0</Version></PropertyGroup><ItemGroup></ItemGroup></Project>
=== One.cs
namespace One { class Kit { public static void Go() {} } }
=== Main.cs
class Program { void Run() { Kit.Go(); } }
"""

# For each project, edits as (path, old text, new text): first those to keys that nothing reads, then the others.
EDITS = {
    "typescript": (
        TYPESCRIPT,
        [
            ("package.json", "1.0.0", "1.0.1"),
            ("package.json", '"zod": "^3"', '"zod": "^4", "left-pad": "1"'),
            ("kit/package.json", "1.0.0", "1.0.1"),
            ("tsconfig.json", "true", "false"),
            ("base.json", "es2020", "es2022"),
            ("pnpm-workspace.yaml", "esbuild", "sharp"),
        ],
        [
            ("base.json", "one.ts", "two.ts"),
            ("tsconfig.json", '"strict"', '"paths": null, "strict"'),
            ("kit/package.json", '"main"', '"exports": "./b.ts", "main"'),
            ("package.json", '"zod"', '"spare": "file:spare", "zod"'),
            ("pnpm-workspace.yaml", "none", "spare"),
            ("kit/package.json", "}", ""),
        ],
    ),
    "python": (
        PYTHON,
        [("pyproject.toml", "1.0.0", "1.0.1"), ("pyproject.toml", "-q", "-x"), ("setup.cfg", "1.0.0", "1.0.1")],
        [("pyproject.toml", "addopts", 'pythonpath = "deep"\naddopts')],
    ),
    "rust": (
        RUST,
        [("Cargo.toml", "1.0.0", "1.0.1"), ("app/Cargo.toml", "1.0.0", "1.0.1")],
        [
            ("Cargo.toml", '"one"', '"two"'),
            ("app/Cargo.toml", "serde", 'spare = { path = "../one", package = "kit" }\nserde'),
            ("app/Cargo.toml", "[features]", '[features]\ndefault = ["fast"]'),
            ("app/Cargo.toml", "[package]", "[package"),
        ],
    ),
    "go": (
        GO,
        [("go.mod", "v1.0.0", "v1.0.1"), ("go.work", "1.21", "1.22")],
        [
            ("go.mod", "go 1.21", "replace example.com/kit => ./one"),
            ("go.mod", "example.com/app", "example.com/moved"),
            ("go.work", "\n", "\nuse ./two\n"),
        ],
    ),
    "php": (PHP, [("composer.json", "1.0.0", "1.0.1")], [("composer.json", "one", "two")]),
    "csharp": (
        CSHARP,
        [("App.csproj", "1.0.0", "1.0.1")],
        [("App.csproj", "<ItemGroup>", '<ItemGroup><Using Include="One" />')],
    ),
}


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("language", EDITS)
def test_only_a_key_that_was_read_makes_files_stale(language, tmp_path):
    text, unread, read = EDITS[language]
    write_project(root := tmp_path / "project", text)
    index_manager = IndexManager(root)
    original = contents(index_manager)["edges"]
    for path, old, new in unread:
        replace(root / path, old, new)
        outcome = index_manager.refresh()
        assert outcome.resolved == outcome.parsed, (path, new)
    for path, old, new in read:
        before = (root / path).read_text()
        replace(root / path, old, new)
        updated = contents(index_manager)
        assert updated["edges"] != original, (path, new)
        assert updated == rebuilt(root, tmp_path / "rebuilt"), (path, new)
        (root / path).write_text(before)
        assert contents(index_manager)["edges"] == original, (path, new)
    index_manager.close()


def test_a_manifest_that_goes_and_comes_back_is_followed_again(tmp_path):
    write_project(tmp_path, PHP)
    index_manager, manifest = IndexManager(tmp_path), tmp_path / "composer.json"
    original, text = contents(index_manager)["edges"], manifest.read_text()
    manifest.unlink()
    assert contents(index_manager)["edges"] != original
    manifest.write_text(text.replace("one", "two"))
    assert contents(index_manager)["edges"] != original
    manifest.write_text(text)
    assert contents(index_manager)["edges"] == original
    index_manager.close()


def test_reading_the_same_keys_again_adds_no_rows(project):
    workspace = project(TYPESCRIPT)
    count = "SELECT count(*) AS n FROM raw.manifest_keys"
    before = workspace.sql(count)["rows"]
    replace(workspace.path / "by_package.ts", "fit()", "fit(); fit()")
    assert workspace.sql(count)["rows"] == before != [{"n": 0}]
