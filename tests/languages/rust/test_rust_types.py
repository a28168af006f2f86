from tests.projects import check, query

POT = """
    === src/pot.rs
    #[derive(Clone, Default)]
    pub struct Pot;
    impl Pot {
        pub fn new() -> Self { Pot }
        pub fn ring(&self) -> bool { true }        <~ @ring
        pub fn lid(&self) -> Option<&Lid> { None }
    }
    pub struct Lid;
    impl Lid { pub fn ring(&self) -> bool { true } }   <~ @lid
"""


def test_impls_are_found_in_any_file_and_under_any_name():
    check("""
    === src/lib.rs
    mod more; mod other;
    pub struct Jar<T>(T);
    pub struct Salt; pub struct Sand;
    pub type Cellar = Jar<Salt>;
    fn run(a: Jar<Salt>, b: Jar<Sand>, c: other::Jar) {
        a.pour();                                  <~ pour -> salt
        b.pour();                                  <~ pour -> sand
        c.pour();                                  <~ pour -> other
        Cellar::fill().pour();                     <~ fill -> fill; pour -> salt
        Jar(Sand).pour();                          <~ pour -> sand
    }
    === src/more.rs
    use crate::{Cellar, Jar as Tin, Sand};
    impl Cellar {
        fn pour(&self) {}                          <~ @salt
        fn fill() -> Self { todo!() }              <~ @fill
    }
    impl Tin<Sand> { fn pour(&self) {} }           <~ @sand
    === src/other.rs
    pub struct Jar;
    impl Jar { fn pour(&self) {} }                 <~ @other
    """)


def test_trait_methods_go_to_the_impl_the_default_or_the_declaration():
    check("""
    === src/lib.rs
    pub trait Ware {
        fn name(&self);                            <~ @declared
        fn label(&self) { self.name() }            <~ @label; name -> declared
        fn make() -> Self;                         <~ @make
    }
    trait Fine: Ware { type Mark: Ware; fn mark(&self) -> Self::Mark; }
    struct Cup; struct Jug;
    impl Ware for Cup {
        fn name(&self) {}                          <~ @cup
        fn make() -> Self { Cup }                  <~ @new
    }
    impl Jug { fn name(&self) {} }                 <~ @inherent
    impl Ware for Jug { fn name(&self) {} }        <~ @jug
    impl dyn Ware { fn weigh(&self) {} }           <~ @weigh
    struct Crate<T>(T);
    impl<T> Crate<T> {
        fn open(&self) where T: Ware { self.0.name() }   <~ name -> declared
    }
    fn hidden() -> impl Ware + Send { Cup }
    fn run<F: Fine>(cup: &Cup, jug: Jug, any: Box<dyn Ware + Send>, fine: F) {
        cup.name(); cup.label();                   <~ name -> cup; label -> label
        jug.name();                                <~ name -> inherent
        Ware::name(&jug);                          <~ name -> jug
        <Jug as Ware>::name(&jug);                 <~ name -> jug
        any.name(); any.weigh();                   <~ name -> declared; weigh -> weigh
        fine.mark().name(); F::Mark::make();       <~ name -> declared; make -> make
        hidden().label();                          <~ label -> label
        let made: Cup = Ware::make();              <~ make -> new
    }
    """)


def test_a_call_through_a_trait_may_reach_each_impl():
    project = """
    === src/lib.rs
    mod cup;
    pub trait Ware { fn name(&self); }
    pub struct Cup;
    fn run(any: &dyn Ware) { any.name() }
    === src/cup.rs
    impl crate::Ware for crate::Cup {
        fn name(&self) {}
    }
    """
    rows = "SELECT target_file, target_line, resolution FROM calls ORDER BY 1"
    assert query(project, rows) == [("src/cup.rs", 2, "possible"), ("src/lib.rs", 2, "resolved")]


def test_only_traits_in_scope_and_blanket_impls_whose_bounds_hold_count():
    check("""
    === src/lib.rs
    pub struct Cup; pub struct Jug;
    mod wet { pub trait Dip { fn coat(&self) {} } impl Dip for crate::Cup {} }        <~ @dip
    mod dry { pub trait Dust { fn coat(&self) {} } impl Dust for crate::Cup {} }      <~ @dust
    mod a { use crate::wet::Dip; fn f(cup: crate::Cup) { cup.coat() } }               <~ coat -> dip
    mod b { use crate::dry::Dust as _; fn f(cup: crate::Cup) { cup.coat() } }         <~ coat -> dust
    trait Round {} impl Round for Cup {}
    trait Roll { fn roll(&self); }
    impl<T: Round> Roll for T { fn roll(&self) {} }            <~ @blanket
    trait Tip { fn roll(&self); }
    impl Tip for Jug { fn roll(&self) {} }                     <~ @tip
    trait Shout { fn shout(&self); fn abs(self); }
    impl Shout for str { fn shout(&self) {} }                  <~ @text
    impl Shout for f64 { fn abs(self) { self.abs() } }         <~ abs -> external
    trait Pairs: Iterator { fn pairs(self) {} }                <~ @pairs
    impl<I: Iterator> Pairs for I {}
    fn run(name: String, all: Vec<Cup>) {
        Cup.roll();                                <~ roll -> blanket
        Jug.roll();                                <~ roll -> tip
        name.trim().shout(); name.shout();         <~ shout -> text
        all.iter().rev().pairs();                  <~ pairs -> pairs
    }
    """)


def test_impls_of_a_generic_trait_are_picked_by_argument():
    check("""
    === src/lib.rs
    use std::{fmt, io};
    #[derive(Clone)]
    struct Flaw; struct Crack;
    impl From<Crack> for Flaw { fn from(it: Crack) -> Self { Flaw } }         <~ @crack
    impl From<io::Error> for Flaw { fn from(it: io::Error) -> Self { Flaw } } <~ @io
    impl From<fmt::Error> for Flaw { fn from(it: fmt::Error) -> Self { Flaw } }   <~ @format
    impl From<Crack> for String { fn from(it: Crack) -> Self { todo!() } }    <~ @string
    impl Default for Crack { fn default() -> Self { Crack } }                 <~ @default
    impl fmt::Debug for Flaw { fn fmt(&self, f: &mut fmt::Formatter) {} }     <~ @debug
    impl fmt::Display for Flaw { fn fmt(&self, f: &mut fmt::Formatter) {} }   <~ @display
    struct Shard { crack: Crack }
    fn run(error: io::Error, flaw: Flaw, f: &mut fmt::Formatter) {
        Flaw::from(Crack);                         <~ from -> crack
        Flaw::from(error);                         <~ from -> io
        Flaw::from(mystery());                     <~ from ~> crack io format
        String::from(Crack);                       <~ from -> string
        String::from("plain");                     <~ from -> external
        fmt::Display::fmt(&flaw, f);               <~ fmt -> display
        flaw.clone();                              <~ clone -> external
        Shard { crack: Default::default() };       <~ default -> default
    }
    """)


def test_methods_are_reached_through_pointers_and_deref():
    check(f"""{POT}
    === src/lib.rs
    mod pot;
    use pot::*;
    use std::{{cell::RefCell, ops::{{Add, Deref, Index}}, pin::Pin, rc::Rc, sync::{{Arc, Mutex}}}};
    struct Rack<T>(T);
    impl<T> Deref for Rack<T> {{ type Target = T; }}
    impl<T> Index<usize> for Rack<T> {{ type Output = Lid; fn index(&self, at: usize) -> &Self::Output {{}} }}
    impl Add<Lid> for Pot {{ type Output = Lid; fn add(self, it: Lid) -> Lid {{ it }} }}
    struct Mug;
    impl Clone for Mug {{ fn clone(&self) -> Mug {{ Mug }} }}   <~ @clone
    trait Ware {{ fn name(&self); }}               <~ @name
    impl<T: Ware> Ware for Box<T> {{ fn name(&self) {{ (**self).name() }} }}   <~ name -> name
    fn run(a: Rc<RefCell<Pot>>, b: Arc<Mutex<Vec<Pot>>>, c: Rack<Box<Pot>>,
           d: Pin<&mut Pot>, e: *const Pot, m: Rc<Mug>) {{
        a.borrow_mut().ring();                     <~ ring -> ring
        Arc::clone(&b).lock().unwrap()[0].ring();  <~ ring -> ring
        c.ring(); d.ring(); (*e).ring();           <~ ring -> ring
        c[0].ring(); (Pot + Lid).ring();           <~ ring -> lid
        m.clone();                                 <~ clone -> external
        (*m).clone();                              <~ clone -> clone
    }}
    """)


def test_types_flow_through_containers_iterators_and_closures():
    check(f"""{POT}
    === src/lib.rs
    mod pot;
    use pot::{{Lid, Pot}};
    use std::collections::{{hash_map::Entry, HashMap}};
    struct Row;
    impl Iterator for Row {{ type Item = Lid; fn next(&mut self) -> Option<Lid> {{ None }} }}
    fn with<R, F>(f: F) -> R where F: FnOnce(&Pot) -> R {{ todo!() }}
    fn first<I: IntoIterator>(all: I) -> I::Item {{ todo!() }}
    fn run(all: &[Pot], mut named: HashMap<Lid, Vec<Pot>>, some: impl Iterator<Item = Lid>) {{
        for (at, pot) in all[1..].iter().enumerate() {{ pot.ring(); }}       <~ ring -> ring
        for (lid, _) in &named {{ lid.ring(); }}                             <~ ring -> lid
        all.iter().filter_map(Pot::lid).any(|it| it.ring());                 <~ ring -> lid
        named.values().flatten().for_each(|it| {{ it.ring(); }});            <~ ring -> ring
        let lids: Vec<_> = all.iter().flat_map(|it| it.lid()).collect();
        lids.last().map(|it| it.ring());                                     <~ ring -> lid
        some.map(|it| Ok(it)).collect::<Result<Vec<_>, ()>>()?[0].ring();    <~ ring -> lid
        if let Entry::Occupied(it) = named.entry(Lid) {{ it.get()[0].ring(); }}   <~ ring -> ring
        Row.zip(all).map(|(_, pot)| pot.ring());                             <~ ring -> ring
        with(|pot| pot.lid()).unwrap().ring();                               <~ ring -> lid
        first(Row).ring();                                                   <~ ring -> lid
        all.get(1..).unwrap().iter().all(|it| it.ring());                    <~ ring -> ring
    }}
    """)


def test_types_flow_through_patterns_and_control_flow():
    check(f"""{POT}
    === src/lib.rs
    mod pot;
    use pot::{{Lid, Pot}};
    enum Load<T> {{ One(u8, T), Set {{ pot: Pot, cover: Lid }} }}
    type Outcome<T, E = Lid> = Result<T, E>;
    async fn fetch() -> Outcome<Pot> {{ todo!() }}
    fn other() -> anyhow::Result<Lid> {{ todo!() }}
    async fn run(load: Load<Lid>, all: Vec<Pot>) {{
        match load {{
            Load::One(.., it) if it.ring() => {{}}                 <~ ring -> lid
            Load::Set {{ pot, .. }} => pot.ring(),                 <~ ring -> ring
            Load::Set {{ cover: ref it, .. }} => it.ring(),        <~ ring -> lid
        }}
        fetch().await?.clone().ring();                             <~ ring -> ring
        let Err(it) = fetch().await else {{ return }};
        it.ring();                                                 <~ ring -> lid
        let it = match it.ring() {{ true => panic!(), _ => Pot::default() }};
        it.ring();                                                 <~ ring -> ring
        if let [head, rest @ ..] = &all[..] {{ head.ring(); rest[0].ring(); }}   <~ ring -> ring
        let found = loop {{ break other().context("why")?; }};
        found.ring();                                              <~ ring -> lid
        {{ let found = mystery(); found.ring(); }}                 <~ ring ~> ring lid
    }}
    """)


def test_later_lines_settle_a_variable_that_starts_open():
    check(f"""{POT}
    === src/lib.rs
    mod pot;
    use pot::{{Lid, Pot}};
    fn fill(all: &mut Vec<Lid>) {{}}
    fn run() {{
        let mut stack = Vec::new();
        while let Some(it) = stack.pop() {{ it.ring(); }}   <~ ring -> ring
        stack.push(Pot::new());
        let mut best = None;
        best.map(|it| it.ring());                  <~ ring -> lid
        best = Some(Lid);
        let mut lids = vec![];
        fill(&mut lids);
        lids[0].ring();                            <~ ring -> lid
        let late;
        late = Pot;
        late.ring();                               <~ ring -> ring
        let mut named = std::collections::HashMap::new();
        named.entry(1).or_insert_with(Vec::new).push(Lid);
        named.insert(2, vec![Lid]);
        named[&1][0].ring();                       <~ ring -> lid
    }}
    """)


def test_calls_inside_macro_arguments_count():
    check(f"""{POT}
    === src/lib.rs
    mod pot;
    use pot::{{Lid, Pot}};
    macro_rules! need {{ ($it:expr) => {{ match $it {{ Some(it) => it, None => return }} }}; }}   <~ @need
    lazy_static! {{ static ref SPARE: Lid = Lid; }}
    thread_local!(static OWN: Pot = Pot::new());
    only_hot! {{ fn fire() {{}} }}                 <~ @fire
    fn run(pot: Pot) {{
        println!("é{{}} {{x}}", pot.ring(), x = fire());      <~ ring -> ring; fire -> fire; println -> external
        assert!(vec![Lid; 2].iter().all(|pot| pot.ring()));   <~ ring -> lid
        assert!(matches!(pot.lid(), Some(pot) if pot.ring()));   <~ ring -> lid
        json!({{ "sound": [pot.ring()], "by": fire() }});     <~ ring -> ring; fire -> fire
        info!(target: "kiln", sound = %pot.ring(), "rang");   <~ ring -> ring
        need!(pot.lid()).ring(); SPARE.ring();                <~ need -> need; ring -> lid
        try!(Ok::<Lid, ()>(Lid)).ring();                      <~ try -> external; ring -> lid
        OWN.with(|it| it.ring());                             <~ ring -> ring
        assert!(
    pot.ring());                                              <~ ring -> ring
    }}
    """)


def test_quoted_code_is_not_called():
    project = """
    === src/lib.rs
    fn fire() {}
    fn run() { stringify!(fire()); quote! { fire() }; }
    """
    assert query(project, "SELECT name FROM calls ORDER BY col") == [("stringify",), ("quote",)]


def test_items_that_macros_write_are_those_in_their_bodies():
    check("""
    === src/lib.rs
    #[macro_use]
    mod macros;
    pub trait Weigh { fn grams(&self); }
    pub struct Cup; pub struct Jug; pub struct Urn;
    weighed!(Cup, u8 => Urn);
    numbered! { Shelf }
    numbered! { Batch }
    impl Shelf { fn show(&self) {} }               <~ @shelf
    impl Batch { fn show(&self) {} }               <~ @batch
    listed! { pub enum Clay { Red } }
    pub fn log() {}                                <~ @log
    fn run(urn: Urn, shelf: Shelf) {
        Cup.grams(); 1u8.grams();                  <~ grams -> grams
        urn.grams();                               <~ grams !> grams
        Batch::first();                            <~ first -> first
        Clay::Red.index();                         <~ index -> index
        shelf.show();                              <~ show -> shelf
    }
    === src/macros.rs
    macro_rules! weighed {
        ($($ware:ty),* => $scale:ident) => { $(
            impl Weigh for $ware { fn grams(&self) { $crate::log() } }   <~ @grams; log -> log
        )* };
    }
    macro_rules! listed {
        (pub enum $name:ident { $($each:ident),* }) => {
            pub enum $name { $($each),* }
            impl $name { pub fn index(self) {} }                         <~ @index
        };
    }
    fn log() {}                                    <~ @near
    macro_rules! numbered {
        ($name:ident) => {
            pub struct $name(u32);
            impl $name { pub fn first() -> Self { log(); $name(1) } }    <~ @first; log ~> near
        };
    }
    """)


def test_a_private_method_gives_way_outside_its_module():
    check("""
    === src/lib.rs
    mod cup {
        pub struct Cup;
        impl Cup { fn rinse(&self) {} }            <~ @private
        fn near() { Cup.rinse() }                  <~ rinse -> private
    }
    trait Wash { fn rinse(&self); }
    impl Wash for cup::Cup { fn rinse(&self) {} }  <~ @public
    fn far() { cup::Cup.rinse() }                  <~ rinse -> public
    """)
