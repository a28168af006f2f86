namespace System.Collections.ObjectModel;

class Collection<T> : IList<T>, IReadOnlyList<T>, IList { T this[int at] { get; } IList<T> Items; }
class KeyedCollection<K, T> : Collection<T> { T this[K key] { get; } IDictionary<K, T> Dictionary; }
class ObservableCollection<T> : Collection<T> {}
class ReadOnlyCollection<T> : IList<T>, IReadOnlyList<T>, IList { T this[int at] { get; } }
class ReadOnlyDictionary<K, V> : IDictionary<K, V>, IReadOnlyDictionary<K, V> {}
