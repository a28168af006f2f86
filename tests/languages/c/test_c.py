from graphmind import Workspace
from graphmind.languages.c.resolve import graph
from graphmind.resolve import project
from tests.projects import check, query


def test_a_call_reaches_the_definition_and_static_names_stay_in_their_file():
    check("""
    === include/kiln/heat.h
    #include "units.h"
    int warm(int by);
    int glaze(void);
    extern int embers;
    === include/kiln/units.h
    static inline int celsius(int f) { return f; }    <~ @celsius
    === src/heat.c
    #include <kiln/heat.h>
    int embers = 3;                                   <~ @embers
    static int stoke(void);
    int warm(int by) {                                <~ @warm
        return stoke() + celsius(by);                 <~ stoke -> stoke; celsius -> celsius
    }
    static int
    stoke(void) { return 1; }                         <~ @stoke
    === src/main.c
    #include <stdio.h>
    #include "kiln/heat.h"
    int main(void) {
        warm(embers);                                 <~ warm -> warm; &embers -> embers
        stoke();                                      <~ stoke -> external
        glaze();                                      <~ glaze -> unknown
        puts("hot");                                  <~ puts -> external
    }
    === src/other.c
    int cool(int (*warm)(int)) {
        celsius(1);                                   <~ celsius !> celsius
        return warm(2);                               <~ warm -> unknown
    }
    """)


def test_each_program_links_to_its_own_definition():
    check("""
    === common/log.h
    void die(const char *why);
    void tick(void);
    === pack/main.c
    #include "../common/log.h"
    void die(const char *why) {}       <~ @pack
    int main(void) { usage(); }        <~ usage !> usage
    === pack/work.c
    #include "../common/log.h"
    void work(void) { die("x"); }      <~ die -> pack
    === peek/main.c
    void usage(void) {}                <~ @usage
    int main(void) { return 0; }
    === peek/errors.c
    #include "../common/log.h"
    void die(const char *why) {}       <~ @peek
    === common/log.c
    #include "log.h"
    void log_it(void) {
        die("y");                      <~ die !> pack
        tick();                        <~ tick ~> fast slow
    }
    === clocks/fast.c
    void tick(void) {}                 <~ @fast
    === clocks/slow.c
    void tick(void) {}                 <~ @slow
    """)


def test_macros_are_definitions_and_their_bodies_call():
    check("""
    === mill.h
    struct sack { int (*weigh)(void); };                <~ @weigh; @sack
    int grind(int grain, int fine);
    #define GRIND(grain) grind(grain, 0)                <~ @GRIND; grind -> grind
    #define AS_SACK(p) ((struct sack *)(p))             <~ @AS_SACK
    #define sift(x) sift(x, 1)                          <~ @sifting; sift -> sift
    int (sift)(int x, int y);
    === mill.c
    #include "mill.h"
    int grind(int grain, int fine) { return 0; }        <~ @grind
    #undef sift
    int sift(int x, int y) { return sift(y, x); }       <~ @sift; sift -> sift
    === main.c
    #include "mill.h"
    int run(void *p) {
        GRIND(grind(1, 2));                             <~ GRIND -> GRIND; grind -> grind
        sift(1);                                        <~ sift -> sifting
        (sift)(1, 2);                                   <~ sift -> sift
        return AS_SACK(p)->weigh();                     <~ AS_SACK -> AS_SACK; weigh -> weigh
    }
    """)


def test_a_macros_parameter_is_no_function():
    rows = query(
        """
        === a.c
        int grind(void) { return 0; }
        #define APPLY(grind) grind(1)
        #define NAMED(x) x##grind(1)
        """,
        "SELECT name FROM calls WHERE resolution = 'resolved'",
    )
    assert rows == []


def test_macros_that_decorate_declarations_do_not_hide_them():
    check("""
    === loom.c
    BEGIN_DECLS
    LOOM_API int LOOM_CALL weave(int rows) { return 0; }                      <~ @weave
    LOOM_PUBLIC(char *) dye(const char __user *colour) { return 0; }          <~ @dye
    local unsigned long spin(void) { return 0; }                              <~ @spin
    static void __printf(1, 2) __cold shout(const char *text, ...) {}         <~ @shout
    MAYBE_UNUSED(static struct yarn *wind(int turns)) { return 0; }           <~ @wind
    int knot ARGS((int tight));
    REGISTER(weave)                                                           <~ &weave -> weave
    typedef int (LOOM_CALL *shuttle)(void);
    enum { THREADS(X) LAST };
    int knot(int tight) __releases(lock) {                                    <~ @knot
        BEGIN_UNLOCKED
        weave(1);                                                             <~ weave -> weave
        each_thread(t, all) {
            dye(cast(char *, spin()));                                        <~ dye -> dye; spin -> spin
        }
        each_thread(t, all)
            shout("%" WIDTH "d", wind(1));                                    <~ shout -> shout; wind -> wind
        return knot(0);                                                       <~ knot -> knot
    }
    END_DECLS
    """)


def test_old_style_definitions():
    check("""
    === old.c
    char *
    copy(from, count, step)            <~ @copy
        char *from;
        int count, (*step)();
    {
        step();                        <~ step -> unknown
        return from;
    }
    step(by) int by; { return by; }    <~ @step
    main() {
        copy("a", 1, step);            <~ copy -> copy; &step -> step
    }
    """)


def test_the_default_build_is_resolved_and_the_others_are_possible():
    project = """
    === config.h
    #define LEVEL 2
    #ifdef _WIN32
    #define snprintf _snprintf                 <~ @shim
    #endif
    #ifdef WITH_ALARMS
    #define ARM() 1                            <~ @ARM
    #endif
    === a.c
    #include "config.h"
    #ifdef _WIN32
    static void nap(void) {}                   <~ @windows
    static void wake(void) { nap(); }          <~ nap -> windows
    #elif LEVEL > 1
    static void nap(void) {}                   <~ @high
    #else
    static void nap(void) {}
    #endif
    #if 0
    it's not code: void nap(void) {
    #endif
    #ifdef WIDE
    int rest(long hours) {
    #else
    int rest(int hours) {                      <~ @rest
    #endif
    #ifdef FAST
        if (rest(1)) {                         <~ rest -> rest
    #else
        if (rest(2)) {                         <~ rest -> rest
    #endif
            nap();                             <~ nap -> high
        }
        ARM();                                 <~ ARM -> ARM
        return snprintf(0, 0, "");             <~ snprintf ~> shim
    }
    """
    check(project)
    rows = query(project, "SELECT target_line, resolution FROM calls WHERE line > 20 AND name = 'nap' ORDER BY 1")
    assert rows == [(3, "possible"), (6, "resolved"), (8, "possible")]


def test_files_for_other_platforms_and_stand_ins_for_the_c_library():
    check("""
    === src/io.h
    void flush_all(void);
    === src/unix/io.c
    #include "../io.h"
    void flush_all(void) {}                    <~ @unix
    === src/win/io.c
    #include "../io.h"
    void flush_all(void) {}                    <~ @win
    char *strdup(const char *s) { return 0; }  <~ @strdup
    === src/win/exit.c
    #include "../io.h"
    void leave(void) { flush_all(); }          <~ flush_all -> win
    === src/main.c
    #include <string.h>
    #include "io.h"
    void run(void) {
        flush_all();                           <~ flush_all -> unix
        strdup("a");                           <~ strdup ~> strdup
    }
    """)


def test_fields_through_typedefs_and_opaque_structs_and_functions_in_tables():
    check("""
    === pump.h
    typedef struct pump pump_t, *pump_ref;
    typedef struct { int (*start)(pump_t *); } driver;      <~ @start
    struct stat { int size; };
    pump_ref find_pump(void);
    === pump.c
    #include "pump.h"
    struct pump {
        union { const driver *ops; long spare; };           <~ @ops
        struct { void (*start)(void); } hooks[2];           <~ @hook
    };
    static int prime(pump_t *p) { return 0; }               <~ @prime
    static const driver table[] = {
        { .start = prime },                                 <~ &start -> start; &prime -> prime
        { &prime },                                         <~ &prime -> prime
    };
    void run(void) {
        find_pump()->ops->start(0);                         <~ start -> start; &ops -> ops
        (*find_pump()->hooks[1].start)();                   <~ start -> hook
        stat("a", 0);                                       <~ stat -> external
    }
    """)


def test_included_sources_and_headers_that_do_not_stand_alone():
    check("""
    === part.c
    static int hidden(void) { return 1; }             <~ @hidden
    === steps.h
    static int step(void) { return base(); }          <~ base -> base
    === whole.c
    static int base(void) { return 0; }               <~ @base
    #include "steps.h"
    #include "part.c"
    int all(void) { return hidden(); }                <~ hidden -> hidden
    === loop.h
    #include "loop.h"
    """)


def test_outlines_have_signatures_and_comments():
    rows = query(
        """
        === a.c
        /* How many fit. */
        #define SLOTS 4
        /** Counts the größe. */
        static int count(int *items);
        static int count(int *items) { return 0; }
        typedef struct { int x; } point;
        int later(void);
        """,
        "SELECT qualified_name, kind, signature, doc FROM symbols WHERE kind <> 'module' ORDER BY line, col",
    )
    assert rows == [
        ("SLOTS", "macro", "#define SLOTS 4", "How many fit."),
        ("count", "function", "static int count(int *items)", "Counts the größe."),
        ("point.x", "field", "int x", ""),
        ("point", "struct", "typedef struct", ""),
        ("later", "prototype", "int later(void)", ""),
    ]


def test_functions_that_a_macro_writes():
    check("""
    === bell.h
    void ring_low(int times);
    === bell.c
    #define BELL(pitch) static int tune_##pitch(void) { if (1) { return 0; } } void ring_##pitch(int times) {}
    BELL(low)                          <~ @low
    BELL(high);                        <~ @high
    int tune(void) { return tune_high(); }    <~ tune_high -> high
    === main.c
    #include "bell.h"
    int main(void) {
        ring_low(1);                   <~ ring_low -> low
        tune_low();                    <~ tune_low !> low
    }
    """)


def test_line_endings_a_byte_order_mark_and_wide_characters_keep_positions(tmp_path):
    lines = [
        "#include <stdio.h>",
        *["// a long comment // with marks"] * 40,
        "#define TWICE(x) /* größe */ \\",
        "    (once(x) + 1)",
        "API int once(int x) { return x; }",
        'int main(void) { return /* é */ TWICE("ü"); }',
    ]
    (tmp_path / "a.c").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    with Workspace(tmp_path) as workspace:
        rows = workspace.sql("SELECT name, line, col, target_line FROM calls ORDER BY line", all=True)["rows"]
    assert [tuple(row.values()) for row in rows] == [("once", 43, 5, 44), ("TWICE", 45, 32, 42)]


def write_files(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def targets(root):
    with Workspace(root) as workspace:
        rows = workspace.sql("SELECT file, target_file FROM calls ORDER BY ALL", all=True)["rows"]
    return [tuple(row.values()) for row in rows]


WARM = "static inline int warm(void) { return 1; }\n"
KILN = {
    "lib/coal.h": WARM,
    "lib/fire.h": WARM,
    "include/heat.h": "#include <coal.h>\n",
    "src/one.h": "#include <heat.h>\n",
    "src/two.h": "#include <heat.h>\n",
    "src/a.c": '#include "one.h"\nint a(void) { return warm(); }\n',
    "src/b.c": '#include "two.h"\nint b(void) { return warm(); }\n',
    "src/c.c": '#include "two.h"\nint c(void) { return warm(); }\n',
}


def test_a_nearer_header_reaches_every_file_that_shared_the_choice_of_the_old_one(tmp_path):
    write_files(tmp_path, KILN)
    assert targets(tmp_path) == [(f"src/{name}.c", "lib/coal.h") for name in "abc"]
    write_files(tmp_path, {"src/include/heat.h": "#include <fire.h>\n"})
    assert targets(tmp_path) == [(f"src/{name}.c", "lib/fire.h") for name in "abc"]


def test_letting_everything_go_after_each_file_changes_no_answer_and_loses_no_input(tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "_MANY_HEADERS", 0)
    monkeypatch.setattr(project, "MAX_LOADED_HIGH", 0)
    write_files(tmp_path, KILN)
    assert targets(tmp_path) == [(f"src/{name}.c", "lib/coal.h") for name in "abc"]
    write_files(tmp_path, {"include/heat.h": "#include <fire.h>\n"})
    assert targets(tmp_path) == [(f"src/{name}.c", "lib/fire.h") for name in "abc"]


def test_a_name_that_nothing_declares_is_no_proof_of_another_programs_global():
    check("""
        === tool/main.c
        int queue;  <~ @queue
        void idle(void) {}  <~ @idle
        === lib/lib.c
        #define OWNER(it, field) ((char *) (it) - offsetof(struct task, field))
        void run(void *it) {
            OWNER(it, queue);  <~ &queue !> queue
            OWNER(it, idle);  <~ &idle !> idle
            idle();  <~ idle -> idle
        }
    """)
