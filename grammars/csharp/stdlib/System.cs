// These files give the types that flow through .NET's libraries, so that the calls after them can be resolved.
// Overloads with one result are folded into one that takes anything.
namespace System;

using System.Collections;
using System.Reflection;

class Object {
    bool Equals(object other); int GetHashCode(); string ToString(); Type GetType(); object MemberwiseClone();
    static bool Equals(object a, object b); static bool ReferenceEquals(object a, object b);
}
class ValueType {}
class Enum : ValueType, IComparable, IFormattable, IConvertible {
    bool HasFlag(Enum flag); static T Parse<T>(params object[] a); static object Parse(params object[] a); static T[] GetValues<T>(); static bool TryParse<T>(string text, out T value);
}
class Delegate : ICloneable { object DynamicInvoke(params object[] a); }
class Attribute {}
class EventArgs { static EventArgs Empty; }
struct Nullable<T> { T Value; bool HasValue; T GetValueOrDefault(params T[] other); }
struct Index {}
struct Range {}
interface IDisposable { void Dispose(); }
interface IAsyncDisposable { ValueTask DisposeAsync(); }
interface ICloneable { object Clone(); }
interface IComparable { int CompareTo(object other); }
interface IComparable<in T> { int CompareTo(T other); }
interface IEquatable<T> { bool Equals(T other); }
interface IConvertible {}
interface IFormattable { string ToString(string format, IFormatProvider provider); }
interface IFormatProvider {}
interface IProgress<in T> { void Report(T value); }
interface IObservable<T> { IDisposable Subscribe(IObserver<T> observer); }
interface IObserver<in T> { void OnNext(T value); void OnError(Exception error); void OnCompleted(); }
interface IServiceProvider { object GetService(Type type); }

delegate void Action();
delegate void Action<in A>(A a);
delegate void Action<in A, in B>(A a, B b);
delegate void Action<in A, in B, in C>(A a, B b, C c);
delegate void Action<in A, in B, in C, in D>(A a, B b, C c, D d);
delegate void Action<in A, in B, in C, in D, in E>(A a, B b, C c, D d, E e);
delegate R Func<R>();
delegate R Func<in A, R>(A a);
delegate R Func<in A, in B, R>(A a, B b);
delegate R Func<in A, in B, in C, R>(A a, B b, C c);
delegate R Func<in A, in B, in C, in D, R>(A a, B b, C c, D d);
delegate R Func<in A, in B, in C, in D, in E, R>(A a, B b, C c, D d, E e);
delegate bool Predicate<in T>(T item);
delegate int Comparison<in T>(T a, T b);
delegate R Converter<in T, R>(T item);
delegate void EventHandler(object sender, EventArgs e);
delegate void EventHandler<T>(object sender, T e);

class Array : IList, ICloneable {
    int Length; int Rank; object GetValue(params object[] a); int GetLength(int dimension);
    static T[] Empty<T>(); static T Find<T>(T[] items, Predicate<T> test); static T[] FindAll<T>(T[] items, Predicate<T> test); static bool Exists<T>(T[] items, Predicate<T> test);
    static void ForEach<T>(T[] items, Action<T> action); static void Sort<T>(T[] items, Comparison<T> order); static R[] ConvertAll<T, R>(T[] items, Converter<T, R> change);
    static int IndexOf(params object[] a);
}
// Stands for T[].
sealed class ArrayOf<T> : Array, IList<T>, IReadOnlyList<T> {}
struct ArraySegment<T> : IList<T>, IReadOnlyList<T> { T[] Array; int Offset; static implicit operator ArraySegment<T>(T[] items); }
struct SpanEnumerator<T> { T Current; }
struct Span<T> {
    int Length; T this[int at] { get; } Span<T> Slice(params int[] a); T[] ToArray(); SpanEnumerator<T> GetEnumerator();
    static implicit operator Span<T>(T[] items); static implicit operator ReadOnlySpan<T>(Span<T> items);
}
struct ReadOnlySpan<T> {
    int Length; T this[int at] { get; } ReadOnlySpan<T> Slice(params int[] a); T[] ToArray(); SpanEnumerator<T> GetEnumerator();
    static implicit operator ReadOnlySpan<T>(T[] items);
}
struct Memory<T> {
    int Length; Span<T> Span; Memory<T> Slice(params int[] a); static implicit operator Memory<T>(T[] items); static implicit operator ReadOnlyMemory<T>(Memory<T> items);
}
struct ReadOnlyMemory<T> { int Length; ReadOnlySpan<T> Span; ReadOnlyMemory<T> Slice(params int[] a); static implicit operator ReadOnlyMemory<T>(T[] items); }
static class MemoryExtensions {
    static Span<T> AsSpan<T>(this T[] items, params int[] a); static ReadOnlySpan<char> AsSpan(this string text, params int[] a); static Memory<T> AsMemory<T>(this T[] items, params int[] a);
}
class Lazy<T> { Lazy(Func<T> make, params object[] a); T Value; }
class WeakReference<T> { bool TryGetTarget(out T target); }
class Progress<T> : IProgress<T> { Progress(Action<T> report); }
class Tuple<A, B> { A Item1; B Item2; }
class Tuple<A, B, C> { A Item1; B Item2; C Item3; }
static class Tuple { static Tuple<A, B> Create<A, B>(A a, B b); static Tuple<A, B, C> Create<A, B, C>(A a, B b, C c); }
static class Activator { static T CreateInstance<T>(); static object CreateInstance(params object[] a); }

sealed class String : IEnumerable<char>, IComparable, IComparable<string>, IEquatable<string>, IConvertible, ICloneable {
    static string Empty; int Length; char this[int at] { get; } static implicit operator ReadOnlySpan<char>(string text);
    static string Format(params object[] a); static string Join(params object[] a); static string Concat(params object[] a); static int Compare(params object[] a);
    static bool IsNullOrEmpty(string a); static bool IsNullOrWhiteSpace(string a); static bool Equals(string a, object b, params object[] c);
    string Substring(params int[] a); string Trim(params char[] a); string TrimStart(params char[] a); string TrimEnd(params char[] a); string Replace(params object[] a);
    string ToLower(params object[] a); string ToUpper(params object[] a); string ToLowerInvariant(); string ToUpperInvariant(); string Remove(params int[] a);
    string PadLeft(params object[] a); string PadRight(params object[] a); string Insert(int at, string text); string[] Split(params object[] a); char[] ToCharArray(params int[] a);
    int IndexOf(params object[] a); int LastIndexOf(params object[] a); bool Contains(string a); bool Contains(char a); bool StartsWith(params object[] a); bool EndsWith(params object[] a);
}
// Stands for what all the numbers share.
interface IScalar<T> : IComparable, IComparable<T>, IEquatable<T>, IConvertible, IFormattable {
    static T MinValue, MaxValue; static T Parse(params object[] a); string ToString(object format);
    static bool TryParse(object text, out T value); static bool TryParse(object text, object style, object provider, out T value);
}
struct Boolean : IScalar<bool> {}
struct Char : IScalar<char> { static char ToUpper(params object[] a); static char ToLower(params object[] a); static bool IsDigit(char a); static bool IsWhiteSpace(char a); }
struct Byte : IScalar<byte> {}
struct SByte : IScalar<sbyte> {}
struct Int16 : IScalar<short> {}
struct UInt16 : IScalar<ushort> {}
struct Int32 : IScalar<int> {}
struct UInt32 : IScalar<uint> {}
struct Int64 : IScalar<long> {}
struct UInt64 : IScalar<ulong> {}
struct IntPtr : IScalar<nint> { static nint Zero; }
struct UIntPtr : IScalar<nuint> { static nuint Zero; }
struct Single : IScalar<float> { static float NaN, PositiveInfinity, NegativeInfinity, Epsilon; }
struct Double : IScalar<double> { static double NaN, PositiveInfinity, NegativeInfinity, Epsilon; }
struct Decimal : IScalar<decimal> {}
struct Guid : IScalar<Guid> { static Guid Empty; static Guid NewGuid(); byte[] ToByteArray(); }
struct TimeSpan : IScalar<TimeSpan> {
    static TimeSpan Zero; long Ticks; int Days, Hours, Minutes, Seconds; double TotalSeconds, TotalMilliseconds;
    static TimeSpan FromTicks(long a); static TimeSpan FromMilliseconds(double a); static TimeSpan FromSeconds(double a); static TimeSpan FromMinutes(double a); static TimeSpan FromHours(double a);
}
struct DateTime : IScalar<DateTime> {
    static DateTime Now, UtcNow, Today; DateTime Date; long Ticks; int Year, Month, Day, Hour, Minute, Second;
    DateTime ToUniversalTime(); DateTime ToLocalTime(); DateTime AddDays(double a); DateTime AddSeconds(double a);
    static TimeSpan operator -(DateTime a, DateTime b); static DateTime operator +(DateTime a, TimeSpan b); static DateTime operator -(DateTime a, TimeSpan b);
}
struct DateTimeOffset : IScalar<DateTimeOffset> {
    static DateTimeOffset Now, UtcNow; DateTime DateTime, UtcDateTime; TimeSpan Offset; long Ticks; static implicit operator DateTimeOffset(DateTime time);
}
sealed class Uri { string AbsoluteUri, AbsolutePath, OriginalString, Host; }
static class Math { static T Min<T>(T a, T b); static T Max<T>(T a, T b); static T Abs<T>(T a); static T Clamp<T>(T a, T b, T c); static double Pow(double a, double b); static double Sqrt(double a); }
static class Convert {
    static string ToString(object a, params object[] b); static string ToBase64String(params object[] a); static byte[] FromBase64String(string a); static object ChangeType(params object[] a);
    static bool ToBoolean(params object[] a); static char ToChar(params object[] a); static byte ToByte(params object[] a); static short ToInt16(params object[] a);
    static int ToInt32(params object[] a); static long ToInt64(params object[] a); static uint ToUInt32(params object[] a); static ulong ToUInt64(params object[] a);
    static float ToSingle(params object[] a); static double ToDouble(params object[] a); static decimal ToDecimal(params object[] a); static DateTime ToDateTime(params object[] a);
}
static class Environment { static string NewLine; static string GetEnvironmentVariable(params object[] a); }

class Type : MemberInfo {
    string FullName, Namespace; Type BaseType; Assembly Assembly; bool IsValueType, IsEnum, IsArray, IsGenericType, IsInterface, IsAbstract;
    Type GetElementType(); Type GetGenericTypeDefinition(); Type MakeGenericType(params Type[] a); Type[] GetGenericArguments(); Type[] GetInterfaces();
    MethodInfo GetMethod(params object[] a); MethodInfo[] GetMethods(params object[] a); PropertyInfo GetProperty(params object[] a); PropertyInfo[] GetProperties(params object[] a);
    FieldInfo GetField(params object[] a); FieldInfo[] GetFields(params object[] a); ConstructorInfo GetConstructor(params object[] a); ConstructorInfo[] GetConstructors(params object[] a);
    MemberInfo[] GetMember(params object[] a); MemberInfo[] GetMembers(params object[] a); bool IsAssignableFrom(Type other);
}
static class Nullable { static Type GetUnderlyingType(Type type); }

class Exception { string Message, StackTrace; Exception InnerException; }
class AggregateException : Exception { IReadOnlyList<Exception> InnerExceptions; }
class ArgumentException : Exception {}
class ArgumentNullException : ArgumentException {}
class ArgumentOutOfRangeException : ArgumentException {}
class FormatException : Exception {}
class InvalidOperationException : Exception {}
class ObjectDisposedException : InvalidOperationException {}
class NotImplementedException : Exception {}
class NotSupportedException : Exception {}
class OperationCanceledException : Exception {}
class TimeoutException : Exception {}
