// The parts of React that hand a program's own values back to it.

export type FC<P> = (props: P) => Outside;
export type FunctionComponent<P> = FC<P>;
export type ComponentType<P> = FC<P>;
export type PropsWithChildren<P> = P;
export type RefObject<T> = { current: T };
export type MutableRefObject<T> = { current: T };

export interface Context<T> {
  Provider: Outside;
  Consumer: Outside;
}

export class Component<P, S> {
  props: P;
  state: S;
}

export class PureComponent<P, S> extends Component<P, S> {}

export function createContext<T>(initial?: T): Context<T>;
export function useContext<T>(context: Context<T>): T;
export function useState<S>(initial?: S | (() => S)): [S, Outside];
export function useRef<T>(initial?: T): { current: T };
export function createRef<T>(): { current: T };
export function useMemo<T>(compute: () => T, dependencies?): T;
export function useCallback<F>(callback: F, dependencies?): F;
export function memo<C>(component: C, same?): C;
export function forwardRef<R, P>(render: (props: P, ref: Outside) => any): FC<P>;
