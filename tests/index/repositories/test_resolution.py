"""Imports between clones, whose folders are not named after their packages."""

from graphmind import Workspace
from tests.projects import check, write_project


def test_python():
    check("""
        === one/pyproject.toml
        [project]
        name = "flat"
        === one/flat/__init__.py
        def level(): ...  <~ @level
        === two/pyproject.toml
        [project]
        name = "Deep-Lib"
        === two/src/deep_lib/__init__.py
        def dig(): ...  <~ @dig
        === three/setup.cfg
        [metadata]
        name = acme-wheels
        === three/src/acme/wheels/__init__.py
        def spin(): ...  <~ @spin
        === four/pyproject.toml
        [project]
        name = "acme.doors"
        === four/acme/doors/__init__.py
        def shut(): ...  <~ @shut
        === five/setup.py
        setup(name="single", py_modules=["single"])
        === five/single.py
        def alone(): ...  <~ @alone
        === flat/pyproject.toml
        [project]
        name = "app"
        === flat/app/__init__.py
        import flat, single
        from deep_lib import dig
        from acme.wheels import spin
        from acme import doors
        flat.level()  <~ level -> level
        dig()  <~ dig -> dig
        spin()  <~ spin -> spin
        doors.shut()  <~ shut -> shut
        single.alone()  <~ alone -> alone
    """)


def test_typescript():
    check("""
        === one/package.json
        {"name": "@acme/wheels", "main": "dist/index.js", "types": "dist/index.d.ts"}
        === one/src/index.ts
        export function spin() {}  <~ @spin
        === two/package.json
        {"name": "doors", "exports": {".": "./lib/main.js", "./lock": {"import": "./dist/lock.mjs"}}}
        === two/lib/main.js
        exports.shut = function shut() {}  <~ @shut
        === two/src/lock.ts
        export function lock() {}  <~ @lock
        === app/package.json
        {"name": "app", "dependencies": {"@acme/wheels": "^1.0.0", "doors": "2"}}
        === app/main.ts
        import {spin} from "@acme/wheels"
        import {shut} from "doors"
        import {lock} from "doors/lock"
        spin()  <~ spin -> spin
        shut()  <~ shut -> shut
        lock()  <~ lock -> lock
    """)


def test_go():
    check("""
        === one/go.mod
        module example.com/acme/wheels/v2
        === one/hub/hub.go
        package hub
        func Spin() {}  <~ @spin
        === one/wheels.go
        package wheels
        func Roll() {}  <~ @roll
        === app/go.mod
        module example.com/app
        require example.com/acme/wheels/v2 v2.1.0
        === app/main.go
        package main
        import ("example.com/acme/wheels/v2"; "example.com/acme/wheels/v2/hub")
        func main() {
            hub.Spin()  <~ Spin -> spin
            wheels.Roll()  <~ Roll -> roll
        }
    """)


def test_rust():
    check("""
        === one/Cargo.toml
        [package]
        name = "acme-wheels"
        version = "1.2.0"
        === one/src/lib.rs
        pub fn spin() {}  <~ @spin
        === two/Cargo.toml
        [workspace]
        members = ["crates/*"]
        === two/crates/a/Cargo.toml
        [package]
        name = "doors"
        === two/crates/a/src/lib.rs
        pub fn shut() {}  <~ @shut
        === three/Cargo.toml
        [package]
        name = "unused"
        === three/src/lib.rs
        pub fn idle() {}  <~ @idle
        === app/Cargo.toml
        [package]
        name = "app"
        [dependencies]
        acme-wheels = "1"
        gates = { package = "doors", git = "https://example.com/doors" }
        === app/src/main.rs
        fn main() {
            acme_wheels::spin();  <~ spin -> spin
            gates::shut();  <~ shut -> shut
            unused::idle();  <~ idle !> idle
        }
    """)


# For each language: its manifest, the library's file, and a file that uses the library. `NAME` is the clone's folder.
LANGUAGES = {
    "python": (
        'pyproject.toml\n[project]\nname = "PACKAGE"',
        "wheels/__init__.py\ndef spin(): ...  <~ @NAME",
        "tests/use.py\nfrom wheels import spin\nspin()  <~ spin CLAIM",
    ),
    "typescript": (
        'package.json\n{"name": "PACKAGE", "main": "dist/index.js", "dependencies": {"wheels": "1"}}',
        "src/index.ts\nexport function spin() {}  <~ @NAME",
        'test/use.ts\nimport {spin} from "wheels"\nspin()  <~ spin CLAIM',
    ),
    "go": (
        "go.mod\nmodule example.com/PACKAGE\nrequire example.com/wheels v1.0.0",
        "w.go\npackage wheels\nfunc Spin() {}  <~ @NAME",
        'cmd/use.go\npackage main\nimport "example.com/wheels"\nfunc main() { wheels.Spin() }  <~ Spin CLAIM',
    ),
    "rust": (
        'Cargo.toml\n[package]\nname = "PACKAGE"\n[dev-dependencies]\nNEEDED = "1"',
        "src/lib.rs\npub fn spin() {}  <~ @NAME",
        "tests/it.rs\nfn main() { wheels::spin(); }  <~ spin CLAIM",
    ),
    "java": (
        "pom.xml\n<project><artifactId>PACKAGE</artifactId></project>",
        "src/main/java/acme/Wheel.java\npackage acme;\npublic class Wheel {\npublic static void spin() {}  <~ @NAME\n}",
        "src/test/java/use/Use.java\npackage use;\nimport acme.Wheel;\n"
        "class Use { void go() { Wheel.spin(); } }  <~ spin CLAIM",
    ),
    "csharp": (
        'PACKAGE.csproj\n<Project><ItemGroup><PackageReference Include="wheels" /></ItemGroup></Project>',
        "src/Wheel.cs\nnamespace Acme;\npublic partial class Wheel {\npublic static void Spin() {}  <~ @NAME\n}",
        "use/Use.cs\nusing Acme;\nclass Use { void Go() { Wheel.Spin(); } }  <~ Spin CLAIM",
    ),
    "php": (
        'composer.json\n{"name": "acme/PACKAGE", "autoload": {"psr-4": {"PACKAGE\\\\": "src/"}}}',
        "src/Wheel.php\n<?php namespace wheels;\nclass Wheel {\nstatic function spin() {}  <~ @NAME\n}",
        "tests/use.php\n<?php use wheels\\Wheel;\nWheel::spin();  <~ spin CLAIM",
    ),
    "ruby": (
        'PACKAGE.gemspec\nGem::Specification.new { |s| s.name = "PACKAGE" }',
        "lib/wheels.rb\nmodule Wheels\nclass Hub\ndef spin; end  <~ @NAME\nend\nend",
        'test/use.rb\nrequire "wheels"\nWheels::Hub.new.spin  <~ spin CLAIM',
    ),
    "c": (
        "CMakeLists.txt\nproject(PACKAGE)",
        "include/wheels/wheel.h\nvoid spin(void);\n=== NAME/src/wheel.c\n#include <wheels/wheel.h>\n"
        "void spin(void) {}  <~ @NAME",
        "test/use.c\n#include <wheels/wheel.h>\nint main(void) { spin(); }  <~ spin CLAIM",
    ),
    "cpp": (
        "CMakeLists.txt\nproject(PACKAGE)",
        "include/wheels/wheel.hpp\nnamespace wheels { struct Wheel { void spin(); }; }\n=== NAME/src/wheel.cpp\n"
        "#include <wheels/wheel.hpp>\nvoid wheels::Wheel::spin() {}  <~ @NAME",
        "test/use.cpp\n#include <wheels/wheel.hpp>\nint main() { wheels::Wheel w; w.spin(); }  <~ spin CLAIM",
    ),
}


def clone(language, name, *, library=True, claim=""):
    manifest, offered, using = LANGUAGES[language]
    files = [manifest, *[offered] * library, *[using] * bool(claim)]
    text = "".join(f"=== NAME/{file}\n" for file in files)
    text = text.replace("NEEDED", "other" if library else "wheels")
    return text.replace("NAME", name).replace("PACKAGE", "wheels" if library else name).replace("CLAIM", claim)


def siblings(language):
    return clone(language, f"one-{language}") + clone(language, language, library=False, claim=f"-> one-{language}")


def copies(language):
    names = f"one-{language}", f"two-{language}"
    own = "".join(clone(language, name, claim=f"-> {name}") for name in names)
    return own + clone(language, language, library=False, claim=f"!> {' '.join(names)}")


def test_a_sibling_is_found():
    check("".join(map(siblings, LANGUAGES)))


def test_copies_resolve_within_themselves_and_offer_others_no_proof():
    check("".join(map(copies, LANGUAGES)))


def test_a_copy_with_several_packages_keeps_to_itself():
    copy = """
        === NAME/go.mod
        module example.com/top
        === NAME/main.go
        package main
        import "example.com/part"
        func main() { part.Spin() }  <~ Spin -> go-NAME
        === NAME/part/go.mod
        module example.com/part
        === NAME/part/part.go
        package part
        func Spin() {}  <~ @go-NAME
        === NAME/composer.json
        {}
        === NAME/helpers.php
        <?php function spin() {}  <~ @php-NAME
        === NAME/use.php
        <?php spin();  <~ spin -> php-NAME
        === NAME/package.json
        {"name": "top"}
        === NAME/part/package.json
        {"name": "@acme/part"}
        === NAME/part/index.js
        export function spin() {}  <~ @js-NAME
        === NAME/use.js
        import {spin} from "@acme/part"
        spin()  <~ spin -> js-NAME
    """
    check(copy.replace("NAME", "one").rstrip() + copy.replace("NAME", "two"))


def test_a_clone_that_arrives_changes_the_others_as_a_rebuild_would(tmp_path):
    def calls():
        return workspace.sql("FROM calls ORDER BY ALL", all=True)["rows"]

    with Workspace(tmp_path) as workspace:
        write_project(tmp_path, "".join(map(siblings, LANGUAGES)))
        before = calls()
        write_project(tmp_path, "".join(clone(language, f"two-{language}") for language in LANGUAGES))
        updated = calls()
        workspace.call("index", rebuild=True)
        assert before != updated == calls()
