// The parts of Vue that hand a program's own values back to it.

export interface Ref<T> {
  value: T;
}

export type ShallowRef<T> = Ref<T>;
export type ComputedRef<T> = Ref<T>;

export function ref<T>(initial?: T): Ref<T>;
export function shallowRef<T>(initial?: T): Ref<T>;
export function computed<T>(compute: () => T): Ref<T>;
export function unref<T>(value: T | Ref<T>): T;
export function reactive<T>(value: T): T;
export function shallowReactive<T>(value: T): T;
export function readonly<T>(value: T): T;
export function markRaw<T>(value: T): T;
export function toRaw<T>(value: T): T;
export function inject<T>(key, fallback?: T): T;
