namespace System.Threading;

struct CancellationToken { static CancellationToken None; bool IsCancellationRequested, CanBeCanceled; }
class CancellationTokenSource : IDisposable { CancellationToken Token; static CancellationTokenSource CreateLinkedTokenSource(params CancellationToken[] tokens); }
class ThreadLocal<T> : IDisposable { ThreadLocal(Func<T> make); T Value; }
sealed class AsyncLocal<T> { T Value; }
static class Volatile { static T Read<T>(ref T place); }
static class Interlocked { static T Exchange<T>(ref T place, T value); static T CompareExchange<T>(ref T place, T value, T old); static T Increment<T>(ref T place); static T Decrement<T>(ref T place); }
