"""Go: modules, imports, packages and builds."""

import pytest

from graphmind.languages.go.resolve.builds import DEFAULT_BUILD, build_for, constraint_of, satisfies
from tests.projects import check, query


def test_every_form_of_import():
    check("""
    === go.mod
    // The quarry.
    module "example.test/quarry" // quoted
    === stone/v2/cut.go
    package granite                    <~ @granite
    func Cut() {}                      <~ @Cut
    === stone/v2/gen.go
    //go:build ignore
    package main
    func Cut() {}
    === sand/sand.go
    package sand
    func Sift() {}                     <~ @Sift
    func weigh() {}                    <~ @weigh
    === errors/errors.go
    package errors
    func New(string) error { return nil }
    === main.go
    package main
    import (
        "errors"
        "example.test/quarry/stone/v2" <~ &example.test/quarry/stone/v2 -> granite
        rock "example.test/quarry/stone/v2"
        . "example.test/quarry/sand"
        _ "example.test/quarry/errors"
        "gopkg.in/marble.v3"
        "example.org/go-slate/v4"
        "example.org/client/v1beta"
    )
    func main() {
        granite.Cut()                  <~ Cut -> Cut
        rock.Cut()                     <~ Cut -> Cut
        Sift()                         <~ Sift -> Sift
        weigh()                        <~ weigh -> unknown
        errors.New("dust").Error()     <~ New -> external; Error -> external
        marble.Cut()                   <~ Cut -> external
        slate.Open().Sift()            <~ Sift -> external
        client.Cut()                   <~ Cut -> external
    }
    func shadowed(granite interface{ Cut() }) {  <~ @local
        granite.Cut()                  <~ Cut -> local
    }
    """)


def test_workspaces_replacements_vendoring_and_nested_modules():
    check("""
    === go.work
    use (
        ./app
        ./kiln // fired
    )
    replace example.test/clay v1.0.0 => ./forks/clay
    === app/go.mod
    module example.test/app
    replace (
        example.test/glaze => ../local/glaze
        example.test/wheel => example.test/other v1.2.0
    )
    === app/main.go
    package main
    import (
        "example.test/app/tools/brush"
        "example.test/clay"
        "example.test/glaze/blue"
        "example.test/kiln"
        "example.test/wheel"
    )
    func main() {
        kiln.Use()                     <~ Use -> kiln
        clay.Use()                     <~ Use -> clay
        blue.Use()                     <~ Use -> blue
        wheel.Use()                    <~ Use -> wheel
        brush.Use()                    <~ Use -> brush
    }
    === app/vendor/example.test/wheel/wheel.go
    package wheel
    func Use() {}                      <~ @wheel
    === app/nested/go.mod
    module example.test/app/tools
    === app/nested/brush/brush.go
    package brush
    func Use() {}                      <~ @brush
    === kiln/go.mod
    module example.test/kiln
    === kiln/kiln.go
    package kiln
    func Use() {}                      <~ @kiln
    === old/kiln/go.mod
    module example.test/kiln
    === old/kiln/kiln.go
    package kiln
    func Use() {}
    === forks/clay/go.mod
    module example.test/ours
    === forks/clay/clay.go
    package clay
    func Use() {}                      <~ @clay
    === local/glaze/blue/blue.go
    package blue
    func Use() {}                      <~ @blue
    """)


def test_missing_and_broken_manifests():
    check("""
    === loom.go
    package loom
    import "example.test/weaver/loom/thread"
    import spare "example.test/tailor/kit/thread"
    func Weave() {
        thread.Pull()                  <~ Pull -> Pull
        spare.Pull()                   <~ Pull -> external
    }
    === thread/thread.go
    package thread
    func Pull() {}                     <~ @Pull
    === torn/go.mod
    module
    replace ( =>
    use
    ) ) "
    === torn/a.go
    package torn
    func a() { b() }                   <~ b -> b
    === torn/b.go
    package torn
    func b() {}                        <~ @b
    """)


def test_an_external_test_package_has_names_of_its_own():
    check("""
    === go.mod
    module example.test/mill
    === mill.go
    package mill
    type Stone struct{}
    func grind() {}                    <~ @grind
    === export_test.go
    package mill
    var Grind = grind
    func (Stone) Dress() { grind() }   <~ @Dress; grind -> grind
    === mill_test.go
    package mill_test
    import "example.test/mill"
    func check() {
        grind()                        <~ grind -> helper
        mill.Grind()                   <~ Grind -> grind
        mill.Stone{}.Dress()           <~ Dress -> Dress
    }
    === helper_test.go
    package mill_test
    func grind() {}                    <~ @helper
    """)


TWINS = """
=== lamp.go
package lamp
func Find() *Bulb { return nil }
func Light() {
    wire()                         <~ wire -> linux
    Find().glow()                  <~ glow -> glow_unix
    trace()                        <~ trace -> quiet
}
=== wire_linux.go
package lamp
func wire() {}                     <~ @linux
=== wire_windows.go
package lamp
func wire() {}                     <~ @windows
type Bulb struct{ plug Plug }
func (*Bulb) glow() {}             <~ @glow_windows
=== panel_windows_test.go
package lamp
type Plug struct{}
func (Plug) pull() {}              <~ @pull
func panel() {
    wire()                         <~ wire -> windows
    Find().glow()                  <~ glow -> glow_windows
    Find().plug.pull()             <~ pull -> pull
}
=== bulb.go
// +build linux,!arm darwin

package lamp
type Bulb struct{}
func (*Bulb) glow() {}             <~ @glow_unix
=== loud.go
//go:build verbose && go1.20
package lamp
func trace() {}
=== quiet.go
//go:build !verbose || !go1.20
package lamp
func trace() {}                    <~ @quiet
"""


def test_a_call_resolves_to_the_twin_in_its_own_build():
    check(TWINS)


def test_the_twins_of_other_builds_are_possible():
    sql = "SELECT name, target_file FROM calls WHERE file = 'lamp.go' AND resolution = 'possible' ORDER BY ALL"
    assert query(TWINS, sql) == [("glow", "wire_windows.go"), ("trace", "loud.go"), ("wire", "wire_windows.go")]


@pytest.mark.parametrize(
    ("path", "written", "by_default"),
    [
        ("windows.go", "", True),
        ("a_linux_amd64.go", "", True),
        ("a_linux_arm64_test.go", "", False),
        ("a_windows_notes.go", "", True),
        ("a.go", "unix && !(darwin || cgo)", False),
        ("a.go", "js && wasm || linux", True),
        ("a.go", "!go1.18", False),
        ("a_plan9.go", "slow", False),
    ],
)
def test_each_file_has_a_build_that_includes_it(path, written, by_default):
    constraint = constraint_of(path, written)
    assert satisfies(DEFAULT_BUILD, constraint) == by_default
    assert satisfies(build_for(constraint), constraint)


def test_definitions_have_the_names_that_users_type():
    rows = query(
        """
        === go.mod
        module example.test/inn
        === inn/v2/key.go
        package rooms
        // Turn opens the door.
        //go:noinline
        func (k *Key) Turn(
            times int,
        ) error { return nil }
        === inn/v2/types.go
        package rooms
        // Key fits one door.
        type Key struct {
            // Teeth are cut.
            Teeth, spare int
            error
        }
        type (
            // Floor counts from one.
            Floor int
        )
        const Top Floor = 9
        var _ = Top
        """,
        "SELECT qualified_name, kind, signature, doc FROM symbols WHERE kind <> 'module' ORDER BY file, line, col",
    )
    assert rows == [
        ("inn.rooms.Key.Turn", "method", "func (k *Key) Turn(times int) error", "Turn opens the door."),
        ("inn.rooms.Key", "struct", "type Key struct", "Key fits one door."),
        ("inn.rooms.Key.Teeth", "field", "Teeth, spare int", "Teeth are cut."),
        ("inn.rooms.Key.spare", "field", "Teeth, spare int", "Teeth are cut."),
        ("inn.rooms.Floor", "type", "type Floor int", "Floor counts from one."),
        ("inn.rooms.Top", "constant", "const Top Floor = 9", ""),
    ]
