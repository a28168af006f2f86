namespace System.Text;

sealed class StringBuilder { int Length; StringBuilder Append(params object[] a); StringBuilder AppendLine(params object[] a); StringBuilder AppendFormat(params object[] a); }
class Encoding { static Encoding UTF8, ASCII, Unicode; byte[] GetBytes(object text); string GetString(params object[] a); }
