namespace System.Collections;

interface IEnumerator { object Current; bool MoveNext(); void Reset(); }
interface IEnumerable { IEnumerator GetEnumerator(); }
interface ICollection : IEnumerable { int Count; }
interface IList : ICollection { object this[int at] { get; } }
interface IDictionary : ICollection { object this[object key] { get; } ICollection Keys, Values; }
class ArrayList : IList {}
class Hashtable : IDictionary {}
