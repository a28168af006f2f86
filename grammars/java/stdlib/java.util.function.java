package java.util.function;

interface Supplier<T> { T get(); }
interface Consumer<T> { void accept(T t); default Consumer<T> andThen(Consumer<? super T> next); }
interface BiConsumer<T, U> { void accept(T t, U u); }
interface Function<T, R> {
    R apply(T t); static <T> Function<T, T> identity();
    default <V> Function<T, V> andThen(Function<? super R, V> next); default <V> Function<V, R> compose(Function<? super V, T> first);
}
interface BiFunction<T, U, R> { R apply(T t, U u); default <V> BiFunction<T, U, V> andThen(Function<? super R, V> next); }
interface UnaryOperator<T> extends Function<T, T> { static <T> UnaryOperator<T> identity(); }
interface BinaryOperator<T> extends BiFunction<T, T, T> {}
interface Predicate<T> {
    boolean test(T t); static <T> Predicate<T> not(Predicate<? super T> test);
    default Predicate<T> negate(); default Predicate<T> and(Predicate<? super T> other); default Predicate<T> or(Predicate<? super T> other);
}
interface BiPredicate<T, U> { boolean test(T t, U u); }
interface BooleanSupplier { boolean getAsBoolean(); }
interface IntSupplier { int getAsInt(); }
interface LongSupplier { long getAsLong(); }
interface DoubleSupplier { double getAsDouble(); }
interface IntConsumer { void accept(int a); }
interface LongConsumer { void accept(long a); }
interface DoubleConsumer { void accept(double a); }
interface ObjIntConsumer<T> { void accept(T t, int a); }
interface IntPredicate { boolean test(int a); }
interface LongPredicate { boolean test(long a); }
interface DoublePredicate { boolean test(double a); }
interface IntFunction<R> { R apply(int a); }
interface LongFunction<R> { R apply(long a); }
interface DoubleFunction<R> { R apply(double a); }
interface ToIntFunction<T> { int applyAsInt(T t); }
interface ToLongFunction<T> { long applyAsLong(T t); }
interface ToDoubleFunction<T> { double applyAsDouble(T t); }
interface IntUnaryOperator { int applyAsInt(int a); }
interface LongUnaryOperator { long applyAsLong(long a); }
interface DoubleUnaryOperator { double applyAsDouble(double a); }
interface IntBinaryOperator { int applyAsInt(int a, int b); }
interface LongBinaryOperator { long applyAsLong(long a, long b); }
interface DoubleBinaryOperator { double applyAsDouble(double a, double b); }
