"""Go: scopes, members, containers, interfaces and generics."""

from tests.projects import check, query

# Two types with one method name, so that a name alone never gives the answer.
ANIMALS = """
    === animals.go
    package farm
    type Hen struct{}
    type Cow struct{}
    func (Hen) Feed() {}               <~ @hen
    func (*Cow) Feed() {}              <~ @cow
    func pair() (Hen, *Cow, error) { return Hen{}, nil, nil }
    === farm.go
    package farm"""


def test_blocks_and_shadowing():
    check(f"""{ANIMALS}
    type Feeder interface{{ Feed() }}  <~ @feeder
    func len(Hen) *Cow {{ return nil }} <~ @len
    func round(a Hen, rest ...Cow) (named Feeder) {{
        if a := len(a); a != nil {{    <~ len -> len
            a.Feed()                   <~ Feed -> cow
        }} else {{
            a.Feed()                   <~ Feed -> cow
        }}
        a.Feed()                       <~ Feed -> hen
        rest[0].Feed()                 <~ Feed -> cow
        named, cow, _ := pair()
        named.Feed()                   <~ Feed -> feeder
        defer func(a *Cow) {{
            a.Feed()                   <~ Feed -> cow
            cow.Feed()                 <~ Feed -> cow
        }}(cow)
        var hen, other, _ = pair()
        go hen.Feed()                  <~ Feed -> hen
        other.Feed()                   <~ Feed -> cow
        type Hen struct{{ Cow }}
        new(Hen).Feed()                <~ Feed -> cow
        new(len(a)).Feed()             <~ Feed -> cow; len -> len
        return
    }}
    """)


def test_containers_loops_and_switches():
    check(f"""{ANIMALS}
    type Coop []*Hen
    type Stalls map[Hen][2]Cow
    type Lane <-chan Hen
    type Walk func(yield func(Hen, *Cow) bool)
    func round(coop Coop, stalls Stalls, lane Lane, walk Walk, thing any) {{
        for _, it := range coop[1:] {{ it.Feed() }}        <~ Feed -> hen
        for it := range stalls {{ it.Feed() }}             <~ Feed -> hen
        for _, it := range stalls {{ it[0].Feed() }}       <~ Feed -> cow
        for it := range lane {{ it.Feed() }}               <~ Feed -> hen
        for _, it := range walk {{ it.Feed() }}            <~ Feed -> cow
        if it, ok := stalls[Hen{{}}]; ok {{ it[1].Feed() }}  <~ Feed -> cow
        append(coop, nil)[0].Feed()                        <~ Feed -> hen; append -> external
        (<-make(chan *Cow)).Feed()                         <~ Feed -> cow
        select {{
        case it, _ := <-lane:
            it.Feed()                                      <~ Feed -> hen
        }}
        switch thing := thing.(type) {{
        case *Cow:
            thing.Feed()                                   <~ Feed -> cow
        case Hen:
            thing.Feed()                                   <~ Feed -> hen
        case Coop, nil:
            thing.(*Cow).Feed()                            <~ Feed -> cow
        }}
        for _, row := range []struct{{ who Hen }}{{{{}}}} {{
            row.who.Feed()                                 <~ Feed -> hen
        }}
    }}
    """)


def test_promotion_takes_the_shallowest_name():
    check(
        f"""{ANIMALS}
    import ("sync"; "example.test/far")
    type Nest struct{{ Hen }}          <~ &Hen -> Hen_
    type Barn struct {{ Nest; *Cow; sync.Mutex }}
    type Copy Barn
    type Same = Barn
    type Hired struct {{ far.Hand; Nest }}
    type Latch struct{{}}
    func (Latch) Lock() {{}}           <~ @Lock
    type Gate struct {{ sync.Mutex; Nest }}
    func round(barn *Barn, c Copy, same Same, hired Hired, gate Gate) {{
        barn.Feed()                    <~ Feed -> cow
        barn.Hen.Feed()                <~ Feed -> hen
        barn.Lock()                    <~ Lock -> external
        barn.Sweep()                   <~ Sweep -> Sweep
        barn.Paint()                   <~ Paint -> Paint
        same.Sweep()                   <~ Sweep -> Sweep
        c.Feed()                       <~ Feed -> cow
        c.Sweep()                      <~ Sweep !> Sweep
        hired.Feed()                   <~ Feed ~> hen
        hired.Lock()                   <~ Lock -> external
        gate.Feed()                    <~ Feed -> hen
    }}
    === chores.go
    package farm
    func (b *Barn) Sweep() {{ b.Nest.Feed() }}  <~ @Sweep; Feed -> hen
    func (Same) Paint() {{}}           <~ @Paint
    """.replace("type Hen struct{}", "type Hen struct{} <~ @Hen_")
    )


def test_functions_as_values():
    check(f"""{ANIMALS}
    type Hatch func() Hen
    func (h Hatch) Twice() {{ h().Feed() }}  <~ @Twice; Feed -> hen; h -> unknown
    func hatch() Hen {{ return Hen{{}} }}    <~ @hatch
    type Plan struct {{
        step func() *Cow               <~ @step
    }}
    var table = map[string]Hatch{{"a": hatch}}  <~ @table; &hatch -> hatch
    func round(hen Hen, cow *Cow, key string, late bool) {{
        feed := hen.Feed               <~ &Feed -> hen
        feed()                         <~ feed -> hen
        either := hen.Feed
        if late {{ either = cow.Feed }}
        either()                       <~ either ~> hen cow
        (*Cow).Feed(cow)               <~ Feed -> cow
        Hen.Feed(hen)                  <~ Feed -> hen
        Hatch(hatch).Twice()           <~ Twice -> Twice; &hatch -> hatch
        table[key]().Feed()            <~ Feed -> hen; &table -> table
        Plan{{step: nil}}.step().Feed()  <~ &step -> step; Feed -> cow
        func() Hen {{ return hen }}().Feed()  <~ Feed -> hen
    }}
    """)


def test_conversions_and_indexes_are_not_calls():
    project = """
    === heat.go
    package heat
    type Degrees float64
    type Box[T any] []T
    type Warm = Degrees
    const ( Cold Degrees = iota; Mild
    )
    func (Degrees) Show() {}           <~ @Show
    func use(steps []func(int), at int) {
        Degrees(3).Show()              <~ Show -> Show
        (2 * Mild).Show()              <~ Show -> Show
        min(1, Warm(2)).Show()         <~ Show -> Show
        _, _, _ = string(nil), (*Degrees)(nil), Box[int](nil)
        steps[at](1)
    }
    """
    check(project)
    assert query(project, "SELECT DISTINCT name FROM calls ORDER BY name") == [("Show",), ("min",)]


def test_generics():
    check(f"""{ANIMALS}
    import ("iter"; "maps"; "slices"; "sync/atomic")
    type Feeder interface{{ Feed() }}  <~ @feeder
    type Pen[T Feeder] struct {{ first T; more struct{{ last T }} }}
    type Yard struct{{ Pen[Hen] }}
    type Source[T any] interface{{ Get() T }}
    type Many[T any] = []T
    func Map[A, B any](from []A, change func(A) B) []B {{ return nil }}  <~ @Map
    func First[S ~[]E, E any](from S) E {{ return from[0] }}
    func Must[T any](value T, err error) T {{ return value }}
    func Make[T any]() T {{ var it T; return it }}                       <~ @Make
    func Draw[T any](from Source[T]) T {{ return from.Get() }}
    func Fresh[T any, P interface{{ *T; Feeder }}]() P {{
        P(new(T)).Feed()                                   <~ Feed -> feeder
        return nil
    }}
    func find() (*Cow, error) {{ return nil, nil }}
    func swap(Hen) *Cow {{ return nil }}
    type Coop []Hen
    func round(yard Yard, coop Coop, many Many[Cow], byName map[string]Cow, last atomic.Pointer[Hen]) {{
        yard.Get().Feed()                                  <~ Feed -> hen
        yard.more.last.Feed()                              <~ Feed -> hen
        many[0].Feed()                                     <~ Feed -> cow
        Map(coop, swap)[0].Feed()                          <~ Map -> Map; Feed -> cow
        Map[Hen, Hen](coop, nil)[0].Feed()                 <~ Map -> Map; Feed -> hen
        First(coop).Feed()                                 <~ Feed -> hen
        Must(find()).Feed()                                <~ Feed -> cow
        Make[*Cow]().Feed()                                <~ Make -> Make; Feed -> cow
        Fresh[Cow]().Feed()                                <~ Feed -> cow
        Draw(&yard).Feed()                                 <~ Feed -> hen
        last.Load().Feed()                                 <~ Feed -> hen
        slices.Collect(maps.Values(byName))[0].Feed()      <~ Feed -> cow
        for it := range yard.All() {{ it.Feed() }}         <~ Feed -> hen
    }}
    func (p Pen[U]) All() iter.Seq[U] {{ return nil }}
    === pen.go
    package farm
    func (p *Pen[V]) Get() V {{
        p.first.Feed()                                     <~ Feed -> feeder
        return p.first
    }}
    """)


BELLS = """
=== go.mod
module example.test/tower
=== ring/ring.go
package ring
import "io"
type Tone int
type Ringer interface{ Ring(Tone) error }  <~ @Ring
type Muter interface{ Mute() }
type Both interface { Ringer; Muter }
type Sealed interface{ seal() }
type Log interface{ io.Closer }
func Peal(one Ringer, both Both) {
    one.Ring(1)                    <~ Ring -> Ring
    both.Ring(1)                   <~ Ring -> Ring
}
=== bells.go
package tower
import "example.test/tower/ring"
type Bell struct{}
type Clock struct{ *Bell }
type Chime func()
type Phone struct{}
type Torn struct{ Bell; Chime }
func (Chime) Ring(ring.Tone) error { return nil }
func (Clock) Mute() {}
func (Phone) Ring(int) error { return nil }
func (Phone) seal() {}
func (Phone) Close() error { return nil }
=== methods.go
package tower
import r "example.test/tower/ring"
type Loud struct{ Bell }
func (*Bell) Ring(tone r.Tone) (err error) { return }
func (l Loud) Ring(r.Tone) error { return l.Bell.Ring(1) }
"""


def test_a_type_implements_an_interface_by_having_its_methods():
    check(BELLS)
    sql = """
    SELECT a.name, b.name FROM edges e JOIN symbols a ON a.id = source_id JOIN symbols b ON b.id = target_id
    WHERE e.kind = 'implements' ORDER BY ALL
    """
    assert query(BELLS, sql) == [
        ("Bell", "Ringer"),
        ("Chime", "Ringer"),
        ("Clock", "Both"),
        ("Clock", "Muter"),
        ("Clock", "Ringer"),
        ("Loud", "Ringer"),
        ("Phone", "Log"),
    ]


def test_only_calls_through_an_interface_are_dispatched():
    sql = "SELECT file, line, target_file, target_line FROM calls WHERE resolution = 'possible' ORDER BY ALL"
    assert query(BELLS, sql) == [
        ("ring/ring.go", 10, "bells.go", 8),
        ("ring/ring.go", 10, "methods.go", 4),
        ("ring/ring.go", 10, "methods.go", 5),
        ("ring/ring.go", 11, "methods.go", 4),
    ]


def test_recursive_types_and_syntax_errors_end():
    check(f"""{ANIMALS}
    type A B
    type B A
    type C = D
    type D = C
    type E struct{{ *E; F[E] }}
    type F[T any] struct{{ *F[F[T]]; next F[[]T] }}
    type G interface{{ G; H }}
    type H interface{{ G }}
    type I []I
    type J[T J[T]] func(J[T]) J[T]
    func loop[T ~[]T](it T) T {{ return it }}
    var x, y = y, x
    func round(a A, c C, e E, g G, i I) {{
        a.Feed()                       <~ Feed ~> hen cow
        c.Feed()                       <~ Feed ~> hen cow
        e.next.next.Feed()             <~ Feed ~> hen cow
        g.Feed()                       <~ Feed ~> hen cow
        loop(i)[0][0].Feed()           <~ Feed ~> hen cow
        x.Feed()                       <~ Feed ~> hen cow
        Hen{{}}.Feed()                 <~ Feed -> hen
    }}
    func broken( {{ if for
    """)
