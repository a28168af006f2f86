package java.nio;

class Buffer { int position(); int limit(); int capacity(); int remaining(); int arrayOffset(); boolean hasRemaining(); }
class ByteBuffer extends Buffer implements Comparable<ByteBuffer> {
    static ByteBuffer wrap(Object... a); static ByteBuffer allocate(int size);
    byte[] array(); byte get(); byte get(int at); short getShort(int... a); int getInt(int... a); long getLong(int... a);
    ByteBuffer slice(); ByteBuffer duplicate(); ByteBuffer order(Object order);
}
class CharBuffer extends Buffer implements CharSequence, Appendable, Readable, Comparable<CharBuffer> {
    static CharBuffer wrap(Object... a); static CharBuffer allocate(int size); char[] array(); char get(); char get(int at);
}
