package java.util;

import java.io.Serializable;
import java.util.function.*;
import java.util.stream.*;

interface RandomAccess {}
interface EventListener {}
interface Enumeration<E> { boolean hasMoreElements(); E nextElement(); }
interface Iterator<E> { boolean hasNext(); E next(); default void remove(); default void forEachRemaining(Consumer<? super E> action); }
interface ListIterator<E> extends Iterator<E> { boolean hasPrevious(); E previous(); int nextIndex(); int previousIndex(); void set(E e); void add(E e); }
interface Spliterator<T> {
    boolean tryAdvance(Consumer<? super T> action); default void forEachRemaining(Consumer<? super T> action);
    Spliterator<T> trySplit(); long estimateSize(); int characteristics();
}
interface Comparator<T> {
    int compare(T a, T b);
    default Comparator<T> reversed(); default Comparator<T> thenComparing(Comparator<? super T> next);
    default <U> Comparator<T> thenComparing(Function<? super T, U> key); default <U> Comparator<T> thenComparing(Function<? super T, U> key, Comparator<? super U> order);
    default Comparator<T> thenComparingInt(ToIntFunction<? super T> key); default Comparator<T> thenComparingLong(ToLongFunction<? super T> key);
    default Comparator<T> thenComparingDouble(ToDoubleFunction<? super T> key);
    static <T, U> Comparator<T> comparing(Function<? super T, U> key); static <T, U> Comparator<T> comparing(Function<? super T, U> key, Comparator<? super U> order);
    static <T> Comparator<T> comparingInt(ToIntFunction<? super T> key); static <T> Comparator<T> comparingLong(ToLongFunction<? super T> key);
    static <T> Comparator<T> comparingDouble(ToDoubleFunction<? super T> key);
    static <T> Comparator<T> naturalOrder(); static <T> Comparator<T> reverseOrder();
    static <T> Comparator<T> nullsFirst(Comparator<? super T> order); static <T> Comparator<T> nullsLast(Comparator<? super T> order);
}

interface Collection<E> extends Iterable<E> {
    int size(); boolean isEmpty(); boolean contains(Object o); boolean add(E e); boolean remove(Object o); void clear();
    boolean addAll(Collection<E> c); boolean containsAll(Collection<?> c); boolean removeAll(Collection<?> c); boolean retainAll(Collection<?> c);
    Object[] toArray(); <T> T[] toArray(T[] array); default <T> T[] toArray(IntFunction<T[]> make);
    default boolean removeIf(Predicate<? super E> test); default Stream<E> stream(); default Stream<E> parallelStream();
}
interface List<E> extends Collection<E> {
    E get(int at); E set(int at, E e); void add(int at, E e); E remove(int at); boolean addAll(int at, Collection<E> c);
    int indexOf(Object o); int lastIndexOf(Object o); List<E> subList(int from, int to); ListIterator<E> listIterator(); ListIterator<E> listIterator(int at);
    default void sort(Comparator<? super E> order); default void replaceAll(UnaryOperator<E> change);
    default E getFirst(); default E getLast(); default E removeFirst(); default E removeLast(); default List<E> reversed();
    static <E> List<E> of(E... items); static <E> List<E> copyOf(Collection<E> items);
}
interface Set<E> extends Collection<E> { static <E> Set<E> of(E... items); static <E> Set<E> copyOf(Collection<E> items); }
interface SortedSet<E> extends Set<E> {
    E first(); E last(); Comparator<? super E> comparator(); SortedSet<E> headSet(E to); SortedSet<E> tailSet(E from); SortedSet<E> subSet(E from, E to);
}
interface NavigableSet<E> extends SortedSet<E> {
    E lower(E e); E floor(E e); E ceiling(E e); E higher(E e); E pollFirst(); E pollLast(); NavigableSet<E> descendingSet(); Iterator<E> descendingIterator();
    NavigableSet<E> headSet(E to, boolean a); NavigableSet<E> tailSet(E from, boolean a); NavigableSet<E> subSet(E from, boolean a, E to, boolean b);
}
interface Queue<E> extends Collection<E> { boolean offer(E e); E poll(); E peek(); E remove(); E element(); }
interface Deque<E> extends Queue<E> {
    void push(E e); void addFirst(E e); void addLast(E e); boolean offerFirst(E e); boolean offerLast(E e); Iterator<E> descendingIterator();
    E pop(); E getFirst(); E getLast(); E peekFirst(); E peekLast(); E pollFirst(); E pollLast(); E removeFirst(); E removeLast();
}
// A base class repeats what it implements, since that wins over what a subclass's own interfaces declare.
class AbstractCollection<E> implements Collection<E> {
    boolean isEmpty(); boolean contains(Object o); boolean add(E e); boolean remove(Object o); void clear(); Object[] toArray(); <T> T[] toArray(T[] array);
    boolean addAll(Collection<E> c); boolean containsAll(Collection<?> c); boolean removeAll(Collection<?> c); boolean retainAll(Collection<?> c);
}
class AbstractList<E> extends AbstractCollection<E> implements List<E> { int modCount; Iterator<E> iterator(); }
class AbstractSequentialList<E> extends AbstractList<E> {}
class AbstractSet<E> extends AbstractCollection<E> implements Set<E> {}
class AbstractQueue<E> extends AbstractCollection<E> implements Queue<E> {}
class ArrayList<E> extends AbstractList<E> implements RandomAccess, Cloneable, Serializable { ArrayList(Collection<E> c) {} int size(); E get(int at); }
class LinkedList<E> extends AbstractSequentialList<E> implements Deque<E>, Cloneable, Serializable { LinkedList(Collection<E> c) {} }
class Vector<E> extends AbstractList<E> implements RandomAccess, Cloneable, Serializable { E elementAt(int at); E firstElement(); E lastElement(); Enumeration<E> elements(); }
class Stack<E> extends Vector<E> { E push(E e); E pop(); E peek(); }
class ArrayDeque<E> extends AbstractCollection<E> implements Deque<E>, Cloneable, Serializable { ArrayDeque(Collection<E> c) {} }
class PriorityQueue<E> extends AbstractQueue<E> implements Serializable {
    PriorityQueue(Collection<E> c) {} PriorityQueue(Comparator<? super E> order) {} PriorityQueue(int size, Comparator<? super E> order) {}
}
class HashSet<E> extends AbstractSet<E> implements Cloneable, Serializable { HashSet(Collection<E> c) {} }
class LinkedHashSet<E> extends HashSet<E> { LinkedHashSet(Collection<E> c) {} }
class TreeSet<E> extends AbstractSet<E> implements NavigableSet<E>, Cloneable, Serializable { TreeSet(Collection<E> c) {} TreeSet(Comparator<? super E> order) {} }
class EnumSet<E> extends AbstractSet<E> implements Cloneable, Serializable {
    static <E> EnumSet<E> of(E... items); static <E> EnumSet<E> allOf(Class<E> type); static <E> EnumSet<E> noneOf(Class<E> type); static <E> EnumSet<E> copyOf(Collection<E> c);
}

interface Map<K, V> {
    interface Entry<K, V> { K getKey(); V getValue(); V setValue(V value); static <K, V> Comparator<Entry<K, V>> comparingByKey(); static <K, V> Comparator<Entry<K, V>> comparingByValue(); }
    int size(); boolean isEmpty(); boolean containsKey(Object key); boolean containsValue(Object value); void clear(); void putAll(Map<K, V> other);
    V get(Object key); V put(K key, V value); V remove(Object key); Set<K> keySet(); Collection<V> values(); Set<Entry<K, V>> entrySet();
    default V getOrDefault(Object key, V other); default V putIfAbsent(K key, V value); default boolean remove(Object key, Object value);
    default V replace(K key, V value); default boolean replace(K key, V old, V value); default void replaceAll(BiFunction<? super K, ? super V, V> change);
    default V computeIfAbsent(K key, Function<? super K, V> make); default V computeIfPresent(K key, BiFunction<? super K, ? super V, V> change);
    default V compute(K key, BiFunction<? super K, ? super V, V> change); default V merge(K key, V value, BiFunction<? super V, ? super V, V> join);
    default void forEach(BiConsumer<? super K, ? super V> action);
    static <K, V> Map<K, V> of(); static <K, V> Map<K, V> of(K key, V value, Object... more); static <K, V> Map<K, V> copyOf(Map<K, V> other);
    static <K, V> Entry<K, V> entry(K key, V value); static <K, V> Map<K, V> ofEntries(Entry<K, V>... entries);
}
interface SortedMap<K, V> extends Map<K, V> {
    K firstKey(); K lastKey(); Comparator<? super K> comparator(); SortedMap<K, V> headMap(K to); SortedMap<K, V> tailMap(K from); SortedMap<K, V> subMap(K from, K to);
}
interface NavigableMap<K, V> extends SortedMap<K, V> {
    Entry<K, V> firstEntry(); Entry<K, V> lastEntry(); Entry<K, V> pollFirstEntry(); Entry<K, V> pollLastEntry();
    Entry<K, V> lowerEntry(K key); Entry<K, V> floorEntry(K key); Entry<K, V> ceilingEntry(K key); Entry<K, V> higherEntry(K key);
    K lowerKey(K key); K floorKey(K key); K ceilingKey(K key); K higherKey(K key);
    NavigableMap<K, V> descendingMap(); NavigableSet<K> navigableKeySet(); NavigableSet<K> descendingKeySet();
    NavigableMap<K, V> headMap(K to, boolean a); NavigableMap<K, V> tailMap(K from, boolean a); NavigableMap<K, V> subMap(K from, boolean a, K to, boolean b);
}
class AbstractMap<K, V> implements Map<K, V> {
    static class SimpleEntry<K, V> implements Entry<K, V>, Serializable { SimpleEntry(K key, V value) {} }
    static class SimpleImmutableEntry<K, V> implements Entry<K, V>, Serializable { SimpleImmutableEntry(K key, V value) {} }
    int size(); boolean isEmpty(); boolean containsKey(Object key); boolean containsValue(Object value); void clear(); void putAll(Map<K, V> other);
    V get(Object key); V put(K key, V value); V remove(Object key); Set<K> keySet(); Collection<V> values();
}
class HashMap<K, V> extends AbstractMap<K, V> implements Cloneable, Serializable { HashMap(Map<K, V> other) {} }
class LinkedHashMap<K, V> extends HashMap<K, V> { LinkedHashMap(Map<K, V> other) {} }
class IdentityHashMap<K, V> extends AbstractMap<K, V> implements Cloneable, Serializable {}
class WeakHashMap<K, V> extends AbstractMap<K, V> {}
class EnumMap<K, V> extends AbstractMap<K, V> implements Cloneable, Serializable {}
class TreeMap<K, V> extends AbstractMap<K, V> implements NavigableMap<K, V>, Cloneable, Serializable { TreeMap(Map<K, V> other) {} TreeMap(Comparator<? super K> order) {} }
class Dictionary<K, V> { Enumeration<K> keys(); Enumeration<V> elements(); V get(Object key); }
class Hashtable<K, V> extends Dictionary<K, V> implements Map<K, V>, Cloneable, Serializable {}
class Properties extends Hashtable<Object, Object> { String getProperty(String... a); Set<String> stringPropertyNames(); }

final class Optional<T> {
    static <T> Optional<T> of(T value); static <T> Optional<T> ofNullable(T value); static <T> Optional<T> empty();
    T get(); T orElse(T other); T orElseGet(Supplier<T> other); T orElseThrow(); <X> T orElseThrow(Supplier<X> error);
    boolean isPresent(); boolean isEmpty(); void ifPresent(Consumer<? super T> action); void ifPresentOrElse(Consumer<? super T> action, Runnable other);
    Optional<T> filter(Predicate<? super T> test); Optional<T> or(Supplier<Optional<T>> other); Stream<T> stream();
    <U> Optional<U> map(Function<? super T, U> change); <U> Optional<U> flatMap(Function<? super T, Optional<U>> change);
}
final class OptionalInt { int getAsInt(); int orElse(int other); boolean isPresent(); }
final class OptionalLong { long getAsLong(); long orElse(long other); boolean isPresent(); }
final class OptionalDouble { double getAsDouble(); double orElse(double other); boolean isPresent(); }
final class ServiceLoader<S> implements Iterable<S> { static <S> ServiceLoader<S> load(Class<S> type, ClassLoader... a); Optional<S> findFirst(); }

final class Objects {
    static <T> T requireNonNull(T value, Object... message); static <T> T requireNonNull(T value, Supplier<String> message); static <T> T requireNonNullElse(T value, T other);
    static boolean equals(Object a, Object b); static boolean isNull(Object a); static boolean nonNull(Object a); static int hash(Object... a);
    static int hashCode(Object a); static String toString(Object a); static String toString(Object a, String b);
}
final class Arrays {
    static <T> List<T> asList(T... items); static <T> Stream<T> stream(T[] items, int... range);
    static IntStream stream(int[] items, int... range); static LongStream stream(long[] items, int... range); static DoubleStream stream(double[] items, int... range);
    static <A> A copyOf(A array, int length); static <A> A copyOfRange(A array, int from, int to);
    static <T> void sort(T[] items, Comparator<? super T> order); static <T> void setAll(T[] items, IntFunction<T> make);
    static String toString(Object a); static String deepToString(Object a); static int hashCode(Object a); static boolean equals(Object a, Object b); static int binarySearch(Object... a);
}
final class Collections {
    static <T> List<T> emptyList(); static <T> Set<T> emptySet(); static <K, V> Map<K, V> emptyMap(); static <T> Iterator<T> emptyIterator();
    static <T> List<T> singletonList(T item); static <T> Set<T> singleton(T item); static <K, V> Map<K, V> singletonMap(K key, V value); static <T> List<T> nCopies(int n, T item);
    static <T> Collection<T> unmodifiableCollection(Collection<T> c); static <T> List<T> unmodifiableList(List<T> c); static <T> Set<T> unmodifiableSet(Set<T> c);
    static <T> SortedSet<T> unmodifiableSortedSet(SortedSet<T> c); static <K, V> Map<K, V> unmodifiableMap(Map<K, V> c); static <K, V> SortedMap<K, V> unmodifiableSortedMap(SortedMap<K, V> c);
    static <T> List<T> synchronizedList(List<T> c); static <T> Set<T> synchronizedSet(Set<T> c); static <K, V> Map<K, V> synchronizedMap(Map<K, V> c);
    static <T> Set<T> newSetFromMap(Map<T, Boolean> map); static <T> ArrayList<T> list(Enumeration<T> items); static <T> Enumeration<T> enumeration(Collection<T> c);
    static <T> T min(Collection<T> c); static <T> T min(Collection<T> c, Comparator<? super T> order); static <T> T max(Collection<T> c); static <T> T max(Collection<T> c, Comparator<? super T> order);
    static <T> void sort(List<T> items, Comparator<? super T> order); static <T> Comparator<T> reverseOrder(); static <T> Comparator<T> reverseOrder(Comparator<T> order);
}

final class Locale implements Cloneable, Serializable { static Locale ROOT, ENGLISH, US; static Locale getDefault(); String getLanguage(); String getCountry(); }
final class UUID implements Comparable<UUID>, Serializable { static UUID randomUUID(); static UUID fromString(String text); }
final class StringJoiner { StringJoiner add(CharSequence text); }
class StringTokenizer implements Enumeration<Object> { String nextToken(); }
class Random implements Serializable { int nextInt(int... a); long nextLong(long... a); double nextDouble(); float nextFloat(); boolean nextBoolean(); }
class BitSet implements Cloneable, Serializable { boolean get(int at); int cardinality(); int length(); int nextSetBit(int from); }
class Date implements Comparable<Date>, Cloneable, Serializable { long getTime(); }
class TimeZone implements Cloneable, Serializable { static TimeZone getDefault(); static TimeZone getTimeZone(Object id); String getID(); }
class Calendar implements Comparable<Calendar>, Cloneable, Serializable {
    static Calendar getInstance(Object... a); int get(int field); Date getTime(); long getTimeInMillis(); TimeZone getTimeZone();
}
class GregorianCalendar extends Calendar {}
class NoSuchElementException extends RuntimeException {}
class ConcurrentModificationException extends RuntimeException {}
