from tests.projects import check, query


def test_namespaces_and_usings():
    check("""
    === Port/Port.csproj
    <Project><ItemGroup><Using Include="Sea.Gear" /></ItemGroup></Project>
    === Port/Usings.cs
    global using Sea.Boats;
    global using Tug = Sea.Boats.Ferry;
    === Port/Types.cs
    namespace Sea.Boats {
        public class Ferry { public void Sail() {} }                 <~ @ferry
        public class Ferry<T> { public T Sail() => default; }        <~ @generic
        static class Tides { public static void Turn() {} public class Table { public void Read() {} } }  <~ @tides
    }
    namespace Sea { namespace Gear { public class Rope { public void Coil() {} } } }   <~ @rope
    namespace Sea.Crew { class Mate { public void Wave() {} } }      <~ @mate
    namespace Land { class Mate { public void Wave() {} } }          <~ @land
    === Port/Dock.cs
    using Land;
    using static Sea.Boats.Tides;
    using Cargo = Sea.Boats.Ferry<Sea.Gear.Rope>;
    namespace Sea.Crew.Shifts;
    class Dock {
        void Run(Ferry ferry, Ferry<Rope> loaded, Tug tug, Cargo cargo, Mate mate, Table table) {
            ferry.Sail();                    <~ Sail -> ferry
            loaded.Sail().Coil();            <~ Sail -> generic; Coil -> rope
            tug.Sail();                      <~ Sail -> ferry
            cargo.Sail().Coil();             <~ Coil -> rope
            mate.Wave();                     <~ Wave -> mate
            Turn();                          <~ Turn -> tides
            table.Read();                    <~ Read -> tides
            Boats.Tides.Turn();              <~ Turn -> tides
            new global::Land.Mate().Wave();  <~ Mate -> land; Wave -> land
            System.Console.WriteLine(1);     <~ WriteLine -> external
        }
    }
    === Inland/Inland.csproj
    <Project />
    === Inland/Road.cs
    class Road { void Run(Ferry ferry) { ferry.Sail(); } }           <~ Sail -> external
    """)


def test_partial_classes():
    check("""
    === Loom.cs
    class Frame { protected void Clamp() {} }            <~ @clamp
    class Yarn { public void Dye() {} }                  <~ @dye
    partial class Loom<T> : Frame {                      <~ @loom
        T thread;
        partial void Woven();
        void Weave(int rows) {}                          <~ @rows
        partial class Pedal { public void Press() { Lift(); } }   <~ @press; Lift -> lift
        void Run() {
            Weave(thread);                               <~ Weave -> thread
            Woven();                                     <~ Woven -> woven
        }
    }
    === Loom.Parts.cs
    partial class Loom<T> {
        partial void Woven() {}                          <~ @woven
        public T Weave(T item) {                         <~ @thread
            Clamp(); Weave(1);                           <~ Clamp -> clamp; Weave -> rows
            new Pedal().Press();                         <~ Press -> press
            return item;
        }
        partial class Pedal { void Lift() {} }           <~ @lift
    }
    class Shop { void Run() => new Loom<Yarn>().Weave(null).Dye(); }   <~ Loom -> loom; Dye -> dye
    """)


def test_extension_methods():
    check("""
    === Tea.cs
    using System.Collections.Generic;
    using Vendor;
    namespace Tea {
        interface IDrink {}
        class Cup : IDrink { public int Size; public void Fill(int ml) {} public void Rinse() {} }   <~ @cup
        static class Extras {
            public static void Fill(this Cup cup, int ml) {}
            public static void Fill(this Cup cup, string kind) {}            <~ @kind
            public static T Stir<T>(this T drink) where T : IDrink => drink; <~ @stir
            public static void Stir(this string text) {}                     <~ @text
            public static int Size(this Cup cup) => 0;                       <~ @size
            public static T Pick<T>(this IEnumerable<T> items) => default;   <~ @pick
            public static IKettle Boil(this IKettle kettle) => kettle;       <~ @boil
            extension(Cup cup) { public void Dry() => cup.Rinse(); }         <~ @dry; Rinse -> cup
        }
        class Table {
            void Run(Cup cup, Cup[] cups, IKettle kettle) {
                cup.Fill(1);                 <~ Fill -> cup
                cup.Fill("green");           <~ Fill -> kind
                cup.Stir().Rinse();          <~ Stir -> stir; Rinse -> cup
                "milk".Stir();               <~ Stir -> text
                cup.Size();                  <~ Size -> size
                cups.Pick()?.Rinse();        <~ Pick -> pick; Rinse -> cup
                Extras.Pick(cups).Rinse();   <~ Pick -> pick; Rinse -> cup
                kettle.Boil().Boil();        <~ Boil -> boil
                kettle.Spare.Boil();         <~ Boil ~> boil
                cup.Dry();                   <~ Dry -> dry
            }
        }
    }
    namespace Coffee { class Bar { void Run(Tea.Cup cup) => cup.Stir(); } }  <~ Stir !> stir
    """)


def test_overloads():
    check("""
    === Post.cs
    using System;
    using System.Collections.Generic;
    using System.Threading.Tasks;
    struct Stamp { public static implicit operator Stamp(char c) => default; }
    class Office { public void Sort(int a) {} public virtual void Weigh(int a) {} }
    class Post : Office {
        void Send(int a) {}                          <~ @int
        void Send(long a) {}                         <~ @long
        void Send(ref int a) {}                      <~ @ref
        void Send(string a, int b = 0) {}            <~ @optional
        void Send(string a) {}                       <~ @string
        void Send(int a, bool urgent) {}             <~ @urgent
        void Send(int a, params int[] more) {}       <~ @params
        void Wrap(object a) {}                       <~ @object
        void Wrap<T>(T a) {}                         <~ @generic
        void Wrap<T>(List<T> a) {}                   <~ @list
        void Bag(IEnumerable<int> a) {}              <~ @ints
        void Bag(IEnumerable<string> a) {}           <~ @strings
        void Mark(Stamp a) {}                        <~ @stamp
        void Mark(bool? a) {}                        <~ @nullable
        void Do(Action a) {}                         <~ @action
        void Do(Func<int> a) {}                      <~ @func
        void Do(Func<Task> a) {}                     <~ @task
        void Sort(double a) {}                       <~ @nearer
        void Tally(uint a) {}                        <~ @uint
        void Tally(long a) {}
        public override void Weigh(int a) {}
        void Weigh(double a) {}                      <~ @declared
        void Idle() {}
        void Run(int n, uint u, object o, List<string> names) {
            Send(1);                                 <~ Send -> int
            Send(u);                                 <~ Send -> long
            Tally(u - 1);                            <~ Tally -> uint
            Send(ref n);                             <~ Send -> ref
            Send($"{n}");                            <~ Send -> string
            Send(b: 1, a: "x");                      <~ Send -> optional
            Send(urgent: true, a: 1);                <~ Send -> urgent
            Send(1, 2, 3);                           <~ Send -> params
            Wrap(o);                                 <~ Wrap -> object
            Wrap(n);                                 <~ Wrap -> generic
            Wrap(names);                             <~ Wrap -> list
            Wrap<object>(o);                         <~ Wrap -> generic
            Bag(names);                              <~ Bag -> strings
            Bag([1, 2]);                             <~ Bag -> ints
            Mark('c');                               <~ Mark -> stamp
            Mark(null);                              <~ Mark -> nullable
            Do(() => Idle());                        <~ Do -> action
            Do(Idle);                                <~ Do -> action
            Do(() => n);                             <~ Do -> func
            Do(async () => await Task.Delay(1));     <~ Do -> task
            Sort(1);                                 <~ Sort -> nearer
            Weigh(1);                                <~ Weigh -> declared
            Action<long> later = Send;               <~ &Send -> long
        }
    }
    """)


def test_linq_and_async():
    check("""
    === Orchard.cs
    using System.Collections.Generic;
    using System.Linq;
    using System.Threading.Tasks;
    class Apple { public bool Ripe() => true; }                      <~ @ripe
    class Tree { public List<Apple> Fruit { get; } = new(); public int Age() => 0; }   <~ @tree
    class Orchard {
        Task<Tree> Plant() => null;
        IAsyncEnumerable<Tree> Walk() => null;
        async Task Run(Tree[] trees, Dictionary<string, Tree> named) {
            trees.Where(t => t.Age() > 1)                             <~ Where -> external; Age -> tree
                .SelectMany(t => t.Fruit).First().Ripe();            <~ Ripe -> ripe
            trees.GroupBy(t => t.Age()).Select(g => g.First().Fruit[0].Ripe());      <~ Ripe -> ripe
            trees.Select((t, at) => new { t, Best = t.Fruit[at] })
                .Any(x => x.Best.Ripe() && x.t.Age() > 0);   <~ Ripe -> ripe; Age -> tree
            trees.ToDictionary(t => t.Age(), t => t.Fruit)[1][^1].Ripe();            <~ Ripe -> ripe
            var picked = from t in trees from a in t.Fruit let same = a
                where same.Ripe() select (t, a);   <~ Ripe -> ripe
            foreach (var (tree, apple) in picked) apple.Ripe();      <~ Ripe -> ripe
            foreach (var (name, tree) in named) tree.Age();          <~ Age -> tree
            if (named.TryGetValue("a", out var found)) found.Age();  <~ Age -> tree
            (await Plant().ConfigureAwait(false)).Age();             <~ Age -> tree
            (await Task.WhenAll(trees.Select(async t => await Plant())))[0].Age();   <~ Age -> tree
            (await Task.Run(() => Plant())).Age();                   <~ Age -> tree
            await foreach (var each in Walk()) each.Age();           <~ Age -> tree
        }
    }
    """)


def test_patterns_records_and_target_types():
    check("""
    === Zoo.cs
    using System;
    using System.Collections.Generic;
    class Food { public void Chop() {} }                         <~ @food
    struct Tag { public void Scan() {} }                         <~ @scan
    record Animal(string Name, Food Meal);                       <~ @animal
    record Bear(Food Meal) : Animal("bear", Meal) { public void Growl() {} }   <~ @growl
    class Cage { public Action<Food> OnFeed { get; init; } public Food this[int at] => null; }   <~ @cage
    class Keeper(Food bucket) {
        Food Make() => new();                                    <~ new -> food
        (Food Meal, int Count) Portion() => default;
        void Take(Cage cage) {}
        void Run(object thing, Animal animal, Tag? tag, List<Animal> all, Cage cage) {
            bucket.Chop();                                       <~ Chop -> food
            if (thing is Bear { Meal: var meal } bear) { bear.Growl(); meal.Chop(); }   <~ Growl -> growl; Chop -> food
            if (animal is (_, { } second)) second.Chop();        <~ Chop -> food
            if (all is [var first, ..]) first.Meal.Chop();       <~ &Meal -> animal; Chop -> food
            switch (thing) { case Bear b when b.Name != "": b.Growl(); break; }   <~ Growl -> growl
            (thing switch { Bear c => c.Meal, _ => throw new Exception() }).Chop();   <~ Chop -> food
            (animal with { Name = "cub" }).Meal.Chop();          <~ Chop -> food
            ((thing as Bear)?.Meal ?? Make()).Chop();            <~ Chop -> food
            tag?.Scan();                                         <~ Scan -> scan
            tag.Value.Scan();                                    <~ Scan -> scan
            Portion().Meal.Chop();                               <~ Chop -> food
            var (ration, _) = Portion(); ration.Chop();          <~ Chop -> food
            cage[0].Chop();                                      <~ Chop -> food
            Take(new() { OnFeed = f => f.Chop() });              <~ new -> cage; &OnFeed -> cage; Chop -> food
            cage.OnFeed(new());                                  <~ OnFeed -> cage; new -> food
        }
    }
    """)


def test_inheritance_and_local_functions():
    check("""
    === Band.cs
    using System;
    interface IPlay { void Play(); void Tune(); }                <~ @interface
    class Drum : IPlay {
        public virtual void Play() {}                            <~ @drum
        void IPlay.Tune() {}
    }
    static class Tuning { public static void Tune(this Drum drum) {} }   <~ @tune
    class Case<T> { public class Lid { public T Under() => default; } public Lid Open() => null; }
    class Bongo : Drum {
        event Action Hit;                                        <~ @hit
        Drum Drum { get; set; }
        public override void Play() => base.Play();              <~ @bongo; Play -> drum
        void Run<T>(T any, Case<Drum> box, Case<Bongo>.Lid lid, bool async) where T : class, IPlay {
            this.Play();                                         <~ Play -> bongo
            Drum.Play();                                         <~ Play -> drum
            Drum.Tune();                                         <~ Tune -> tune
            ((IPlay)this).Tune();                                <~ Tune -> interface
            any.Play();                                          <~ Play -> interface
            box.Open().Under().Play();                           <~ Play -> drum
            (async ? lid : null).Under().Play();                 <~ Play -> bongo
            Hit();                                               <~ Hit -> hit
            Spare().Play();                                      <~ Spare -> spare; Play -> drum
            Drum Spare() => null;                                <~ @spare
        }
    }
    === Program.cs
    var drum = Fetch();                                          <~ Fetch -> fetch
    drum.Play();                                                 <~ Play -> drum
    static Drum Fetch() => new Drum();                           <~ @fetch
    """)


def test_preprocessor_branches():
    check("""
    === Clock.cs
    using System.Collections.Generic;
    using System.Linq;
    #if MODERN
    using Part = Gear;
    #else
    using Part = Cog;
    #endif
    class Gear { public void Turn() {} }         <~ @turn
    class Cog { public void Turn() {} }          <~ @cog
    #if MODERN
    class Clock : Gear {
    #else
    class Clock : Gear, IOld {
    #endif
    #if MODERN
        void Tick() { Turn(); }                  <~ @modern; Turn -> turn
    #else
        void Tick() { Turn(); }                  <~ @old; Turn -> turn
    #endif
        void Run(List<Gear> gears, Part part) {
            part.Turn();                         <~ Turn ~> turn cog
            Tick();                              <~ Tick ~> modern old
            gears.First().Turn();                <~ First -> external; Turn -> turn
        }
    }
    #if ANCIENT
    static class Backports { public static T First<T>(this IEnumerable<T> items) => default; }
    #endif
    """)


def test_overrides():
    rows = query(
        """
        === Bell.cs
        interface IRing<T> { void Ring(T times);
            int Tone { get; }
            void Stop(); }
        class Metal { public virtual void Dent() {}
            public void Polish() {}
            public void Stop() {} }
        class Bell : Metal, IRing<int> {
            void IRing<int>.Ring(int times) {}
            public void Ring(string tune) {}
            public int Tone => 1;
            public override void Dent() {}
            public new void Polish() {}
        }
        """,
        """
        SELECT a.line, b.line FROM edges e JOIN symbols a ON a.id = e.source_id JOIN symbols b ON b.id = e.target_id
        WHERE e.kind = 'overrides' ORDER BY ALL
        """,
    )
    assert rows == [(6, 3), (8, 1), (10, 2), (11, 4)]


def test_definitions_read_as_written():
    rows = query(
        """
        === Till.cs
        namespace Shop.Front;
        /// <summary>Takes the <see cref="Money"/>.</summary>
        [Serializable]
        public sealed class Till {
            public int Total { get; set; }
            int Ring(params int[] items) => 0;
        }
        """,
        "SELECT qualified_name, kind, line, signature, doc FROM symbols WHERE kind <> 'module' ORDER BY line",
    )
    assert rows == [
        ("Shop.Front.Till", "class", 4, "public sealed class Till", "Takes the Money."),
        ("Shop.Front.Till.Total", "property", 5, "public int Total", ""),
        ("Shop.Front.Till.Ring", "method", 6, "int Ring(params int[] items)", ""),
    ]


def test_cycles_and_syntax_errors_end():
    check("""
    === Knot.cs
    using X = Y;
    using Y = X;
    class A : B {} class B : A {}
    class Knot<T, U> : Knot<T, U>.Loop where T : U where U : T {
        public class Loop : Knot<Loop, Loop> {}
        void Tie(int a) {}                   <~ @tie
        void Tie(A a) {}
        void Run(A a, T t, X x) {
            a.Missing(); t.Missing(); x.Missing(); Tie(t);
            Tie(1);                          <~ Tie -> tie
        }
    }
    #endif
    class Broken { void Run( { new ; }
    """)
