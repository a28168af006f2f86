namespace System.Collections.Concurrent;

class ConcurrentDictionary<K, V> : IDictionary<K, V>, IReadOnlyDictionary<K, V> {
    V GetOrAdd(K key, Func<K, V> make); V GetOrAdd(K key, V value); bool TryAdd(K key, V value); bool TryRemove(K key, out V value);
    V AddOrUpdate(K key, V value, Func<K, V, V> change); V AddOrUpdate(K key, Func<K, V> make, Func<K, V, V> change);
}
class ConcurrentQueue<T> : IReadOnlyCollection<T> { void Enqueue(T item); bool TryDequeue(out T item); bool TryPeek(out T item); }
class ConcurrentStack<T> : IReadOnlyCollection<T> { void Push(T item); bool TryPop(out T item); bool TryPeek(out T item); }
class ConcurrentBag<T> : IReadOnlyCollection<T> { void Add(T item); bool TryTake(out T item); }
class BlockingCollection<T> : IReadOnlyCollection<T> { void Add(T item); T Take(params object[] a); bool TryTake(out T item, params object[] a); IEnumerable<T> GetConsumingEnumerable(params object[] a); }
