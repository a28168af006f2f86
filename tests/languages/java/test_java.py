import pytest

from graphmind.languages.extract import extract
from graphmind.syntax.grammars import GRAMMARS, language_of
from tests.projects import check, query


def test_packages_and_imports():
    check("""
    === core/src/main/java/farm/tools/Rake.java
    package farm.tools;
    public class Rake {                                  <~ @rake
        public static final Rake SPARE = null;           <~ @spare
        public static Rake forge() { return null; }      <~ @forge
        public static void oil(int drops) {}             <~ @oil
        public void pull() {}                            <~ @pull
        public static class Tine { public void bend() {} }   <~ @tine
    }
    === core/src/main/java/farm/tools/Hoe.java
    package farm.tools;
    public class Hoe { public void dig() {} public static void oil(String kind) {} }   <~ @hoe
    === core/src/main/java/farm/tools/Spade.java
    package farm.tools;
    public class Spade { public void dig() {} }
    === app/src/main/java/farm/work/Spade.java
    package farm.work;
    class Spade { void dig() {} }                        <~ @near
    === other/src/main/java/farm/work/Spade.java
    package farm.work;
    class Spade { void dig() {} }
    === app/src/main/java/farm/work/Day.java
    package farm.work;
    import farm.tools.*;
    import farm.tools.Rake.Tine;                         <~ &Tine -> tine
    import static farm.tools.Rake.*;
    import static farm.tools.Rake.oil;
    import static farm.tools.Hoe.oil;
    import static vendor.Checks.verify;
    import vendor.Hoe;
    class Day {
        void run(Hoe hoe, Spade spade, Tine tine) {
            forge().pull();                              <~ forge -> forge; pull -> pull
            SPARE.pull();                                <~ &SPARE -> spare; pull -> pull
            oil(1);                                      <~ oil -> oil
            oil("linseed");                              <~ oil -> hoe
            verify(hoe);                                 <~ verify -> external
            hoe.dig();                                   <~ dig -> external
            spade.dig();                                 <~ dig -> near
            tine.bend();                                 <~ bend -> tine
            new farm.tools.Hoe().dig();                  <~ Hoe -> hoe; dig -> hoe
            farm.tools.Rake.forge();                     <~ &Rake -> rake; forge -> forge
        }
    }
    """)


def test_overloads_follow_the_three_rounds():
    check("""
    === Scale.java
    import java.util.*;
    class Scale {
        void put(int a) {}               <~ @int
        void put(long a) {}              <~ @long
        void put(double a) {}            <~ @double
        void put(Object a) {}            <~ @object
        void put(CharSequence a) {}      <~ @chars
        void put(String a) {}            <~ @string
        void put(char[] a) {}            <~ @array
        void put(int a, int... more) {}  <~ @varargs
        void box(Integer a) {}           <~ @boxed
        void box(int... a) {}            <~ @boxes
        void all(Iterable<?> a) {}       <~ @iterable
        void all(Collection<?> a) {}     <~ @collection
        <T> void all(T[] a) {}           <~ @generic
        void all(int[] a) {}             <~ @ints
        void name(Object a) {}
        void name(String a) {}           <~ @name
        <T extends Number> void run(short s, Integer i, StringBuilder b, T t, Map<String, Long> m, boolean c) {
            put(s);                      <~ put -> int
            put('c');                    <~ put -> int
            put(s * 2L);                 <~ put -> long
            put(1f);                     <~ put -> double
            put(i);                      <~ put -> object
            put(i + 1);                  <~ put -> int
            put(t);                      <~ put -> object
            put(b);                      <~ put -> chars
            put(1 + "");                 <~ put -> string
            put(b.toString().toCharArray());   <~ put -> array
            put(c ? 1 : 2.0);            <~ put -> double
            put(c ? "a" : b);            <~ put -> chars
            put(1, 2, 3);                <~ put -> varargs
            box(1);                      <~ box -> boxed
            box();                       <~ box -> boxes
            box(new int[2]);             <~ box -> boxes
            all(m.values());             <~ all -> collection
            all(java.nio.file.Path.of("a"));   <~ all -> iterable
            all(new String[0]);          <~ all -> generic
            all(new int[0]);             <~ all -> ints
            name(null);                  <~ name -> name
        }
    }
    """)


def test_an_argument_out_of_sight_leaves_the_choice_open():
    check("""
    === Pump.java
    import vendor.*;
    class Hose {}
    class Pump extends Machine {
        void fill(int litres) {}         <~ @litres
        void fill(String fluid) {}       <~ @fluid
        void fill(Hose hose) {}
        void fit(Valve valve) {}         <~ @valve
        void fit(Gasket gasket) {}
        void run(Valve valve) {
            fill(valve.rating());        <~ fill ~> litres fluid
            fit(valve);                  <~ fit -> valve
            fill(1, 2);                  <~ fill -> external
            start();                     <~ start -> external
        }
    }
    """)


def test_overloads_that_cannot_be_seen_from_the_call_are_passed_over():
    check("""
    === a/Safe.java
    package a;
    public class Safe {
        public void open(Object key) {}      <~ @public
        private void open(String key) {}
        void open(Integer key) {}            <~ @package
        protected void open(Long key) {}     <~ @protected
        private void hum() {}
    }
    === a/Guard.java
    package a;
    class Guard { void run(Safe safe, Integer n) { safe.open(n); } }   <~ open -> package
    === b/Thief.java
    package b;
    class Thief {
        void hum() {}                        <~ @hum
        void run(a.Safe safe, Integer n, Long l) {
            safe.open("pin");                <~ open -> public
            safe.open(n);                    <~ open -> public
            safe.open(l);                    <~ open -> public
        }
        class Copy extends a.Safe {
            void run(Long l) { open(l); hum(); }   <~ open -> protected; hum -> hum
        }
    }
    """)


def test_nested_local_and_anonymous_classes():
    check("""
    === Hive.java
    interface Task { void work(); }                          <~ @task
    class Bee { void buzz() {} }                             <~ @bee
    class Wasp { void buzz() {} }                            <~ @wasp
    class Hive {
        void swarm() {}                                      <~ @swarm
        class Cell {                                         <~ @cell
            void swarm() {}                                  <~ @inner
            void run() {
                swarm();                                     <~ swarm -> inner
                Hive.this.swarm();                           <~ swarm -> swarm
            }
        }
        void run(Hive other, Bee guest) {
            other.new Cell().swarm();                        <~ Cell -> cell; swarm -> inner
            class Scout { Bee find() { return guest; } static void rest() {} }   <~ @scout
            new Scout().find().buzz();                       <~ find -> scout; buzz -> bee
            Scout.rest();                                    <~ rest -> scout
            var task = new Task() {                          <~ Task -> task
                Wasp guest;
                void extra() {}                              <~ @extra
                public void work() {
                    extra(); swarm();                        <~ extra -> extra; swarm -> swarm
                    guest.buzz();                            <~ buzz -> wasp
                }
            };
            task.extra();                                    <~ extra -> extra
            guest.buzz();                                    <~ buzz -> bee
        }
    }
    """)


def test_interfaces_enums_and_records():
    check("""
    === Kinds.java
    interface Lit { default void glow() {} static void make() {} }   <~ @lit
    interface Warm extends Lit { default void glow() {} }            <~ @warm
    interface Named { String label(); }
    class Base { public String label() { return ""; } }              <~ @base
    class Lamp extends Base implements Lit, Warm, Named {
        void run() {
            glow();                          <~ glow -> warm
            Warm.super.glow();               <~ glow -> warm
            label();                         <~ label -> base
            Lit.make();                      <~ make -> lit
        }
    }
    enum Mode {
        DIM { void apply() { tune(); } },    <~ @dim; tune -> tune
        OFF;                                 <~ @off
        void apply() {}                      <~ @apply
        void tune() {}                       <~ @tune
    }
    record Bulb(
        Mode mode,                           <~ @mode
        Lamp lamp) {
        public Lamp lamp() { return lamp; }  <~ @lamp
    }
    record Crate<T>(T item) {}
    class Room {
        void run(Bulb bulb, Object thing, Crate<Bulb> crate) {
            Mode.DIM.apply();                <~ &DIM -> dim; apply -> apply
            Mode.valueOf("a").apply();       <~ valueOf -> external; apply -> apply
            for (var each : Mode.values()) each.tune();   <~ tune -> tune
            bulb.mode().tune();              <~ mode -> mode; tune -> tune
            bulb.lamp();                     <~ lamp -> lamp
            switch (bulb.mode()) { case OFF: break; }     <~ &OFF -> off
            if (thing instanceof Bulb(var m, Lamp l)) m.tune();   <~ tune -> tune
            if (crate instanceof Crate(var inside)) inside.lamp();   <~ lamp -> lamp
            var found = switch (thing) { case Bulb b when b.lamp() != null -> b.mode();
                default -> { yield Mode.OFF; } };
            found.tune();                    <~ tune -> tune
        }
    }
    """)


def test_variables_end_with_their_blocks():
    check("""
    === Yard.java
    class Cat { void feed() {} }             <~ @cat
    class Dog implements AutoCloseable { void feed() {} public void close() {} }   <~ @dog
    class Trouble extends Exception { void log() {} }   <~ @log
    class Fire extends Trouble { void log() {} }
    class Flood extends Trouble {}
    class Yard {
        Cat pet, litter[];
        void risk() throws Fire, Flood {}
        void run(Object thing, Dog... pack) {
            { Dog pet = null; pet.feed(); }  <~ feed -> dog
            pet.feed();                      <~ feed -> cat
            litter[0].feed();                <~ feed -> cat
            pack[0].feed();                  <~ feed -> dog
            if (thing instanceof Dog pet) pet.feed();   <~ feed -> dog
            pet.feed();                      <~ feed -> cat
            try (var pet = new Dog()) { pet.feed(); risk(); }   <~ feed -> dog
            catch (Fire | Flood e) { e.log(); }         <~ log -> log
            if (!(thing instanceof Dog pet)) return;
            pet.feed();                      <~ feed -> dog
        }
    }
    """)


def test_generics_through_containers_streams_and_builders():
    check("""
    === Mill.java
    import java.util.*;
    import java.util.stream.*;
    class Flour { void sift() {} int weight() { return 0; } }   <~ @flour
    class Grain { Flour grind() { return null; } }              <~ @grain
    class Plan<B extends Plan<B>> { B named(String name) { return null; } }
    class Recipe extends Plan<Recipe> { Flour bake() { return null; } }   <~ @bake
    class Sack<T> { Sack(T item) {} T take() { return null; } }
    class Shelf<T extends Grain> { T top; }
    class Mill {
        static <T> T load(Class<T> type) { return null; }
        static <T> T either(T a, T b) { return a; }
        void run(List<? extends Grain> grains, Map<String, List<Grain>> bins, Shelf<?> any, Shelf raw) {
            bins.get("a").get(0).grind();                                   <~ get -> external; grind -> grain
            for (var entry : bins.entrySet()) entry.getValue().iterator().next().grind();   <~ grind -> grain
            bins.forEach((name, bin) -> bin.get(0).grind());                <~ grind -> grain
            grains.stream().map(g -> g.grind()).forEach(f -> f.sift());     <~ grind -> grain; sift -> flour
            grains.stream().map(Grain::grind).findFirst().orElseThrow().sift();   <~ &grind -> grain; sift -> flour
            grains.stream().collect(Collectors.toList()).get(0).grind();    <~ grind -> grain
            bins.values().stream().flatMap(List::stream).toList().get(0).grind();   <~ grind -> grain
            var groups = grains.stream()
                .collect(Collectors.groupingBy(g -> g.grind(), Collectors.toSet()));   <~ grind -> grain
            groups.keySet().iterator().next().sift();                       <~ sift -> flour
            groups.get(null).iterator().next().grind();                     <~ grind -> grain
            grains.sort(Comparator.comparing(g -> g.grind().weight()));     <~ weight -> flour
            Comparator<Flour> order = Comparator.comparingInt(f -> f.weight());   <~ weight -> flour
            Stream.generate(Grain::new).toList().get(0).grind();            <~ grind -> grain
            new Recipe().named("rye").bake();                               <~ bake -> bake
            new Sack<>(new Grain()).take().grind();                         <~ grind -> grain
            new ArrayList<>(grains).get(0).grind();                         <~ grind -> grain
            load(Flour.class).sift();                                       <~ sift -> flour
            either(null, new Flour()).sift();                               <~ sift -> flour
            Mill.<Flour>either(null, null).sift();                          <~ sift -> flour
            any.top.grind();                                                <~ grind -> grain
            raw.top.grind();                                                <~ grind -> grain
        }
    }
    """)


def test_lambdas_and_method_references_choose_and_are_chosen():
    check("""
    === Desk.java
    import java.util.function.*;
    class Note { void file() {} }                        <~ @file
    interface Clerk<T> { void handle(T item); default void rest() {} boolean equals(Object other); }
    class Desk {
        void ask(Runnable job) {}                        <~ @runnable
        <T> void ask(Supplier<T> job) {}                 <~ @supplier
        void ask(Clerk<Note> job) {}                     <~ @clerk
        void ask(String text) {}
        void stamp(Note note) {}                         <~ @note
        void stamp(String text) {}                       <~ @text
        void idle() {}
        int count() { return 0; }
        Clerk<Note> hire() { return note -> note.file(); }   <~ file -> file
        void run() {
            ask(() -> idle());                           <~ ask -> runnable
            ask(() -> count());                          <~ ask -> supplier
            ask(() -> { count(); });                     <~ ask -> runnable
            ask(() -> 1);                                <~ ask -> supplier
            ask(note -> note.file());                    <~ ask -> clerk; file -> file
            ask(this::idle);                             <~ ask -> runnable
            ask(this::stamp);                            <~ ask -> clerk; &stamp -> note
            Consumer<String> stamper = this::stamp;      <~ &stamp -> text
            BiConsumer<Desk, Note> unbound = Desk::stamp;    <~ &stamp -> note
            Function<Note, Clerk<Note>> nested = a -> b -> b.file();   <~ file -> file
            Object cast = (Clerk<Note>) note -> note.file();           <~ file -> file
        }
    }
    """)


def test_a_long_chain_keeps_its_type():
    chain = ".link()\n" * 300
    project = f"=== Chain.java\nclass Chain {{ Chain link() {{ return this{chain}; }} }}"
    assert query(project, "SELECT resolution, count(*) FROM calls GROUP BY ALL") == [("resolved", 300)]


def test_lombok_accessors_lead_to_their_fields():
    check("""
    === Order.java
    import lombok.*;
    class Buyer { void bill() {} }           <~ @bill
    @Data @Builder
    class Order {
        private Buyer buyer;                 <~ @buyer
        private boolean paid;                <~ @paid
        private int total;
        int getTotal() { return 0; }         <~ @total
        void run() {
            getBuyer().bill();               <~ getBuyer -> buyer; bill -> bill
            setPaid(isPaid());               <~ setPaid -> paid; isPaid -> paid
            Order.builder().paid(true).build().getTotal();   <~ paid -> paid; getTotal -> total
        }
    }
    """)


def test_overrides_and_constructors():
    rows = query(
        """
        === Pen.java
        interface Writes<T> { void write(T text); }
        class Pen implements Writes<String> {
            Pen() { this(1); }
            Pen(int size) {}
            Pen(String colour) {}
            public void write(String text) {}
            public void write(int number) {}
            Writes<Pen> twin() { return new Writes<>() { public void write(Pen pen) { new Pen("red"); } }; }
        }
        """,
        """
        SELECT e.kind, a.line, b.line
        FROM edges e JOIN symbols a ON a.id = e.source_id JOIN symbols b ON b.id = e.target_id
        WHERE e.kind IN ('overrides', 'constructs') ORDER BY ALL
        """,
    )
    assert rows == [("constructs", 3, 4), ("constructs", 8, 5), ("overrides", 6, 1), ("overrides", 8, 1)]


def test_definitions_read_as_written():
    rows = query(
        """
        === src/shop/Till.java
        package shop;
        /** Takes the money. */
        @Deprecated
        public class Till {
            /** Rings up a sale. */
            @SafeVarargs final <T> int ring(T... items) throws Exception { return 0; }
        }
        """,
        "SELECT qualified_name, kind, line, signature, doc FROM symbols WHERE kind <> 'module' ORDER BY line",
    )
    assert rows == [
        ("shop.Till", "class", 4, "public class Till", "Takes the money."),
        ("shop.Till.ring", "method", 6, "final <T> int ring(T... items) throws Exception", "Rings up a sale."),
    ]


def test_cycles_and_syntax_errors_end():
    check("""
    === Knot.java
    class A extends B {} class B extends A {}
    class Grow<T> extends Grow<Grow<T>> { Grow<Grow<T>> more() { return null; } }
    class Knot<T extends U, U extends T> extends Knot.Loop {
        class Loop extends Knot {}
        void tie(int a) {}                   <~ @tie
        void tie(A a) {}                     <~ @knot
        void run(A a, T t, Grow<A> grow) {
            a.missing(); t.missing(); tie(t); tie(grow.more().more().more());
            tie(1);                          <~ tie -> tie
            tie(new B());                    <~ tie -> knot
        }
        void broken( { new ; }
    }
    """)


@pytest.mark.parametrize("language", ["java", "csharp"])
def test_the_standard_library_parses(language):
    files = sorted((GRAMMARS / language / "stdlib").iterdir())
    problems = {file.name: extract(file.name, file.read_text(), language_of(file.name)).problem for file in files}
    assert set(problems.values()) == {None}, problems
