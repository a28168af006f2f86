// The parts of Angular that hand a program's own values back to it.

export interface Signal<T> {
  (): T;
}

export type WritableSignal<T> = Signal<T>;

export function inject<T>(token: new () => T, options?): T;
export function signal<T>(initial: T, options?): Signal<T>;
export function computed<T>(compute: () => T, options?): Signal<T>;
