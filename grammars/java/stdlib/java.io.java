package java.io;

interface Serializable {}
interface Closeable extends AutoCloseable {}
interface Flushable { void flush(); }
interface FileFilter { boolean accept(File file); }
interface FilenameFilter { boolean accept(File folder, String name); }
interface DataInput { int readInt(); long readLong(); byte readByte(); short readShort(); char readChar(); boolean readBoolean(); double readDouble(); float readFloat(); String readUTF(); int readUnsignedByte(); int readUnsignedShort(); }
interface DataOutput {}
interface ObjectInput extends DataInput, AutoCloseable { Object readObject(); }
interface ObjectOutput extends DataOutput, AutoCloseable {}

class File implements Comparable<File>, Serializable {
    static String separator, pathSeparator; static char separatorChar; static File createTempFile(Object... a);
    String getName(); String getPath(); String getParent(); String getAbsolutePath(); String getCanonicalPath(); String[] list(Object... a);
    File getParentFile(); File getAbsoluteFile(); File getCanonicalFile(); File[] listFiles(Object... a); java.nio.file.Path toPath(); java.net.URI toURI();
    long length(); long lastModified(); boolean exists(); boolean isFile(); boolean isDirectory();
}
class InputStream implements Closeable {
    int read(); int read(byte[] into); int read(byte[] into, int at, int length); byte[] readAllBytes(); int available(); long skip(long n); void close();
}
class FilterInputStream extends InputStream { InputStream in; }
class BufferedInputStream extends FilterInputStream {}
class DataInputStream extends FilterInputStream implements DataInput {}
class FileInputStream extends InputStream {}
class ByteArrayInputStream extends InputStream {}
class ObjectInputStream extends InputStream implements ObjectInput {}
class OutputStream implements Closeable, Flushable { void write(int b); void write(byte[] from); void write(byte[] from, int at, int length); void flush(); void close(); }
class FilterOutputStream extends OutputStream { OutputStream out; }
class BufferedOutputStream extends FilterOutputStream {}
class DataOutputStream extends FilterOutputStream implements DataOutput {}
class PrintStream extends FilterOutputStream implements Appendable {}
class FileOutputStream extends OutputStream {}
class ByteArrayOutputStream extends OutputStream { byte[] toByteArray(); int size(); String toString(Object charset); }
class ObjectOutputStream extends OutputStream implements ObjectOutput {}
class Reader implements Readable, Closeable { int read(); int read(char[] into); int read(char[] into, int at, int length); void close(); }
class FilterReader extends Reader { Reader in; }
class BufferedReader extends Reader { String readLine(); java.util.stream.Stream<String> lines(); }
class InputStreamReader extends Reader {}
class FileReader extends InputStreamReader {}
class StringReader extends Reader {}
class CharArrayReader extends Reader {}
class Writer implements Appendable, Closeable, Flushable {
    void write(int c); void write(char[] text); void write(String text); void write(char[] text, int at, int length); void write(String text, int at, int length);
    Writer append(CharSequence text); Writer append(char c); void flush(); void close();
}
class FilterWriter extends Writer { Writer out; }
class BufferedWriter extends Writer {}
class OutputStreamWriter extends Writer {}
class FileWriter extends OutputStreamWriter {}
class CharArrayWriter extends Writer { char[] toCharArray(); }
class PrintWriter extends Writer {}
class StringWriter extends Writer { StringBuffer getBuffer(); }
class IOException extends Exception {}
class EOFException extends IOException {}
class FileNotFoundException extends IOException {}
class UnsupportedEncodingException extends IOException {}
class UncheckedIOException extends RuntimeException { IOException getCause(); }
