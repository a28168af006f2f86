package java.util.concurrent;

import java.io.Serializable;
import java.util.*;
import java.util.function.*;

interface Callable<V> { V call(); }
interface Executor { void execute(Runnable task); }
interface ThreadFactory { Thread newThread(Runnable task); }
interface ExecutorService extends Executor {
    <T> Future<T> submit(Callable<T> task); Future<?> submit(Runnable task); <T> Future<T> submit(Runnable task, T result);
    <T> List<Future<T>> invokeAll(Collection<Callable<T>> tasks, Object... a); void shutdown();
}
interface ScheduledExecutorService extends ExecutorService {
    <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit); ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit);
}
interface Future<V> { V get(); V get(long time, TimeUnit unit); boolean cancel(boolean interrupt); boolean isDone(); boolean isCancelled(); }
interface ScheduledFuture<V> extends Future<V>, Delayed {}
interface RunnableFuture<V> extends Runnable, Future<V> {}
class FutureTask<V> implements RunnableFuture<V> { FutureTask(Callable<V> task) {} }
interface CompletionStage<T> {
    <U> CompletableFuture<U> thenApply(Function<? super T, U> change); <U> CompletableFuture<U> thenApplyAsync(Function<? super T, U> change, Executor... a);
    <U> CompletableFuture<U> thenCompose(Function<? super T, CompletionStage<U>> change); <U> CompletableFuture<U> handle(BiFunction<? super T, Throwable, U> change);
    <U, V> CompletableFuture<V> thenCombine(CompletionStage<U> other, BiFunction<? super T, ? super U, V> join);
    CompletableFuture<Void> thenAccept(Consumer<? super T> action); CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> action, Executor... a);
    CompletableFuture<T> whenComplete(BiConsumer<? super T, Throwable> action); CompletableFuture<T> exceptionally(Function<Throwable, T> recover);
    CompletableFuture<T> toCompletableFuture();
}
class CompletableFuture<T> implements Future<T>, CompletionStage<T> {
    static <U> CompletableFuture<U> supplyAsync(Supplier<U> make, Executor... a); static <U> CompletableFuture<U> completedFuture(U value);
    T join(); T getNow(T other); boolean complete(T value);
}
enum TimeUnit {
    NANOSECONDS, MICROSECONDS, MILLISECONDS, SECONDS, MINUTES, HOURS, DAYS;
    long toNanos(long a); long toMicros(long a); long toMillis(long a); long toSeconds(long a); long convert(Object... a);
}
interface ConcurrentMap<K, V> extends Map<K, V> {}
interface ConcurrentNavigableMap<K, V> extends ConcurrentMap<K, V>, NavigableMap<K, V> {}
class ConcurrentHashMap<K, V> extends AbstractMap<K, V> implements ConcurrentMap<K, V>, Serializable { static <K> Set<K> newKeySet(int... a); }
class ConcurrentSkipListMap<K, V> extends AbstractMap<K, V> implements ConcurrentNavigableMap<K, V>, Serializable {}
class CopyOnWriteArrayList<E> implements List<E>, RandomAccess, Serializable {}
class CopyOnWriteArraySet<E> extends AbstractSet<E> implements Serializable {}
class ConcurrentLinkedQueue<E> extends AbstractQueue<E> implements Serializable {}
class ConcurrentLinkedDeque<E> extends AbstractCollection<E> implements Deque<E>, Serializable {}
interface BlockingQueue<E> extends Queue<E> { E take(); E poll(long time, TimeUnit unit); void put(E e); }
interface BlockingDeque<E> extends BlockingQueue<E>, Deque<E> {}
class ArrayBlockingQueue<E> extends AbstractQueue<E> implements BlockingQueue<E>, Serializable {}
class LinkedBlockingQueue<E> extends AbstractQueue<E> implements BlockingQueue<E>, Serializable {}
class LinkedBlockingDeque<E> extends AbstractQueue<E> implements BlockingDeque<E>, Serializable {}
class PriorityBlockingQueue<E> extends AbstractQueue<E> implements BlockingQueue<E>, Serializable {}
class ExecutionException extends Exception {}
class TimeoutException extends Exception {}
class CancellationException extends IllegalStateException {}
