from tests.projects import check, query


def test_namespaces_aliases_and_using():
    check("""
    === farm.hpp
    #define FARM_BEGIN_NAMESPACE namespace farm { inline namespace v2 {
    #define FARM_END_NAMESPACE } }
    FARM_BEGIN_NAMESPACE
    void sow();
    namespace barn { struct Hay {}; void stack(Hay); }
    FARM_END_NAMESPACE
    namespace town { void sow(); }
    === farm.cpp
    #include "farm.hpp"
    namespace { void rake() {} }                     <~ @rake
    void farm::sow() { rake(); }                     <~ @sow; rake -> rake
    namespace farm::barn { void stack(Hay) {} }      <~ @stack
    namespace town { void sow() {} }                 <~ @town
    === main.cpp
    #include "farm.hpp"
    namespace fb = farm::barn;
    void one(int farm) {
        farm::sow();                                 <~ sow -> sow
        fb::Hay hay;
        stack(hay);                                  <~ stack -> stack
        rake();                                      <~ rake !> rake
    }
    void two() { using namespace town; sow(); }      <~ sow -> town
    void three() { using farm::sow; sow(); }         <~ sow -> sow
    === more.cpp
    #include "farm.hpp"
    using namespace farm;
    void four() { sow(); ::town::sow(); }            <~ sow -> sow town
    """)


def test_members_inheritance_and_dispatch():
    project = """
    === shape.h
    class Pen;
    class SHAPE_API Shape {                                        <~ @Shape
        Q_OBJECT
    public:
        explicit Shape(int sides);
        virtual void draw() const = 0;                             <~ @draw
        void move(int by = 1) GUARDED_BY(lock);
        Pen *pen();
    };
    struct Ring final : Shape {                                    <~ @Ring; &Shape -> Shape
        Ring() : Shape(0) {}                                       <~ Shape -> Shape
        void draw() const override;
        void move(int by);
    };
    === pen.h
    class Pen { public: void lift() {} };                          <~ @lift
    === shape.cc
    #include "shape.h"
    #include "pen.h"
    Shape::Shape(int sides) {}
    void Shape::move(int steps) { pen()->lift(); }                 <~ @move; lift -> lift
    void Ring::draw() const {}                                     <~ @ring
    void Ring::move(int by) { Shape::move(); this->draw(); }       <~ move -> move; draw -> ring
    void show(Shape &shape, int n) {
        shape.draw();                                              <~ draw -> draw
        shape.move();                                              <~ move -> move
        auto made = new Ring();                                    <~ Ring -> Ring
        made->draw();                                              <~ draw -> ring
    }
    """
    check(project)
    assert query(project, "SELECT name, line, target_line FROM calls WHERE resolution = 'possible'") == [("draw", 8, 5)]


def test_overloads_by_arity_type_constness_and_value_category():
    check("""
    === pour.cpp
    #include <string>
    struct Cup { Cup(const char *name); };
    struct Mug : Cup { using Cup::Cup; };
    void pour(int);
    void pour(int amount) {}                    <~ @int
    void pour(double) {}                        <~ @double
    void pour(const Cup &) {}                   <~ @cup
    void pour(Cup *, bool all = true) {}        <~ @pointer
    template <class T> void pour(T, T, T) {}    <~ @three
    void keep(const std::string &) {}           <~ @copy
    void keep(std::string &&) {}                <~ @take
    struct Tray {
        Cup &top();                             <~ @top
        const Cup &top() const;                 <~ @const
    };
    void serve(Mug mug, Tray tray, const Tray &fixed, std::string text, Foreign odd) {
        pour('a');                              <~ pour -> int
        pour(1.5f);                             <~ pour -> double
        pour(mug);                              <~ pour -> cup
        pour("tea");                            <~ pour -> cup
        pour(&mug);                             <~ pour -> pointer
        pour(1, 2, 3);                          <~ pour -> three
        pour(odd);                              <~ pour ~> int double cup pointer
        keep(text);                             <~ keep -> copy
        keep(std::move(text));                  <~ keep -> take; move -> external
        tray.top();                             <~ top -> top
        fixed.top();                            <~ top -> const
    }
    """)


def test_containers_smart_pointers_and_deduction():
    check("""
    === hive.cpp
    #include <map>
    struct Bee { void hum() {} void get() {} };                    <~ @hum
    template <class T> struct Cell { T *operator->(); T &bee(); };
    template <class T> T first(const std::vector<T> &all);
    using Swarm = std::vector<std::unique_ptr<Bee>>;
    void visit(Swarm &swarm, std::map<int, Bee> named, Cell<Bee> cell, std::vector<Bee> *plain) {
        for (auto &bee : swarm) bee->hum();                        <~ hum -> hum
        swarm[0].get()->hum();                                     <~ hum -> hum; get -> external
        for (auto &[id, bee] : named) bee.hum();                   <~ hum -> hum
        std::map<int, Bee>::iterator at = named.find(1);
        at->second.hum();                                          <~ hum -> hum
        cell->hum();                                               <~ hum -> hum
        (*plain)[0].hum();                                         <~ hum -> hum
        first(*plain).hum();                                       <~ hum -> hum
        std::make_shared<Bee>()->hum();                            <~ hum -> hum
        auto pick = [&, own = cell](Bee &other) {
            other.hum();                                           <~ hum -> hum
            return own.bee();
        };
        pick(cell.bee()).hum();                                    <~ hum -> hum
        static_cast<Bee *>(nullptr)->hum();                        <~ hum -> hum
    }
    template <class T> void poke(T any) { any.hum(); }             <~ hum ~> hum
    """)


def test_templates_and_their_specialisations():
    check("""
    === box.hpp
    template <class T> struct Box {
        void open();
        void shut() { open(); }                                    <~ @shut; open -> open
    };
    template <class U> void Box<U>::open() { shut(); }             <~ @open; shut -> shut
    template <> struct Box<bool> { void open() {} };               <~ @bool
    template <class T> struct Box<T *> { void open() {} };         <~ @pointer
    template <int N> struct Loop : Loop<N - 1> {};
    inline void use(Box<int> a, Box<bool> b, Box<char *> c, Loop<3> loop) {
        a.open();                                                  <~ open -> open
        b.open();                                                  <~ open -> bool
        c.open();                                                  <~ open -> pointer
        loop.open();                                               <~ open !> open
    }
    """)


def test_constructors_local_classes_fixtures_and_c_linkage():
    check("""
    === gauge.h
    #ifndef GAUGE_H
    #define GAUGE_H
    #ifdef __cplusplus
    extern "C" {
    #endif
    int read_gauge(int channel);
    #ifdef __cplusplus
    }
    #endif
    #endif
    === gauge.c
    int read_gauge(int channel) { return 0; }                      <~ @read
    === gauge_test.cc
    #include "gauge.h"
    struct Lock { Lock(int a, int b); void free() {} };            <~ @Lock; @free
    class Rig { public: struct Parts; Parts *parts; void reset() {} };    <~ @reset
    struct Rig::Parts { Parts(int n) : count(n) {} int count; void oil() {} };    <~ @oil; &count -> oil
    TEST_F(Rig, Reads) {
        int a = read_gauge(1), b = 2;                              <~ read_gauge -> read
        Lock held(a, b);                                           <~ Lock -> Lock
        held.free();                                               <~ free -> free
        reset();                                                   <~ reset -> reset
        parts->oil();                                              <~ oil -> oil
        struct Probe { void operator()(const Lock &lock) {} };     <~ @probe
        Probe probe;
        probe(held);                                               <~ probe -> probe
    }
    """)
