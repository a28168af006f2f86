namespace System.Collections.Generic;

interface IEnumerator<T> : IEnumerator, IDisposable { T Current; }
interface IEnumerable<T> : IEnumerable { IEnumerator<T> GetEnumerator(); }
interface IAsyncEnumerator<T> : IAsyncDisposable { T Current; ValueTask<bool> MoveNextAsync(); }
interface IAsyncEnumerable<T> { IAsyncEnumerator<T> GetAsyncEnumerator(params object[] a); }
interface IComparer<in T> { int Compare(T a, T b); }
interface IEqualityComparer<in T> { bool Equals(T a, T b); int GetHashCode(T item); }
class Comparer<T> : IComparer<T> { static Comparer<T> Default; static Comparer<T> Create(Comparison<T> order); }
class EqualityComparer<T> : IEqualityComparer<T> { static EqualityComparer<T> Default; }
struct KeyValuePair<K, V> { K Key; V Value; void Deconstruct(out K key, out V value); }
static class KeyValuePair { static KeyValuePair<K, V> Create<K, V>(K key, V value); }

interface IReadOnlyCollection<T> : IEnumerable<T> { int Count; }
interface IReadOnlyList<T> : IReadOnlyCollection<T> { T this[int at] { get; } }
interface IReadOnlySet<T> : IReadOnlyCollection<T> { bool Contains(T item); }
interface ICollection<T> : IEnumerable<T> { int Count; void Add(T item); bool Remove(T item); bool Contains(T item); void Clear(); void CopyTo(T[] into, int at); }
interface IList<T> : ICollection<T> { T this[int at] { get; } int IndexOf(T item); void Insert(int at, T item); void RemoveAt(int at); }
interface ISet<T> : ICollection<T> { bool Add(T item); }
class List<T> : IList<T>, IReadOnlyList<T>, IList {
    T this[int at] { get; } void AddRange(IEnumerable<T> items); T[] ToArray(); List<T> GetRange(int at, int count); ObjectModel.ReadOnlyCollection<T> AsReadOnly(); void Reverse();
    T Find(Predicate<T> test); T FindLast(Predicate<T> test); List<T> FindAll(Predicate<T> test); int FindIndex(Predicate<T> test); int RemoveAll(Predicate<T> test);
    bool Exists(Predicate<T> test); bool TrueForAll(Predicate<T> test); void ForEach(Action<T> action); void Sort(Comparison<T> order); List<R> ConvertAll<R>(Converter<T, R> change);
}
class HashSet<T> : ISet<T>, IReadOnlySet<T> { int RemoveWhere(Predicate<T> test); bool TryGetValue(T like, out T item); }
class SortedSet<T> : ISet<T>, IReadOnlySet<T> { T Min, Max; }
class Queue<T> : IReadOnlyCollection<T>, ICollection { void Enqueue(T item); T Dequeue(); T Peek(); bool TryDequeue(out T item); bool TryPeek(out T item); T[] ToArray(); }
class PriorityQueue<T, P> { void Enqueue(T item, P priority); T Dequeue(); T Peek(); bool TryDequeue(out T item, out P priority); }
class Stack<T> : IReadOnlyCollection<T>, ICollection { void Push(T item); T Pop(); T Peek(); bool TryPop(out T item); bool TryPeek(out T item); T[] ToArray(); }
class LinkedList<T> : ICollection<T>, IReadOnlyCollection<T> { LinkedListNode<T> First, Last; LinkedListNode<T> AddFirst(T item); LinkedListNode<T> AddLast(T item); }
sealed class LinkedListNode<T> { T Value; LinkedListNode<T> Next, Previous; }

interface IReadOnlyDictionary<K, V> : IReadOnlyCollection<KeyValuePair<K, V>> {
    V this[K key] { get; } IEnumerable<K> Keys; IEnumerable<V> Values; bool ContainsKey(K key); bool TryGetValue(K key, out V value);
}
interface IDictionary<K, V> : ICollection<KeyValuePair<K, V>> {
    V this[K key] { get; } ICollection<K> Keys; ICollection<V> Values; bool ContainsKey(K key); bool TryGetValue(K key, out V value); void Add(K key, V value); bool Remove(K key);
}
class Dictionary<K, V> : IDictionary<K, V>, IReadOnlyDictionary<K, V>, IDictionary {
    V this[K key] { get; } ICollection<K> Keys; ICollection<V> Values; bool TryAdd(K key, V value); bool Remove(K key, out V value);
}
class SortedDictionary<K, V> : IDictionary<K, V>, IReadOnlyDictionary<K, V> {}
class SortedList<K, V> : IDictionary<K, V>, IReadOnlyDictionary<K, V> { IList<K> Keys; IList<V> Values; }
static class CollectionExtensions { static V GetValueOrDefault<K, V>(this IReadOnlyDictionary<K, V> items, K key, params V[] other); }
