namespace System.IO;

class Stream : IDisposable, IAsyncDisposable { long Length, Position; int Read(params object[] a); int ReadByte(); }
class MemoryStream : Stream { byte[] ToArray(); }
class FileStream : Stream {}
class TextReader : IDisposable { string ReadLine(); string ReadToEnd(); int Read(params object[] a); }
class StreamReader : TextReader {}
class StringReader : TextReader {}
class TextWriter : IDisposable {}
class StreamWriter : TextWriter {}
class StringWriter : TextWriter {}
class BinaryReader : IDisposable { byte ReadByte(); byte[] ReadBytes(int count); int ReadInt32(); long ReadInt64(); double ReadDouble(); string ReadString(); }
class BinaryWriter : IDisposable {}
class IOException : Exception {}
static class File { static string ReadAllText(params object[] a); static string[] ReadAllLines(params object[] a); static byte[] ReadAllBytes(string path); static FileStream OpenRead(string path); static bool Exists(string path); }
static class Path { static string Combine(params string[] a); static string GetFileName(string a); static string GetDirectoryName(string a); static string GetFullPath(params string[] a); static string GetExtension(string a); static string ChangeExtension(string a, string b); static string GetFileNameWithoutExtension(string a); }
