// What values pass through in the standard library. A class may have members that are not listed, unless `__others__`
// names the rest of them. A type that is not declared here, such as `Outside`, is simply external.

type Partial<T> = T;
type Required<T> = T;
type Readonly<T> = T;
type NonNullable<T> = T;
type NoInfer<T> = T;
type Pick<T, K> = { [P in K]: T[P] };
type Record<K, V> = { [P in K]: V };
type Omit<T, K> = intrinsic;
type Exclude<T, U> = intrinsic;
type Extract<T, U> = intrinsic;
type ReturnType<F> = intrinsic;
type Parameters<F> = intrinsic;
type InstanceType<C> = intrinsic;
type Awaited<T> = intrinsic;
type AwaitedEach<T> = intrinsic;
type Values<T> = intrinsic;

type ReadonlyArray<T> = Array<T>;
type ArrayLike<T> = Array<T>;
type ReadonlyMap<K, V> = Map<K, V>;
type ReadonlySet<T> = Set<T>;
type PromiseLike<T> = Promise<T>;
type AsyncIterable<T> = Iterable<T>;
type Iterator<T> = Generator<T>;
type IterableIterator<T> = Generator<T>;
type AsyncIterator<T> = Generator<T>;
type AsyncIterableIterator<T> = Generator<T>;
type AsyncGenerator<T> = Generator<T>;
type IteratorResult<T> = { value: T; done: boolean };

interface Iterable<T> {
  __others__: {};
  [Symbol.iterator](): Generator<T>;
}

interface Generator<T> extends Iterable<T> {
  next(value?): IteratorResult<T>;
  toArray(): T[];
}

declare class Array<T> implements Iterable<T> {
  __others__: { length; push; unshift; join; indexOf; lastIndexOf; includes; keys; copyWithin };
  [index: number]: T;
  static isArray(value): value is any[];
  static of<E>(...items: E[]): E[];
  static from<E>(items: Iterable<E>): E[];
  static from<E, R>(items: Iterable<E>, convert: (item: E, at: number) => R): R[];
  at(at): T;
  pop(): T;
  shift(): T;
  slice(from?, to?): T[];
  splice(from, count?, ...items: T[]): T[];
  toSpliced(from, count?, ...items: T[]): T[];
  concat(...others): T[];
  reverse(): T[];
  toReversed(): T[];
  with(at, item: T): T[];
  fill(item: T, from?, to?): T[];
  sort(order?: (a: T, b: T) => number): T[];
  toSorted(order?: (a: T, b: T) => number): T[];
  forEach(visit: (item: T, at: number, all: T[]) => void, receiver?): void;
  map<R>(convert: (item: T, at: number, all: T[]) => R, receiver?): R[];
  flatMap<R>(convert: (item: T, at: number, all: T[]) => R | R[], receiver?): R[];
  flat(depth?): (T extends (infer E)[] ? E : T)[];
  filter<S>(test: (item: T, at: number) => item is S, receiver?): S[];
  filter(test: (item: T, at: number, all: T[]) => any, receiver?): T[];
  find<S>(test: (item: T, at: number) => item is S, receiver?): S;
  find(test: (item: T, at: number, all: T[]) => any, receiver?): T;
  findLast(test: (item: T, at: number) => any, receiver?): T;
  findIndex(test: (item: T, at: number) => any, receiver?): number;
  findLastIndex(test: (item: T, at: number) => any, receiver?): number;
  some(test: (item: T, at: number, all: T[]) => any, receiver?): boolean;
  every(test: (item: T, at: number, all: T[]) => any, receiver?): boolean;
  reduce(step: (total: T, item: T, at: number) => any): T;
  reduce<R>(step: (total: R, item: T, at: number) => R, start: R): R;
  reduceRight(step: (total: T, item: T, at: number) => any): T;
  reduceRight<R>(step: (total: R, item: T, at: number) => R, start: R): R;
  values(): Generator<T>;
  entries(): Generator<[number, T]>;
}

declare class Map<K, V> implements Iterable<[K, V]> {
  constructor(entries?: Iterable<[K, V]>);
  get(key): V;
  set(key: K, value: V): this;
  keys(): Generator<K>;
  values(): Generator<V>;
  entries(): Generator<[K, V]>;
  forEach(visit: (value: V, key: K) => void, receiver?): void;
}

declare class Set<T> implements Iterable<T> {
  constructor(items?: Iterable<T>);
  add(item: T): this;
  keys(): Generator<T>;
  values(): Generator<T>;
  forEach(visit: (item: T) => void, receiver?): void;
}

declare class WeakMap<K, V> extends Map<K, V> {}
declare class WeakSet<T> extends Set<T> {}

declare class WeakRef<T> {
  constructor(target: T);
  deref(): T;
}

declare class Promise<T> {
  __others__: {};
  constructor(start: (resolve: Outside, reject: Outside) => void);
  static resolve<V>(value?: V): Promise<Awaited<V>>;
  static reject(reason?): Promise<never>;
  static all<V>(values: V): Promise<AwaitedEach<V>>;
  static race<V>(values: Iterable<V>): Promise<Awaited<V>>;
  static any<V>(values: Iterable<V>): Promise<Awaited<V>>;
  static allSettled<V>(values: Iterable<V>): Promise<{ status: string; value: Awaited<V>; reason: any }[]>;
  then<R>(next?: (value: T) => R, recover?): Promise<Awaited<R>>;
  catch(recover): Promise<T>;
  finally(after): Promise<T>;
}

declare class Object<K, V> {
  [key: string]: V;
  static keys(object): string[];
  static getOwnPropertyNames(object): string[];
  static values<O>(object: O): Values<O>[];
  static entries<O>(object: O): [string, Values<O>][];
  static fromEntries<E>(entries: Iterable<[any, E]>): { [key: string]: E };
  static freeze<O>(object: O): O;
  static seal<O>(object: O): O;
  static create<O>(prototype: O, properties?): O;
  static getPrototypeOf(object): any;
  static getOwnPropertyDescriptor(object, key): any;
  static defineProperty<O>(object: O, key, property): O;
  static defineProperties<O>(object: O, properties): O;
  static assign<A, B>(target: A, source: B): B & A;
  static assign<A, B, C>(target: A, first: B, second: C, ...others): C & B & A;
}

declare class Proxy<T> {}

declare class String implements Iterable<string> {
  __others__: {
    length; at; charAt; charCodeAt; codePointAt; concat; endsWith; includes; indexOf; lastIndexOf; localeCompare; match;
    matchAll; normalize; padEnd; padStart; repeat; search; slice; startsWith; substr; substring; toLowerCase;
    toUpperCase; toLocaleLowerCase; toLocaleUpperCase; trim; trimEnd; trimStart; trimLeft; trimRight; isWellFormed;
  };
  [index: number]: string;
  split(separator, limit?): string[];
  replace(pattern, replacement: (match: string, first: string, second: string) => any): string;
  replaceAll(pattern, replacement: (match: string, first: string, second: string) => any): string;
}

declare class Number {
  __others__: { toFixed; toPrecision; toExponential };
}

declare class Boolean {
  __others__: {};
}

declare class Function {
  call(...values): any;
  apply(...values): any;
  bind(...values): any;
}

declare class RegExp {}
declare class Date {}
declare class Error {}
declare class TypeError extends Error {}
declare class RangeError extends Error {}
declare class SyntaxError extends Error {}
declare class URL {}
declare class URLSearchParams {}
declare class ArrayBuffer {}
declare class DataView {}
declare class Uint8Array {}
declare class AbortController {}
declare class TextEncoder {}
declare class TextDecoder {}

interface Window {}
declare var window: Window, self: Window, globalThis: Window, global: Window;
declare var JSON: { parse(text, revive?): any; stringify(value, replace?, indent?): string };
declare var arguments: any[];
declare function structuredClone<T>(value: T): T;

declare var Math, Symbol, Reflect, BigInt, Intl, Atomics, WebAssembly, NaN, Infinity, eval, parseInt, parseFloat, isNaN,
  isFinite, encodeURI, decodeURI, encodeURIComponent, decodeURIComponent, escape, unescape, atob, btoa, ReferenceError,
  EvalError, URIError, AggregateError, FinalizationRegistry, SharedArrayBuffer, Int8Array, Int16Array, Int32Array,
  Uint8ClampedArray, Uint16Array, Uint32Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array;
declare var console, setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate, queueMicrotask,
  performance, crypto, fetch, Request, Response, Headers, FormData, Blob, File, FileReader, AbortSignal, Event,
  EventTarget, CustomEvent, MessageChannel, BroadcastChannel, ReadableStream, WritableStream, TransformStream, WebSocket,
  Worker, process, Buffer, require, module, __dirname, __filename, Deno, Bun;
declare var document, navigator, location, history, localStorage, sessionStorage, indexedDB, customElements, alert,
  confirm, prompt, getComputedStyle, matchMedia, requestAnimationFrame, cancelAnimationFrame, requestIdleCallback,
  addEventListener, removeEventListener, postMessage, XMLHttpRequest, DOMParser, Image, Element, HTMLElement,
  MutationObserver, ResizeObserver, IntersectionObserver;
// Test runners and component compilers supply these.
declare var describe, it, test, expect, before, after, beforeEach, afterEach, beforeAll, afterAll, jest, vi,
  defineEmits, defineExpose, defineOptions, defineSlots, defineModel, $effect, $props, $bindable, $inspect;
declare function defineProps<P>(options?): P;
declare function withDefaults<P>(props: P, defaults): P;
declare function $state<T>(value?: T): T;
declare function $derived<T>(value: T): T;
