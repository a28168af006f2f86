from tests.projects import check, query


def test_namespaces_aliases_and_the_global_fallback():
    check(r"""
    === lib/kiln.php
    <?php
    namespace Pottery\Firing;
    const HEAT = 900;                                      <~ @HEAT
    function fire() {}                                     <~ @fire
    function strlen($text) {}                              <~ @strlen
    class Kiln { static function light() {} }              <~ @Kiln
    === lib/global.php
    <?php
    function fire() {}                                     <~ @global_fire
    function cool() {}                                     <~ @cool
    define('GLAZE', 1);                                    <~ @GLAZE
    class Kiln {}                                          <~ @GlobalKiln
    === shop.php
    <?php
    namespace Pottery {
        use Pottery\Firing\{Kiln as Oven, function fire as bake, const HEAT};   <~ &Kiln -> Kiln
        use Pottery\Firing as F;
        bake(HEAT, GLAZE);                                 <~ bake -> fire; &HEAT -> HEAT; &GLAZE -> GLAZE
        fire();                                            <~ fire -> global_fire
        Firing\fire();                                     <~ fire -> fire
        namespace\Firing\FIRE();                           <~ FIRE -> fire
        new F\Kiln;                                        <~ Kiln -> Kiln
        OVEN::Light();                                     <~ Light -> Kiln
        new Kiln;                                          <~ Kiln -> external
        new \Kiln;                                         <~ Kiln -> GlobalKiln
        strlen('');                                        <~ strlen -> external
        array_map('cool', []);                             <~ &cool -> cool
    }
    namespace Pottery\Firing {
        strlen('');                                        <~ strlen -> strlen
        \strlen('');                                       <~ strlen -> external
        new Oven;                                          <~ Oven -> external
    }
    """)


def test_namesakes_are_told_apart_by_composer_and_includes():
    check(r"""
    === north/composer.json
    {"autoload": {"psr-4": {"App\\": ["lib/", "src/"]}}, "autoload-dev": []}
    === north/src/Mill.php
    <?php namespace App; class Mill { function grind() {} }    <~ @north
    === north/old/Mill.php
    <?php namespace App; class Mill { function grind() {} }    <~ @old
    === north/run.php
    <?php (new App\Mill)->grind();                             <~ Mill -> north; grind -> north
    === south/composer.json
    {"autoload": broken
    === south/run.php
    <?php (new App\Mill)->grind();                             <~ grind ~> north old
    === south/deep/pinned.php
    <?php require_once dirname(__DIR__) . '/setup.php';
    (new App\Mill)->grind();                                   <~ grind -> old
    === south/setup.php
    <?php include('north/old/Mill.php');
    """)


def test_traits_parents_and_late_binding():
    check(r"""
    === a.php
    <?php
    trait Loud {
        function speak() {}                                <~ @loud
        function again(): static { return $this; }
        abstract function name();
    }
    trait Soft { function speak() {} }                     <~ @soft
    interface Named { function name(); }                   <~ @Named
    class Animal implements Named {
        function name() {}                                 <~ @name
        function speak() {}                                <~ @animal
        static function make(): static { return new static; }
        static function kind() {}                          <~ @kind
        function describe() {
            self::kind();                                  <~ kind -> kind
            $this->fetch();                                <~ fetch ~> fetch
        }
    }
    class Dog extends Animal {
        use Loud, Soft { Soft::speak insteadof Loud; Loud::speak as protected bark; }
        function fetch() {                                 <~ @fetch
            $this->speak();                                <~ speak -> soft
            $this->bark();                                 <~ bark -> loud
            parent::speak();                               <~ speak -> animal
            $this->name();                                 <~ name -> name
        }
    }
    Dog::make()->again()?->fetch();                        <~ fetch -> fetch
    function greet(Named $it) { $it->name(); }             <~ name -> Named
    $pup = new class extends Dog { function nap() {} };    <~ @nap
    $pup->nap(); $pup->fetch();                            <~ nap -> nap; fetch -> fetch
    enum Size: int {
        case Small = 1;                                    <~ @Small
        function label() {}                                <~ @label
    }
    Size::Small->label();                                  <~ label -> label; &Small -> Small
    Size::from(1)->label();                                <~ label -> label; from -> external
    foreach (Size::cases() as $size) $size->label();       <~ label -> label
    """)


TOOLS = r"""
    === tools.php
    <?php
    class Saw { function run() {} }                        <~ @saw
    class Drill {
        function run() {}                                  <~ @drill
        function __invoke(): Saw {}                        <~ @invoke
    }"""


def test_properties_are_typed_by_declaration_comment_or_assignment():
    check(
        TOOLS
        + r"""
    class Bench {
        public ?Saw $typed;
        /** @var Drill */
        public $documented;
        private $assigned;
        protected $shared;
        private array $rack = [];
        private static $only;
        function work($other) {
            $this->typed->run();                           <~ run -> saw
            $this->documented->run();                      <~ run -> drill
            $this->promoted->run();                        <~ run -> drill
            $this->assigned->run();                        <~ run -> saw
            $this->undeclared->run();                      <~ run -> saw
            $this->rack['top']->run();                     <~ run -> saw
            $this->shared->run();                          <~ run ~> saw drill
            (self::$only ??= new Drill)->run();            <~ run -> drill
            $other->run();                                 <~ run ~> saw drill
            $this->typed();                                <~ typed -> unknown
        }
        function __construct(private readonly Drill $promoted, Saw $saw) {
            $this->assigned = $this->undeclared = $this->shared = $this->rack[] = $saw;
        }
    }
    === sub.php
    <?php
    class Stand extends Bench { function fit() { $this->shared = new Drill; } }
    """
    )


def test_doc_comments_and_generics():
    check(
        TOOLS
        + r"""
    /**
     * @template T
     * @implements IteratorAggregate<int, T>
     * @method static Saw spare()                          <~ @spare
     * @property-read Drill $top
     */
    class Box implements IteratorAggregate {
        /** @return T|null */
        function first() {}
        /**
         * @template U
         * @param class-string<U> $class
         * @return U
         */
        function make(string $class): object {}
        /** @param callable(T): void $visit */
        function each(callable $visit) {}
    }
    /** @extends Box<Saw> */
    class SawBox extends Box {}
    interface Keeper {
        /** @return Drill[] */
        function all(): array;
    }
    class Shed implements Keeper { function all(): array { return load(); } }
    /**
     * @param Saw[] $saws
     * @param array<string, list<Drill>> $nested
     * @param array{left: Saw, right?: Drill} $pair
     * @param Box<Drill> $box
     * @param Drill $wrong
     */
    function work(array $saws, $nested, $pair, Box $box, SawBox $set, Saw $wrong, Shed $shed) {
        foreach ($saws as $key => $saw) $saw->run();       <~ run -> saw
        $nested['a'][0]->run();                            <~ run -> drill
        ['right' => $right] = $pair;
        $right->run();                                     <~ run -> drill
        $box->first()->run();                              <~ run -> drill
        foreach ($set as $each) $each->run();              <~ run -> saw
        $box->make(Saw::class)->run();                     <~ run -> saw
        $set->each(fn ($it) => $it->run());                <~ run -> saw
        Box::spare()->run();                               <~ spare -> spare; run -> saw
        $box->top->run();                                  <~ run -> drill
        $wrong->run();                                     <~ run -> saw
        $shed->all()[0]->run();                            <~ run -> drill
        array_map(fn ($it) => $it->run(), $saws);          <~ run -> saw
        array_pop($saws)->run();                           <~ run -> saw
        array_merge($saws, load())[0]->run();              <~ run ~> saw drill
        /** @var Drill $found */
        $found = load();
        $found->run();                                     <~ run -> drill
    }
    """
    )


def test_flow_closures_and_callables():
    check(
        TOOLS
        + r"""
    function both() { return [new Saw, new Drill]; }       <~ @both
    function many() { yield new Drill; }
    $outer = new Saw;
    function work($it, Saw|Drill $either, string $name) {
        $outer->run();                                     <~ run ~> saw drill
        if ($it instanceof Saw) $it->run();                <~ run -> saw
        $it->run();                                        <~ run ~> saw drill
        $either->run();                                    <~ run ~> saw drill
        $either instanceof Saw ? 1 : $either->run();       <~ run -> drill
        match (true) { $it instanceof Drill => $it->run(), default => 1 }; <~ run -> drill
        switch (true) {
            case $it instanceof Drill:
            case $it instanceof Saw: $it->run();           <~ run ~> saw drill
        }
        if (!$it instanceof Drill) { throw new Error; }
        $it->run();                                        <~ run -> drill
        $it()->run();                                      <~ it -> invoke; run -> saw
        [, $second] = both();
        $second->run();                                    <~ run -> drill
        foreach (many() as $one) $one->run();              <~ run -> drill
        $saw = new Saw;
        $f = function () use ($saw) { $saw->run(); };      <~ run -> saw
        $g = function () { $saw->run(); };                 <~ run ~> saw drill
        $h = function () use ($saw) { $saw = new Drill; };
        $later = $saw->run(...);                           <~ &run -> saw
        $later();                                          <~ later -> saw
        register([$saw, 'run']);                           <~ &run -> saw
        $k = function () use (&$saw) { $saw = new Drill; };
        $saw->run();                                       <~ run ~> saw drill
        $class = Saw::class;
        (new $class)->run();                               <~ run -> saw
        $class = $name ?: Saw::class;
        (new $class)->run();                               <~ run ~> saw drill
        try {} catch (Drill $error) { $error->run(); }     <~ run -> drill
    }
    """
    )


def test_definitions_carry_their_namespace_signature_and_doc():
    rows = query(
        r"""
        === src/Loom.php
        <?php
        namespace Mill\Floor;
        class Loom {
            /** Weaves a row. */
            #[Pure]
            public function weave(int $rows): void {}
        }
        """,
        "SELECT qualified_name, signature, doc FROM symbols WHERE kind = 'method'",
    )
    assert rows == [("Mill.Floor.Loom.weave", "public function weave(int $rows): void", "Weaves a row.")]


def test_cycles_and_broken_code_end():
    check(r"""
    === a.php
    <?php
    /** @param array<array{a: (Hen is */
    class Hen extends Egg { use Hen; function lay() { return $this->lay()->lay(); } }   <~ @lay
    class Egg extends Hen {}
    (new Egg)->lay();                                      <~ lay -> lay
    function broken( { $a-> ; new ; foreach ( as ) }
    """)


def test_globals_outside_writes_and_the_users_of_a_trait():
    check(
        TOOLS
        + r"""
    $saw = new Saw;
    $mixed = new Saw;
    trait Cuts { function cut() { $this->blade()->run(); } }   <~ blade -> blade; run -> saw
    class Bench {
        use Cuts;
        public $open;
        function blade(): Saw { $this->open = new Saw; }   <~ @blade
    }
    === work.php
    <?php
    function work(Bench $bench, $anything) {
        global $saw, $mixed, $unset;
        $saw->run();                                       <~ run -> saw
        $mixed->run();                                     <~ run ~> saw drill
        $unset->run();                                     <~ run ~> saw drill
        $bench->open->run();                               <~ run ~> saw drill
        $mixed = $anything->open = new Drill;
    }
    """
    )
