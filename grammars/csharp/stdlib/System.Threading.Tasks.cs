namespace System.Threading.Tasks;

struct Awaiter<T> { T GetResult(); }
struct Awaiter { void GetResult(); }
class Task : IDisposable {
    static Task CompletedTask; AggregateException Exception; Awaiter GetAwaiter(); Task ConfigureAwait(object context); Task ContinueWith(Action<Task> next, params object[] a);
    static Task Delay(params object[] a); static Task<T> FromResult<T>(T value);
    static Task Run(Action work, params object[] a); static Task Run(Func<Task> work, params object[] a);
    static Task<T> Run<T>(Func<T> work, params object[] a); static Task<T> Run<T>(Func<Task<T>> work, params object[] a);
    static Task WhenAll(params Task[] tasks); static Task WhenAll(IEnumerable<Task> tasks); static Task<T[]> WhenAll<T>(params Task<T>[] tasks); static Task<T[]> WhenAll<T>(IEnumerable<Task<T>> tasks);
    static Task<Task<T>> WhenAny<T>(params Task<T>[] tasks); static Task<Task<T>> WhenAny<T>(IEnumerable<Task<T>> tasks);
}
class Task<T> : Task {
    T Result; Awaiter<T> GetAwaiter(); Task<T> ConfigureAwait(object context); Task<T> WaitAsync(params object[] a);
    Task ContinueWith(Action<Task<T>> next, params object[] a); Task<R> ContinueWith<R>(Func<Task<T>, R> next, params object[] a);
}
struct ValueTask { Awaiter GetAwaiter(); ValueTask ConfigureAwait(object context); Task AsTask(); static ValueTask<T> FromResult<T>(T value); }
struct ValueTask<T> { T Result; Awaiter<T> GetAwaiter(); ValueTask<T> ConfigureAwait(object context); Task<T> AsTask(); }
class TaskCompletionSource<T> { Task<T> Task; void SetResult(T value); bool TrySetResult(T value); }
static class Parallel { static void ForEach<T>(IEnumerable<T> items, Action<T> action); static void ForEach<T>(IEnumerable<T> items, object options, Action<T> action); }
static class TaskAsyncEnumerableExtensions {
    static IAsyncEnumerable<T> WithCancellation<T>(this IAsyncEnumerable<T> items, CancellationToken token); static IAsyncEnumerable<T> ConfigureAwait<T>(this IAsyncEnumerable<T> items, bool context);
}
