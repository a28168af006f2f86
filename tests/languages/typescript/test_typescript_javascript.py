"""JavaScript: CommonJS, prototypes and JSDoc; Vue and Svelte components."""

from tests.projects import check, query


def test_commonjs():
    check("""
        === hive/app.js
        var app = exports = module.exports = {};
        app.start = function start() { this.hum(); };   <~ @start; hum -> hum
        app.hum = app.buzz = function () {};            <~ @hum
        === hive/index.js
        exports = module.exports = create;
        function create() { return require("./app"); }  <~ @create
        exports.Bee = class { sting() {} };             <~ @bee
        exports.count = void 0;
        exports.count = () => exports.Bee;              <~ @count
        === built.js
        Object.defineProperty(exports, "__esModule", { value: true });
        __exportStar(require("./hive"), exports);
        const app_1 = require("./hive/app");
        Object.defineProperty(exports, "go", { get: function () { return app_1.start; } });
        === keeper.js
        const hive = require("./hive"), Bee = require("./hive").Bee;
        const built = require("./built");
        const { readFile } = require("node:fs");
        hive().start();                                 <~ hive -> create; start -> start
        hive().buzz();                                  <~ buzz -> hum
        new Bee().sting();                              <~ Bee -> bee; sting -> bee
        (0, built.count)();                             <~ count -> count
        built.go();                                     <~ go -> start
        readFile();                                     <~ readFile -> external
        === modern.mjs
        import hive, { count } from "./hive/index.js";
        hive(); count();                                <~ hive -> create; count -> count
    """)


def test_prototypes():
    check("""
        === clock.js
        const util = require("util");
        const kSpring = Symbol();
        module.exports = Clock;
        Clock.prototype.tick = function () { this.gear.turn(); };  <~ @tick; turn -> turn
        function Clock() {                              <~ @clock
          this.gear = new Gear();
          this[kSpring] = new Gear();
          this.tick = this.tick.bind(this);
        }
        Clock.now = function () { return new Clock(); };  <~ @now
        function Gear() {}
        Gear.prototype = { constructor: Gear, turn() {} };  <~ @turn
        function Alarm() { Clock.call(this); }          <~ Clock -> clock
        util.inherits(Alarm, Clock);                    <~ &Clock -> clock
        var proto = Alarm.prototype;
        proto.ring = function () { this.tick(); this[kSpring].turn(); };  <~ @ring; tick -> tick; turn -> turn
        function Timer() {}
        Timer.prototype = Object.create(Alarm.prototype);
        Object.assign(Timer.prototype, { stop() { this.ring(); } });  <~ ring -> ring
        for (const name of []) Timer.prototype[name] = function () { this.ring(); };  <~ ring -> ring
        === chime.js
        const Clock = require("./clock");
        Clock.prototype.chime = function () { this.tick(); };  <~ @chime; tick -> tick
        Array.prototype.includes = function () {};      <~ @includes
        === tower.js
        const Clock = require("./clock");
        Clock.now().chime();                            <~ now -> now; chime -> chime
        [].includes(1);                                 <~ includes !> includes
    """)


def test_objects_closures_and_unknown_receivers():
    check("""
        === pond.js
        class Frog { hop() {} }                         <~ @frog
        class Toad { hop() {} }                         <~ @toad
        const pond = (function () {
          const api = {};
          api.fill = function () { api.drain(); };      <~ @fill; drain -> drain
          api.drain = () => new Frog();                 <~ @drain
          return api;
        })();
        const base = { skim() {} };                     <~ @skim
        const net = { ...base, cast() { this.skim(); } };  <~ skim -> skim
        export function visit(guest, spare = new Toad(), skimmer = base) {
          pond.fill();                                  <~ fill -> fill
          pond.drain().hop();                           <~ hop -> frog
          guest.hop();                                  <~ hop ~> frog toad
          spare.hop();                                  <~ hop -> toad
          skimmer.skim();                               <~ skim !> skim
          let it = new Frog();
          it = new Toad();
          it.hop();                                     <~ hop -> toad
          [1].forEach(function () { this.hop(); });     <~ hop ~> frog toad
          if (guest) { var late = new Frog(); }
          late.hop();                                   <~ hop -> frog
        }
    """)


def test_scripts_share_their_globals_but_modules_do_not():
    check("""
        === a.js
        function greet() {}                             <~ @greet
        var Town = Town || {};
        window.wave = function () {};                   <~ @wave
        === b.js
        Town.bell = function () {};                     <~ @bell
        === c.js
        greet(); wave(); Town.bell();                   <~ greet -> greet; wave -> wave; bell -> bell
        secret();                                       <~ secret !> secret
        === d.js
        export function secret() {}                     <~ @secret
        greet();                                        <~ greet !> greet
    """)


def test_types_in_comments():
    check("""
        === ink.js
        export class Pen { write() {} }                 <~ @pen
        export class Quill { write() {} }               <~ @quill
        /**
         * @typedef {Object} Desk
         * @property {Array.<Quill>} quills
         */
        === study.js
        /** @import { Desk } from "./ink.js" */
        import { Pen } from "./ink.js";
        /**
         * @template T
         * @param {T[]} items
         * @param {(item: T) => void} visit
         * @returns {T}
         */
        function each(items, visit) {}
        /**
         * @param {?Pen} pen                            <~ &Pen -> pen
         * @param {Desk} [desk]
         * @param {object} spare
         * @param {import("./ink.js").Quill} spare.quill
         * @param {{ broken} other
         */
        export function work(pen, desk, { quill }, other) {
          pen.write();                                  <~ write -> pen
          each(desk.quills, (it) => it.write());        <~ write -> quill
          each([pen]).write();                          <~ write -> pen
          quill.write();                                <~ write -> quill
          /** @type {Pen} */ (other).write();           <~ write -> pen
          other.write();                                <~ write ~> pen quill
        }
        class Clerk {
          constructor(given) {
            /** @type {Map<string, Pen>} */
            this.pens = given;
          }
          sign() { this.pens.get("a").write(); }        <~ write -> pen
        }
    """)


def test_reserved_words_as_exports():
    check("""
        === build.js
        function branch() {}                            <~ @branch
        export { branch as if };
        === use.js
        import * as build from "./build.js";
        build.if();                                     <~ if -> branch
    """)


def test_vue_components():
    check("""
        === src/tea.ts
        export class Pot { pour() {} }                  <~ @pour
        export function steep() {}                      <~ @steep
        === src/TeaCup.vue
        <template>                                      <~ @cup
          <p @click="sip">é {{ refill(1) }}</p>         <~ &sip -> sip; refill -> refill
        </template>
        <script>
        export default {
          mounted() { this.sip(); },                    <~ sip -> sip
          methods: {
            sip() { this.refill(); },                   <~ @sip; refill -> refill
            refill() {},                                <~ @refill
          },
        };
        </script>
        === src/Tray.vue
        <!-- <script>broken(</script> -->
        <script setup lang="ts" generic="T extends Array<string>">
        import { ref } from "vue";
        import TeaCup from "./TeaCup.vue";
        import { Pot, steep } from "@/tea";
        const pot = ref<Pot>();
        pot.value.pour()                                <~ pour -> pour
        </script>
        <template>
          <TeaCup :hot="steep()" v-for="(a, b) of c" /> <~ TeaCup -> cup; steep -> steep
          <tea-cup                                      <~ tea-cup -> cup
            @done="steep(" />
        </template>
        <style>p { color: steep() }</style>
    """)


def test_svelte_components():
    project = """
        === src/lib/kite.js
        export function fly() {}                        <~ @fly
        === src/Tail.svelte
        <p>tail</p>                                     <~ @tail
        === src/Sky.svelte
        <script lang="ts">
          import Tail from "./Tail.svelte";
          import { fly } from "$lib/kite";
          function gust(speed: number) { fly(); }       <~ @gust; fly -> fly
        </script>
        {#if gust(1)}                                   <~ gust -> gust
          <Tail on:click={() => { fly(); }} />          <~ Tail -> tail; fly -> fly
        {/if}
        {#each gust(2) as item (item.id)}{item}{/each}  <~ gust -> gust
    """
    check(project)
    assert query(project, "SELECT path FROM files WHERE problem IS NOT NULL") == []
