"""TypeScript: scopes, modules, classes and types."""

from tests.projects import check, query


def test_scopes_hoisting_and_shadowing():
    check("""
        === kiln.ts
        export function fire() {}                       <~ @fire
        export function bake(glaze: () => void) {
          warm();                                       <~ warm -> warm
          function warm() { cool(); }                   <~ @warm; cool -> cool
          const cool = () => fire();                    <~ @cool; fire -> fire
          {
            const fire = () => 1;                       <~ @inner
            fire();                                     <~ fire -> inner
          }
          fire();                                       <~ fire -> fire
          glaze();                                      <~ glaze -> unknown
          [1].forEach((fire: any) => fire());           <~ fire -> unknown; forEach -> external
          try {} catch (fire) { fire(); }               <~ fire -> unknown
          setTimeout(fire);                             <~ setTimeout -> external; &fire -> fire
          setTimeout(function tick() { tick(); });      <~ @tick; tick -> tick
        }
        export function glaze() {}
    """)


def test_imports_in_every_form():
    check("""
        === loom/weave.ts
        export default function () {}                   <~ @default
        export function warp() {}                       <~ @warp
        function hidden() {}                            <~ @hidden
        export { hidden as weft };
        export class Shuttle { fly() {} }               <~ @shuttle
        === loom/index.ts
        export * from "./weave.js";
        export * from "./index";
        export type * from "./weave";
        export * as all from "./weave";
        === legacy.ts
        function spin() {}                              <~ @spin
        export = spin;
        === main.ts
        import weave, { warp as lengthwise } from "./loom/weave";
        import { weft, all, hidden, Shuttle } from "./loom";  <~ &Shuttle -> shuttle
        import spin = require("./legacy");
        import { warp } from "somewhere";
        import { lost } from "./absent";
        weave();                                        <~ weave -> default
        lengthwise();                                   <~ lengthwise -> warp
        weft();                                         <~ weft -> hidden
        hidden();                                       <~ hidden !> hidden
        all.warp();                                     <~ warp -> warp
        spin();                                         <~ spin -> spin
        warp();                                         <~ warp -> external
        lost();                                         <~ lost -> unknown
        async function late(shuttle: import("./loom").Shuttle<() => void>) {
          shuttle.fly();                                <~ fly -> shuttle
          const { warp } = await import("./loom");
          warp();                                       <~ warp -> warp
        }
    """)


def test_paths_workspaces_and_built_folders():
    check("""
        === package.json
        { "name": "mill", "imports": { "#tools/*": "./tools/*.js" } }
        === pnpm-workspace.yaml
        packages:
          - 'parts/*'
        === tools/oil.ts
        export function oil() {}                        <~ @oil
        === parts/wheel/package.json
        { "name": "wheel", "main": "dist/cjs/index.js",
          "exports": { ".": { "types": "./dist/index.d.ts", "import": "./dist/esm/index.mjs" }, "./*": "./dist/*.js" } }
        === parts/wheel/src/index.ts
        export function turn() {}                       <~ @turn
        === parts/wheel/src/axle.ts
        export function grease() {}                     <~ @grease
        === samples/stone/package.json
        { "name": "stone" }
        === samples/stone/index.ts
        export function grind() {}
        === tsconfig.json
        { "files": [], "references": [{ "path": "./tsconfig.app.json" }] }
        === tsconfig.app.json
        { "extends": ["./missing", "./tsconfig.app"],
          "compilerOptions": { "paths": { "a/*": ["./nowhere/*", "./short/*"], "a/b/*": ["./long/*"], "one": [7] } } }
        === short/b/c.ts
        export function sift() {}
        === short/d.ts
        export function weigh() {}                      <~ @weigh
        === long/c.ts
        export function sift() {}                       <~ @sift
        === broken/package.json
        { "name": [
        === run.ts
        import { oil } from "#tools/oil";
        import { turn } from "wheel";
        import { grease } from "wheel/axle";
        import { grind } from "stone";
        import { sift } from "a/b/c";
        import { weigh } from "a/d";
        oil();                                          <~ oil -> oil
        turn();                                         <~ turn -> turn
        grease();                                       <~ grease -> grease
        grind();                                        <~ grind -> external
        sift();                                         <~ sift -> sift
        weigh();                                        <~ weigh -> weigh
    """)


def test_inheritance_statics_and_interfaces():
    check("""
        === boats.ts
        import { Hull } from "shipyard";
        interface Floats {                              <~ @floats
          drift(): void;                                <~ @drift
        }
        abstract class Boat {                           <~ @boat
          static launch() { return new this(); }        <~ @launch
          launch() {}                                   <~ @relaunch
          row(): this { return this; }                  <~ @row
          #bail() {}                                    <~ @bail
          leak = () => this.#bail();                    <~ @leak; #bail -> bail
          get twin(): Boat { return this; }
          set twin(other) {}
        }
        class Canoe extends Boat implements Floats {    <~ @canoe; &Boat -> boat; &Floats -> floats
          constructor() { super(); }                    <~ super -> boat
          drift() { super.row(); }                      <~ @glide; row -> row
          portage() {}                                  <~ @portage
        }
        class Raft extends Hull implements Floats {}
        export function sail(any: Floats, raft: Raft) {
          new Canoe().row().portage();                  <~ Canoe -> canoe; portage -> portage
          Canoe.launch().portage();                     <~ launch -> launch; portage -> portage
          new Canoe().twin.launch();                    <~ launch -> relaunch
          new Canoe().leak();                           <~ leak -> leak
          any.drift();                                  <~ drift -> drift
          raft.drift();                                 <~ drift -> external
        }
    """)


def test_a_call_through_an_interface_may_reach_its_implementations():
    project = """
        === bells.ts
        interface Rings { ring(): void }
        class Bell implements Rings { ring() {} }
        class Phone { ring() {} }
        export const toll = (it: Rings) => it.ring();
    """
    assert query(project, "SELECT resolution, target_line FROM calls ORDER BY 2") == [("resolved", 1), ("possible", 2)]


def test_generics_through_containers_promises_and_closures():
    check("""
        === orchard.ts
        class Pear { peel() {} }                        <~ @peel
        class Plum { peel() {} stone() { return new Pear(); } }  <~ @plum
        class Crate<T = Pear> {
          constructor(public item: T) {}
          map<R>(f: (it: T) => R) { return new Crate(f(this.item)); }
        }
        declare function fetchAs<T>(url: string): Promise<T>;
        async function pick(pears: Pear[], index: Map<string, Plum[]>, table: Record<string, Plum>, crate: Crate) {
          pears[0].peel();                              <~ peel -> peel
          for (const [, [plum]] of index) plum.peel();  <~ peel -> plum
          index.get("a")!.map((it) => it.stone()).forEach((it) => it.peel());  <~ peel -> peel
          Object.values(table).find((it) => it.peel()); <~ peel -> plum
          table.any.peel();                             <~ peel -> plum
          crate.item.peel();                            <~ peel -> peel
          new Crate(new Plum()).map((it) => it.stone()).item.peel();  <~ peel -> peel
          const later = await fetchAs<Plum>("a");
          later.peel();                                 <~ peel -> plum
          fetchAs<Plum>("a").then(async (it) => it.stone()).then((it) => it.peel());  <~ peel -> peel
          const [first, second] = await Promise.all([fetchAs<Pear>("a"), fetchAs<Plum>("b")]);
          second.peel();                                <~ peel -> plum
          pears.reduce((total, it) => total.stone() && total, new Plum());  <~ stone -> plum
          const present = <T>(it: T | undefined): it is T => true;
          [new Plum(), undefined].filter(present)[0].peel();  <~ peel -> plum
          const found = [];
          found.push(new Plum());
          found[0].peel();                              <~ peel -> plum
          if (!crate.item!.peel()) return;              <~ peel -> peel
        }
    """)


def test_overloads_choose_the_result_and_share_one_node():
    check("""
        === shed.ts
        class Rake { use() {} }                         <~ @rake
        class Hoe { use() {} }                          <~ @hoe
        export function tool(name: "rake"): Rake;
        export function tool(name: "hoe"): Hoe;
        export function tool(size: number, spare?: boolean): Rake[];
        export function tool(name: any): any {}         <~ @tool
        interface Maker {
          (name: string): Rake
          <T>(sample: T, copies: number): T
        }
        declare const make: Maker;                      <~ @make
        tool("hoe").use();                              <~ tool -> tool; use -> hoe
        tool(3)[0].use();                               <~ use -> rake
        make("a").use();                                <~ make -> make; use -> rake
        make(new Hoe(), 2).use();                       <~ use -> hoe
    """)


def test_narrowing():
    check("""
        === pets.ts
        class Cat { readonly kind = "cat"; feed() {} purr() {} }  <~ @cat
        class Dog { readonly kind = "dog"; feed() {} }  <~ @dog
        const isCat = (it: unknown): it is Cat => true;
        function assertDog(it: unknown): asserts it is Dog {}
        export function care(pet: Cat | Dog, thing: unknown, many: Cat | Cat[] | string, home: { pet: Cat | Dog }) {
          if (pet instanceof Cat) pet.feed();           <~ feed -> cat
          else pet.feed();                              <~ feed -> dog
          if (pet.kind === "dog") pet.feed();           <~ feed -> dog
          switch (pet.kind) {
            case "cat": pet.feed(); break;              <~ feed -> cat
          }
          if ("purr" in pet) pet.feed();                <~ feed -> cat
          if (isCat(home.pet)) home.pet.feed();         <~ feed -> cat
          isCat(thing) && thing.feed();                 <~ feed -> cat
          thing.feed();                                 <~ feed ~> cat dog
          [pet].filter(isCat)[0].feed();                <~ feed -> cat
          if (Array.isArray(many)) many[0].feed();      <~ feed -> cat
          assertDog(thing);
          thing.feed();                                 <~ feed -> dog
          if (isCat(pet)) return;
          setTimeout(() => pet.feed());                 <~ feed -> dog
        }
    """)


def test_computed_types():
    check("""
        === types.ts
        class Lamp { glow() {} dim() {} }               <~ @lamp
        class Torch { glow() {} }                       <~ @torch
        const build = () => ({ lamp: new Lamp() });
        interface Events { lit: Lamp; lost: Torch }
        declare function on<K extends keyof Events>(name: K, handler: (event: Events[K]) => void): void;
        type Inner<T> = T extends Promise<infer U> ? U : T;
        type Lazy<T> = { [K in keyof T]: () => T[K] };
        type Loop = Loop[] | Loop;
        type Swapped = Omit<Lamp, "glow"> & Torch;
        export function use(a: ReturnType<typeof build>, b: Partial<Events>, c: Inner<Promise<Torch>>, d: Lazy<Events>,
                            e: Swapped, f: Pick<Lamp, "dim">, g: InstanceType<typeof Torch>, h: Loop) {
          a.lamp.glow();                                <~ glow -> lamp
          b.lost?.glow();                               <~ glow -> torch
          c.glow();                                     <~ glow -> torch
          d.lit().glow();                               <~ glow -> lamp
          e.glow(); e.dim();                            <~ glow -> torch; dim -> lamp
          f.dim();                                      <~ dim -> lamp
          g.glow();                                     <~ glow -> torch
          h.glow();                                     <~ glow !> lamp torch
          on("lost", (event) => event.glow());          <~ glow -> torch
        }
    """)


def test_context_gives_types_to_closures_and_literals():
    check("""
        === post.ts
        class Letter { seal() {} }                      <~ @seal
        class Parcel { seal() {} }
        type Handler = (letter: Letter) => void;
        interface Hooks { before(letter: Letter): void; after?: Handler }
        interface Step<A, B> { (input: A): B }
        declare function step<A, B>(run: (input: A) => B): Step<A, B>;
        declare function chain<B>(first: Step<Letter, B>): B;
        declare function install(hooks: Hooks, bound?: (this: Letter) => void): void;
        export const stamp: Handler = (it) => it.seal();  <~ @stamp; seal -> seal
        const maker = (): Handler => (it) => it.seal(); <~ seal -> seal
        install({ before(it) { it.seal(); },            <~ seal -> seal
                  after: (it) => it.seal() },           <~ seal -> seal
                function () { this.seal(); });          <~ seal -> seal
        chain(step((it) => it.seal()));                 <~ seal -> seal
        stamp(new Letter());                            <~ stamp -> stamp
        class Office {
          constructor(private spare = new Letter(), private onSend = stamp) {}
          send() { this.spare.seal(); this.onSend(); }  <~ seal -> seal; onSend !> stamp
        }
    """)


def test_namespaces_merging_and_ambient_declarations():
    check("""
        === env.d.ts
        declare function track(name: string): void;     <~ @track
        declare module "beacon" {
          function flash(): void;                       <~ @flash
        }
        interface Window { report(): void }             <~ @report
        === map.ts
        export class Atlas { open() {} }                <~ @atlas
        export interface Atlas { fold(): void }         <~ @fold
        export namespace Atlas {
          export function blank() { return new Atlas(); }  <~ @blank
        }
        export namespace Atlas.Pages {
          export const first = () => blank();           <~ @first; blank -> blank
        }
        export interface Pin { drop(): void }           <~ @drop
        export const Pin = { make(): Pin { return null!; } };  <~ @make
        export enum Scale { Large }                     <~ @large
        === plugin.ts
        import "./map";
        declare module "./map" {
          interface Atlas { zoom(): Atlas }             <~ @zoom
        }
        declare global { interface Array<T> { last(): T } }  <~ @last
        === trip.ts
        import { Atlas, Pin, Scale } from "./map";
        import { flash } from "beacon";
        Atlas.blank().fold();                           <~ blank -> blank; fold -> fold
        Atlas.Pages.first().zoom().open();              <~ first -> first; zoom -> zoom; open -> atlas
        [Pin.make()].last().drop();                     <~ make -> make; last -> last; drop -> drop
        track(Scale.Large);                             <~ track -> track; &Large -> large
        flash(); window.report();                       <~ flash -> flash; report -> report
    """)


def test_decorators_and_mixins():
    check("""
        === shop.ts
        function sealed(target: any) {}                 <~ @sealed
        const logged = (level: number) => sealed;       <~ @logged
        function Priced<T extends new () => {}>(Base: T) {
          return class extends Base { price() {} };     <~ @price
        }
        class Item { wrap() {} }                        <~ @wrap
        @sealed                                         <~ sealed -> sealed
        export class Toy extends Priced(Item) {
          @logged(1)                                    <~ logged -> logged
          sell(@logged(2) count: number) {              <~ logged -> logged
            this.price(); this.wrap();                  <~ price -> price; wrap -> wrap
          }
        }
    """)


def test_elements_and_hooks():
    check("""
        === page.tsx
        import React, { createContext, useCallback, useContext, useRef, FC } from "react";
        class Cart { empty() {} }                       <~ @empty
        const Shop = createContext<Cart | null>(null);
        function List(props: { render: (cart: Cart) => void }) { return <ul />; }  <~ @list
        const Row: FC<{ cart: Cart }> = ({ cart }) => <li onClick={() => cart.empty()} />;  <~ @row; empty -> empty
        export function Page() {
          const held = useRef<Cart>(null);              <~ useRef -> external
          const reset = useCallback(() => held.current?.empty(), []);  <~ @reset; empty -> empty
          useContext(Shop).empty();                     <~ empty -> empty
          reset();                                      <~ reset -> reset
          return (
            <React.Fragment>                            <~ Fragment -> external
              <List render={(cart) => cart.empty()} />  <~ List -> list; empty -> empty
              <Row />                                   <~ Row -> row
            </React.Fragment>
          );
        }
    """)


def test_definitions_carry_their_signature_and_comment():
    project = """
        === src/tides/index.ts
        /** Tells the height. */
        export const height = async (hour: number): Promise<number> => table!.at(hour);
        export class Gauge<in out T> extends Post {
          // In metres.
          @unit() level = base!.level;
          read(at: Date): T {}
        }
    """
    assert query(
        project, "SELECT qualified_name, kind, signature, doc FROM symbols WHERE parent_id > 0 ORDER BY line"
    ) == [
        ("tides.height", "function", "height = async (hour: number): Promise<number>", "Tells the height."),
        ("tides.Gauge", "class", "class Gauge<in out T> extends Post", ""),
        ("tides.Gauge.level", "field", "@unit() level = base!.level", "In metres."),
        ("tides.Gauge.read", "method", "read(at: Date): T", ""),
    ]


def test_a_rest_parameter_of_tuple_type_declares_one_parameter_for_each_item():
    check("""
        === app.ts
        class Request { read() {} }                     <~ @read
        class Reply { send() {} }                       <~ @send
        class Failure { log() {} }                      <~ @log
        type Step<T> = (given: T) => void;
        interface Route {
          <M>(...steps: [Step<Failure> & M, Step<Failure>]): Failure;
          (path: string, ...steps: [Step<Request>, Step<Reply>?]): Request;
          (path: string, ...steps: [first: Step<Reply>, second: Step<Reply>, third: Step<Failure>]): Reply;
        }
        declare const get: Route;
        get('/', (a) => a.read())                       <~ read -> read
          .read();                                      <~ read -> read
        get('/', (a) => a.read(), (b) => b.send());     <~ read -> read; send -> send
        get('/', () => {}, () => {}, (c) => c.log())    <~ log -> log
          .send();                                      <~ send -> send
    """)
