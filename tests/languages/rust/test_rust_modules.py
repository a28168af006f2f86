from tests.projects import check, query


def test_the_module_tree_follows_declarations_and_path_attributes():
    check("""
    === Cargo.toml
    [package]
    name = "kiln"
    edition = "2021"
    === src/lib.rs
    pub mod oven;                                  <~ &oven -> oven
    #[path = "odd/place.rs"]
    mod moved;
    mod shelf { pub mod top; }
    pub fn heat() {}                               <~ @root
    fn run() {
        oven::door::heat();                        <~ heat -> door
        moved::beside::heat();                     <~ heat -> beside
        shelf::top::heat();                        <~ heat -> top
        oven::shelf::heat();                       <~ heat -> unknown
    }
    === src/oven.rs
    pub mod door;                                  <~ @oven
    pub mod shelf;
    pub fn heat() {}                               <~ @warm
    === src/shelf.rs
    pub fn heat() {}
    === src/oven/door.rs
    pub fn heat() {                                <~ @door
        super::heat();                             <~ heat -> warm
        super::super::heat();                      <~ heat -> root
    }
    === src/odd/place.rs
    pub mod beside;
    === src/odd/beside.rs
    pub fn heat() { crate::heat() }                <~ @beside; heat -> root
    === src/shelf/top.rs
    pub fn heat() {}                               <~ @top
    === src/bin/fire.rs
    fn heat() {}                                   <~ @bin
    fn main() {
        crate::heat();                             <~ heat -> bin
        kiln::heat();                              <~ heat -> root
    }
    === tests/glaze.rs
    mod common;
    fn test() { common::heat() }                   <~ heat -> common
    === tests/common/mod.rs
    pub fn heat() { ::kiln::oven::heat() }         <~ @common; heat -> warm
    """)


def test_dependencies_are_found_by_path_and_never_by_name():
    check("""
    === Cargo.toml
    [workspace]
    members = ["parts/*"]
    [workspace.dependencies]
    pot-wheel = { path = "parts/wheel" }
    [patch.crates-io]
    slip = { path = "parts/slip" }
    === parts/wheel/Cargo.toml
    [package]
    name = "pot-wheel"
    [lib]
    name = "wheel"
    path = "code/start.rs"
    === parts/wheel/code/start.rs
    mod axle;
    pub use axle::spin;
    === parts/wheel/code/axle.rs
    use axle::spin as again;
    pub fn spin() { ::axle::stop() }               <~ @spin; stop -> stop
    pub fn stop() { again() }                      <~ @stop; again -> spin
    === parts/clay/Cargo.toml
    [package]
    name = "clay"
    === parts/clay/src/lib.rs
    pub fn knead() {}                              <~ @knead
    === parts/slip/Cargo.toml
    [package]
    name = "slip"
    === parts/slip/src/lib.rs
    pub fn pour() {}                               <~ @pour
    === parts/shop/Cargo.toml
    [package]
    name = "shop"
    edition = "2021"
    [dependencies]
    pot-wheel.workspace = true
    clay = "1"
    slip = "1"
    [target.'cfg(unix)'.dev-dependencies]
    mud = { package = "clay", path = "../clay" }
    === parts/shop/src/main.rs
    extern crate mud as earth;
    mod inner { fn f() { earth::knead() } }        <~ knead -> knead
    fn main() {
        wheel::spin();                             <~ spin -> spin
        mud::knead();                              <~ knead -> knead
        clay::knead();                             <~ knead -> external
        slip::pour();                              <~ pour -> pour
    }
    === broken/Cargo.toml
    [package
    === broken/src/lib.rs
    mod a { pub fn f() {} }                        <~ @f
    fn g() { crate::a::f() }                       <~ f -> f
    """)


def test_globs_respect_privacy_shadowing_and_cycles():
    check("""
    === src/lib.rs
    pub use self::{first::*, second::*};
    mod first {
        use super::*;
        fn mix() {}                                <~ @hidden
        pub fn stir() { sieve() }                  <~ @stir; sieve -> sieve
        pub enum Tool { Rib(u8), Wire }            <~ @Rib
        mod tests {
            use super::*;
            fn a() { mix(); sieve() }              <~ mix -> hidden; sieve -> sieve
        }
    }
    mod second {
        use super::*;
        pub fn mix() { stir() }                    <~ @mix; stir -> stir
        pub fn sieve() {}                          <~ @sieve
        pub fn drop() {}
    }
    mod user {
        use crate::*;
        use std::mem::drop;
        use Tool::*;
        fn stir() {}                               <~ @own
        fn a() {
            mix(); stir();                         <~ mix -> mix; stir -> own
            drop(1); Rib(1);                       <~ drop -> external; Rib -> Rib
            { use crate::first::stir; stir() }     <~ stir -> stir
        }
    }
    mod apart { fn a() { mix() } }                 <~ mix -> unknown
    """)


def test_types_values_and_locals_do_not_hide_each_other():
    check("""
    === src/lib.rs
    mod glaze { pub fn glaze() {} pub fn thin() {} }   <~ @glaze
    use glaze::glaze;
    struct Pot { size: u8 }
    struct Lid(Pot);                               <~ @Lid
    impl Pot { fn size(&self) {} }                 <~ @size
    impl Lid { fn r#type(pot: Pot) -> Self { Self(pot) } }   <~ @type; Self -> Lid
    fn fire() {}                                   <~ @fire
    fn run(pot: Pot, thin: fn()) {
        glaze(); glaze::thin();                    <~ glaze -> glaze; thin -> glaze
        thin();                                    <~ thin -> unknown
        Lid(pot).0.size();                         <~ Lid -> Lid; size -> size
        Lid::r#type(pot);                          <~ type -> type
        later();                                   <~ later -> later
        [1].map(fire);                             <~ &fire -> fire
        let fire = || ();                          <~ @closure
        fire();                                    <~ fire -> closure
        fn later() { fire() }                      <~ @later; fire -> fire
    }
    """)


def test_of_cfg_twins_the_default_build_is_resolved_and_the_rest_are_possible():
    project = """
    === Cargo.toml
    [package]
    name = "kiln"
    edition = "2021"
    [features]
    default = ["hot"]
    hot = ["gas"]
    === src/lib.rs
    #[cfg_attr(windows, path = "pane.rs")]
    mod host;
    #[cfg(not(feature = "gas"))]
    fn burn() {}                                   <~ @wood
    #[cfg(feature = "gas")]
    fn burn() {}                                   <~ @gas
    cfg_if::cfg_if! {
        if #[cfg(windows)] { fn vent() {} }        <~ @window
        else { fn vent() {} }                      <~ @flue
    }
    fn run() {
        burn(); vent(); host::open();              <~ burn -> gas; vent -> flue; open -> open
        #[cfg(windows)]
        vent();                                    <~ vent -> window
        #[cfg(target_os = "haiku")]
        burn();                                    <~ burn ~> wood gas
    }
    === src/host.rs
    pub fn open() {}                               <~ @open
    === src/pane.rs
    pub fn open() { crate::vent() }                <~ vent -> window
    """
    check(project)
    rows = "SELECT target_line, resolution FROM calls WHERE name = 'burn' AND line = 12 ORDER BY 1"
    assert query(project, rows) == [(4, "possible"), (6, "resolved")]


def test_definitions_and_imports_are_named_as_users_write_them():
    project = """
    === parts/kiln/src/lib.rs
    pub mod oven;
    use crate::oven::{Oven as Hot};
    === parts/kiln/src/oven/mod.rs
    /// Fires pots.
    #[derive(Debug)]
    pub struct Oven { heat: u8 }
    impl Oven {
        /// Lights it.
        pub fn light(&self) -> bool { true }
    }
    """
    shown = """
    SELECT s.qualified_name, s.kind, s.signature, s.doc, p.name FROM symbols s JOIN symbols p ON p.id = s.parent_id
    ORDER BY s.line, s.col
    """
    assert query(project, shown) == [
        ("parts.kiln.oven.Oven", "struct", "pub struct Oven", "Fires pots.", "oven"),
        ("parts.kiln.oven.Oven.heat", "field", "heat: u8", "", "Oven"),
        ("parts.kiln.oven.Oven.light", "method", "pub fn light(&self) -> bool", "Lights it.", "Oven"),
    ]
    assert query(project, "SELECT module, name, alias, target_file FROM imports ORDER BY line") == [
        ("oven", None, None, "parts/kiln/src/oven/mod.rs"),
        ("crate::oven", "Oven", "Hot", "parts/kiln/src/oven/mod.rs"),
    ]


def test_cycles_and_broken_code_end():
    deep = "m!(" * 200 + "f()" + ")" * 200
    check(f"""
    === src/lib.rs
    #[path = "lib.rs"] mod again;
    use self::a as b;
    use self::b as a;
    type Loop = Vec<Loop>;
    type Ping = Pong; type Pong = Ping;
    trait Up: Down {{}} trait Down: Up {{ fn dig(&self); }}     <~ @dig
    struct Knot<T>(T);
    impl<T> std::ops::Deref for Knot<T> {{ type Target = Knot<Knot<T>>; }}
    impl<T: Down> Up for T {{}}
    impl<T: Up> Down for T {{}}
    fn f() {{}}                                    <~ @f
    fn g<T: Up, U: Iterator<Item = U::Item>>(t: T, k: Knot<u8>, p: Ping, l: Loop, u: U) {{
        t.dig(); k.undo(); p.undo(); l[0][0].undo(); u.next().unwrap().undo(); a();   <~ dig -> dig
        {deep};
        f();                                       <~ f -> f
    }}
    fn broken( {{ impl < for
    """)
