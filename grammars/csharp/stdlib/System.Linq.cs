namespace System.Linq;

using System.Collections;

interface IGrouping<K, T> : IEnumerable<T> { K Key; }
interface ILookup<K, T> : IEnumerable<IGrouping<K, T>> { IEnumerable<T> this[K key] { get; } }
interface IOrderedEnumerable<T> : IEnumerable<T> {}
interface IQueryable<T> : IEnumerable<T> {}
interface IOrderedQueryable<T> : IQueryable<T> {}

static class Enumerable {
    static IEnumerable<T> Empty<T>(); static IEnumerable<int> Range(int from, int count); static IEnumerable<T> Repeat<T>(T item, int count);
    static IEnumerable<T> Cast<T>(this IEnumerable items); static IEnumerable<T> OfType<T>(this IEnumerable items);
    static IEnumerable<T> AsEnumerable<T>(this IEnumerable<T> items); static IQueryable<T> AsQueryable<T>(this IEnumerable<T> items);
    static IEnumerable<T> Where<T>(this IEnumerable<T> items, Func<T, bool> test); static IEnumerable<T> Where<T>(this IEnumerable<T> items, Func<T, int, bool> test);
    static IEnumerable<R> Select<T, R>(this IEnumerable<T> items, Func<T, R> change); static IEnumerable<R> Select<T, R>(this IEnumerable<T> items, Func<T, int, R> change);
    static IEnumerable<R> SelectMany<T, R>(this IEnumerable<T> items, Func<T, IEnumerable<R>> change);
    static IEnumerable<R> SelectMany<T, C, R>(this IEnumerable<T> items, Func<T, IEnumerable<C>> change, Func<T, C, R> join);
    static IEnumerable<T> Take<T>(this IEnumerable<T> items, object count); static IEnumerable<T> Skip<T>(this IEnumerable<T> items, int count);
    static IEnumerable<T> TakeLast<T>(this IEnumerable<T> items, int count); static IEnumerable<T> SkipLast<T>(this IEnumerable<T> items, int count);
    static IEnumerable<T> TakeWhile<T>(this IEnumerable<T> items, Func<T, bool> test); static IEnumerable<T> SkipWhile<T>(this IEnumerable<T> items, Func<T, bool> test);
    static IEnumerable<T> Distinct<T>(this IEnumerable<T> items, object by = null); static IEnumerable<T> DistinctBy<T, K>(this IEnumerable<T> items, Func<T, K> key, object by = null);
    static IEnumerable<T> Reverse<T>(this IEnumerable<T> items); static IEnumerable<T> DefaultIfEmpty<T>(this IEnumerable<T> items, T other = default); static IEnumerable<T[]> Chunk<T>(this IEnumerable<T> items, int size);
    static IEnumerable<T> Append<T>(this IEnumerable<T> items, T item); static IEnumerable<T> Prepend<T>(this IEnumerable<T> items, T item);
    static IEnumerable<T> Concat<T>(this IEnumerable<T> items, IEnumerable<T> others); static IEnumerable<T> Union<T>(this IEnumerable<T> items, IEnumerable<T> others, object by = null);
    static IEnumerable<T> Except<T>(this IEnumerable<T> items, IEnumerable<T> others, object by = null); static IEnumerable<T> Intersect<T>(this IEnumerable<T> items, IEnumerable<T> others, object by = null);
    static IEnumerable<(T First, U Second)> Zip<T, U>(this IEnumerable<T> items, IEnumerable<U> others); static IEnumerable<R> Zip<T, U, R>(this IEnumerable<T> items, IEnumerable<U> others, Func<T, U, R> join);
    static IOrderedEnumerable<T> Order<T>(this IEnumerable<T> items, object by = null);
    static IOrderedEnumerable<T> OrderBy<T, K>(this IEnumerable<T> items, Func<T, K> key, object by = null); static IOrderedEnumerable<T> OrderByDescending<T, K>(this IEnumerable<T> items, Func<T, K> key, object by = null);
    static IOrderedEnumerable<T> ThenBy<T, K>(this IEnumerable<T> items, Func<T, K> key, object by = null); static IOrderedEnumerable<T> ThenByDescending<T, K>(this IEnumerable<T> items, Func<T, K> key, object by = null);
    static IEnumerable<IGrouping<K, T>> GroupBy<T, K>(this IEnumerable<T> items, Func<T, K> key, IEqualityComparer<K> by = null);
    static IEnumerable<IGrouping<K, V>> GroupBy<T, K, V>(this IEnumerable<T> items, Func<T, K> key, Func<T, V> value);
    static IEnumerable<R> GroupBy<T, K, R>(this IEnumerable<T> items, Func<T, K> key, Func<K, IEnumerable<T>, R> join);
    static IEnumerable<R> Join<T, U, K, R>(this IEnumerable<T> items, IEnumerable<U> others, Func<T, K> key, Func<U, K> otherKey, Func<T, U, R> join);
    static IEnumerable<R> GroupJoin<T, U, K, R>(this IEnumerable<T> items, IEnumerable<U> others, Func<T, K> key, Func<U, K> otherKey, Func<T, IEnumerable<U>, R> join);

    static T First<T>(this IEnumerable<T> items, Func<T, bool> test = null); static T FirstOrDefault<T>(this IEnumerable<T> items, Func<T, bool> test = null);
    static T Last<T>(this IEnumerable<T> items, Func<T, bool> test = null); static T LastOrDefault<T>(this IEnumerable<T> items, Func<T, bool> test = null);
    static T Single<T>(this IEnumerable<T> items, Func<T, bool> test = null); static T SingleOrDefault<T>(this IEnumerable<T> items, Func<T, bool> test = null);
    static T ElementAt<T>(this IEnumerable<T> items, object at); static T ElementAtOrDefault<T>(this IEnumerable<T> items, object at);
    static T MinBy<T, K>(this IEnumerable<T> items, Func<T, K> key); static T MaxBy<T, K>(this IEnumerable<T> items, Func<T, K> key);
    static T Min<T>(this IEnumerable<T> items); static R Min<T, R>(this IEnumerable<T> items, Func<T, R> value);
    static T Max<T>(this IEnumerable<T> items); static R Max<T, R>(this IEnumerable<T> items, Func<T, R> value);
    static T Sum<T>(this IEnumerable<T> items); static R Sum<T, R>(this IEnumerable<T> items, Func<T, R> value); static double Average<T, R>(this IEnumerable<T> items, Func<T, R> value);
    static T Aggregate<T>(this IEnumerable<T> items, Func<T, T, T> join); static A Aggregate<T, A>(this IEnumerable<T> items, A first, Func<A, T, A> add);
    static bool Any<T>(this IEnumerable<T> items, Func<T, bool> test = null); static bool All<T>(this IEnumerable<T> items, Func<T, bool> test); static int Count<T>(this IEnumerable<T> items, Func<T, bool> test = null);
    static bool Contains<T>(this IEnumerable<T> items, T item, IEqualityComparer<T> by = null); static bool SequenceEqual<T>(this IEnumerable<T> items, IEnumerable<T> others, object by = null);

    static T[] ToArray<T>(this IEnumerable<T> items); static List<T> ToList<T>(this IEnumerable<T> items); static HashSet<T> ToHashSet<T>(this IEnumerable<T> items, object by = null);
    static Dictionary<K, T> ToDictionary<T, K>(this IEnumerable<T> items, Func<T, K> key, IEqualityComparer<K> by = null);
    static Dictionary<K, V> ToDictionary<T, K, V>(this IEnumerable<T> items, Func<T, K> key, Func<T, V> value, object by = null);
    static ILookup<K, T> ToLookup<T, K>(this IEnumerable<T> items, Func<T, K> key, IEqualityComparer<K> by = null);
    static ILookup<K, V> ToLookup<T, K, V>(this IEnumerable<T> items, Func<T, K> key, Func<T, V> value, object by = null);
}
