package java.util.stream;

import java.util.*;
import java.util.function.*;

interface BaseStream<T, S> extends AutoCloseable { Iterator<T> iterator(); Spliterator<T> spliterator(); S sequential(); S parallel(); S unordered(); S onClose(Runnable action); boolean isParallel(); }
interface Stream<T> extends BaseStream<T, Stream<T>> {
    interface Builder<T> extends Consumer<T> { Builder<T> add(T item); Stream<T> build(); }
    static <T> Stream<T> of(T... items); static <T> Stream<T> ofNullable(T item); static <T> Stream<T> empty(); static <T> Stream<T> concat(Stream<T> a, Stream<T> b);
    static <T> Stream<T> generate(Supplier<T> make); static <T> Stream<T> iterate(T first, UnaryOperator<T> next); static <T> Builder<T> builder();
    static <T> Stream<T> iterate(T first, Predicate<? super T> test, UnaryOperator<T> next);
    Stream<T> filter(Predicate<? super T> test); Stream<T> takeWhile(Predicate<? super T> test); Stream<T> dropWhile(Predicate<? super T> test);
    Stream<T> peek(Consumer<? super T> action); Stream<T> distinct(); Stream<T> sorted(); Stream<T> sorted(Comparator<? super T> order); Stream<T> limit(long n); Stream<T> skip(long n);
    <R> Stream<R> map(Function<? super T, R> change); <R> Stream<R> flatMap(Function<? super T, Stream<R>> change);
    <R> Stream<R> mapMulti(BiConsumer<? super T, Consumer<R>> change);
    IntStream mapToInt(ToIntFunction<? super T> change); LongStream mapToLong(ToLongFunction<? super T> change); DoubleStream mapToDouble(ToDoubleFunction<? super T> change);
    IntStream flatMapToInt(Function<? super T, IntStream> change);
    void forEach(Consumer<? super T> action); void forEachOrdered(Consumer<? super T> action); long count();
    boolean anyMatch(Predicate<? super T> test); boolean allMatch(Predicate<? super T> test); boolean noneMatch(Predicate<? super T> test);
    Optional<T> findFirst(); Optional<T> findAny(); Optional<T> min(Comparator<? super T> order); Optional<T> max(Comparator<? super T> order);
    T reduce(T first, BinaryOperator<T> join); Optional<T> reduce(BinaryOperator<T> join); <U> U reduce(U first, BiFunction<U, ? super T, U> add, BinaryOperator<U> join);
    <R, A> R collect(Collector<? super T, A, R> collector); <R> R collect(Supplier<R> make, BiConsumer<R, ? super T> add, BiConsumer<R, R> join);
    List<T> toList(); Object[] toArray(); <A> A[] toArray(IntFunction<A[]> make);
}
interface IntStream extends BaseStream<Integer, IntStream> {
    static IntStream range(int from, int to); static IntStream rangeClosed(int from, int to); static IntStream of(int... items);
    IntStream filter(IntPredicate test); IntStream map(IntUnaryOperator change); IntStream limit(long n); IntStream sorted(); IntStream distinct();
    <U> Stream<U> mapToObj(IntFunction<U> change); Stream<Integer> boxed(); void forEach(IntConsumer action);
    boolean anyMatch(IntPredicate test); boolean allMatch(IntPredicate test); int sum(); long count(); int[] toArray(); OptionalInt max(); OptionalInt min();
}
interface LongStream extends BaseStream<Long, LongStream> {
    static LongStream range(long from, long to); LongStream filter(LongPredicate test); <U> Stream<U> mapToObj(LongFunction<U> change); Stream<Long> boxed();
    void forEach(LongConsumer action); long sum(); long[] toArray();
}
interface DoubleStream extends BaseStream<Double, DoubleStream> {
    <U> Stream<U> mapToObj(DoubleFunction<U> change); Stream<Double> boxed(); void forEach(DoubleConsumer action); double sum(); double[] toArray();
}
final class StreamSupport { static <T> Stream<T> stream(Spliterator<T> items, boolean parallel); }

interface Collector<T, A, R> {
    enum Characteristics { CONCURRENT, UNORDERED, IDENTITY_FINISH }
    Supplier<A> supplier(); BiConsumer<A, T> accumulator(); BinaryOperator<A> combiner(); Function<A, R> finisher();
    static <T, R> Collector<T, R, R> of(Supplier<R> make, BiConsumer<R, T> add, BinaryOperator<R> join, Characteristics... traits);
    static <T, A, R> Collector<T, A, R> of(Supplier<A> make, BiConsumer<A, T> add, BinaryOperator<A> join, Function<A, R> finish, Characteristics... traits);
}
final class Collectors {
    static <T> Collector<T, ?, List<T>> toList(); static <T> Collector<T, ?, List<T>> toUnmodifiableList();
    static <T> Collector<T, ?, Set<T>> toSet(); static <T> Collector<T, ?, Set<T>> toUnmodifiableSet();
    static <T, C extends Collection<T>> Collector<T, ?, C> toCollection(Supplier<C> make);
    static Collector<CharSequence, ?, String> joining(CharSequence... a); static <T> Collector<T, ?, Long> counting();
    static <T, K, U> Collector<T, ?, Map<K, U>> toMap(Function<? super T, K> key, Function<? super T, U> value);
    static <T, K, U> Collector<T, ?, Map<K, U>> toMap(Function<? super T, K> key, Function<? super T, U> value, BinaryOperator<U> join);
    static <T, K, U, M extends Map<K, U>> Collector<T, ?, M> toMap(Function<? super T, K> key, Function<? super T, U> value, BinaryOperator<U> join, Supplier<M> make);
    static <T, K, U> Collector<T, ?, Map<K, U>> toUnmodifiableMap(Function<? super T, K> key, Function<? super T, U> value);
    static <T, K> Collector<T, ?, Map<K, List<T>>> groupingBy(Function<? super T, K> key);
    static <T, K, A, D> Collector<T, ?, Map<K, D>> groupingBy(Function<? super T, K> key, Collector<? super T, A, D> then);
    static <T, K, A, D, M extends Map<K, D>> Collector<T, ?, M> groupingBy(Function<? super T, K> key, Supplier<M> make, Collector<? super T, A, D> then);
    static <T> Collector<T, ?, Map<Boolean, List<T>>> partitioningBy(Predicate<? super T> test);
    static <T, A, D> Collector<T, ?, Map<Boolean, D>> partitioningBy(Predicate<? super T> test, Collector<? super T, A, D> then);
    static <T, U, A, R> Collector<T, ?, R> mapping(Function<? super T, U> change, Collector<? super U, A, R> then);
    static <T, U, A, R> Collector<T, ?, R> flatMapping(Function<? super T, Stream<U>> change, Collector<? super U, A, R> then);
    static <T, A, R> Collector<T, ?, R> filtering(Predicate<? super T> test, Collector<? super T, A, R> then);
    static <T, A, R, S> Collector<T, A, S> collectingAndThen(Collector<T, A, R> first, Function<R, S> finish);
    static <T> Collector<T, ?, Optional<T>> minBy(Comparator<? super T> order); static <T> Collector<T, ?, Optional<T>> maxBy(Comparator<? super T> order);
    static <T> Collector<T, ?, Integer> summingInt(ToIntFunction<? super T> value); static <T> Collector<T, ?, Long> summingLong(ToLongFunction<? super T> value);
    static <T> Collector<T, ?, Double> summingDouble(ToDoubleFunction<? super T> value); static <T> Collector<T, ?, Double> averagingDouble(ToDoubleFunction<? super T> value);
}
