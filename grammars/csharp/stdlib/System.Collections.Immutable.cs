namespace System.Collections.Immutable;

struct ImmutableArray<T> : IReadOnlyList<T> { static ImmutableArray<T> Empty; int Length; ImmutableArray<T> Add(T item); }
class ImmutableList<T> : IReadOnlyList<T> { static ImmutableList<T> Empty; ImmutableList<T> Add(T item); ImmutableList<T> Remove(T item); }
class ImmutableHashSet<T> : IReadOnlySet<T> { static ImmutableHashSet<T> Empty; ImmutableHashSet<T> Add(T item); }
class ImmutableDictionary<K, V> : IReadOnlyDictionary<K, V> { static ImmutableDictionary<K, V> Empty; ImmutableDictionary<K, V> Add(K key, V value); ImmutableDictionary<K, V> SetItem(K key, V value); }
static class ImmutableArray { static ImmutableArray<T> Create<T>(params T[] items); static ImmutableArray<T> ToImmutableArray<T>(this IEnumerable<T> items); }
static class ImmutableList { static ImmutableList<T> Create<T>(params T[] items); static ImmutableList<T> ToImmutableList<T>(this IEnumerable<T> items); }
