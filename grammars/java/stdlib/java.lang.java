// These files give the types that flow through the JDK, so that the calls after them can be resolved.
// Overloads with one result are folded into one that takes anything. An interface's default methods must say so.
package java.lang;

import java.io.*;
import java.lang.annotation.Annotation;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

class Object {
    boolean equals(Object other); int hashCode(); String toString(); Class<?> getClass(); Object clone();
    void finalize(); void notify(); void notifyAll(); void wait(); void wait(long time); void wait(long time, int nanos);
}
// Stands for T[].
final class ArrayOf<T> implements Cloneable, Serializable { int length; T[] clone(); }
class Enum<E extends Enum<E>> implements Comparable<E>, Serializable {
    String name(); int ordinal(); int compareTo(E other); Class<E> getDeclaringClass();
    static <T> T valueOf(Class<T> type, String name);
}
class Record {}
final class Void {}
interface Cloneable {}
interface Runnable { void run(); }
interface AutoCloseable { void close(); }
interface Comparable<T> { int compareTo(T other); }
interface Readable { int read(java.nio.CharBuffer buffer); }
interface Iterable<T> { Iterator<T> iterator(); default void forEach(Consumer<? super T> action); default Spliterator<T> spliterator(); }
interface Appendable { Appendable append(CharSequence text); Appendable append(char c); Appendable append(CharSequence text, int start, int end); }
interface CharSequence {
    int length(); char charAt(int at); CharSequence subSequence(int start, int end);
    default boolean isEmpty(); default IntStream chars(); default IntStream codePoints();
}

final class String implements CharSequence, Comparable<String>, Serializable {
    static Comparator<String> CASE_INSENSITIVE_ORDER;
    static String valueOf(Object... a); static String format(Object... a); static String join(Object... a); static String copyValueOf(Object... a);
    String substring(int... a); String trim(); String strip(); String stripLeading(); String stripTrailing(); String intern();
    String toLowerCase(Object... a); String toUpperCase(Object... a); String concat(String s); String repeat(int n); String formatted(Object... a);
    String replace(Object a, Object b); String replaceAll(String a, String b); String replaceFirst(String a, String b);
    int indexOf(Object... a); int lastIndexOf(Object... a); int codePointAt(int at); int codePointBefore(int at); int codePointCount(int a, int b);
    int compareToIgnoreCase(String s); int offsetByCodePoints(int a, int b);
    boolean contains(Object s); boolean startsWith(Object... a); boolean endsWith(String s); boolean matches(String s); boolean isBlank();
    boolean equalsIgnoreCase(String s); boolean contentEquals(Object s); boolean regionMatches(Object... a);
    String[] split(Object... a); char[] toCharArray(); byte[] getBytes(Object... a); Stream<String> lines();
}
final class StringBuilder implements CharSequence, Appendable, Comparable<StringBuilder>, Serializable {
    StringBuilder append(Object a); StringBuilder append(CharSequence a); StringBuilder append(char a); StringBuilder append(Object a, int b, int c);
    StringBuilder append(CharSequence a, int b, int c); StringBuilder appendCodePoint(int c); StringBuilder insert(Object... a); StringBuilder reverse();
    StringBuilder delete(int a, int b); StringBuilder deleteCharAt(int a); StringBuilder replace(Object... a);
    String substring(int... a); int indexOf(Object... a); int lastIndexOf(Object... a); int capacity();
}
final class StringBuffer implements CharSequence, Appendable, Comparable<StringBuffer>, Serializable {
    StringBuffer append(Object a); StringBuffer append(CharSequence a); StringBuffer append(char a); StringBuffer append(Object a, int b, int c);
    StringBuffer append(CharSequence a, int b, int c); StringBuffer insert(Object... a); String substring(int... a); int indexOf(Object... a);
}

class Number implements Serializable { byte byteValue(); short shortValue(); int intValue(); long longValue(); float floatValue(); double doubleValue(); }
final class Byte extends Number implements Comparable<Byte> {
    static byte MIN_VALUE, MAX_VALUE; static int SIZE, BYTES; static Class<Byte> TYPE;
    static Byte valueOf(Object... a); static byte parseByte(Object... a); static String toString(byte a); static int compare(byte a, byte b); static int toUnsignedInt(byte a);
}
final class Short extends Number implements Comparable<Short> {
    static short MIN_VALUE, MAX_VALUE; static int SIZE, BYTES; static Class<Short> TYPE;
    static Short valueOf(Object... a); static short parseShort(Object... a); static String toString(short a); static int compare(short a, short b);
}
final class Integer extends Number implements Comparable<Integer> {
    static int MIN_VALUE, MAX_VALUE, SIZE, BYTES; static Class<Integer> TYPE;
    static Integer valueOf(Object... a); static Integer decode(String a); static int parseInt(Object... a); static int compare(int a, int b);
    static String toString(int a); static String toString(int a, int b); static String toHexString(int a); static String toBinaryString(int a);
    static int bitCount(int a); static int numberOfLeadingZeros(int a); static int numberOfTrailingZeros(int a); static int highestOneBit(int a);
    static int rotateLeft(int a, int b); static int signum(int a); static int hashCode(int a); static int sum(int a, int b); static int reverseBytes(int a);
}
final class Long extends Number implements Comparable<Long> {
    static long MIN_VALUE, MAX_VALUE; static int SIZE, BYTES; static Class<Long> TYPE;
    static Long valueOf(Object... a); static Long decode(String a); static long parseLong(Object... a); static int compare(long a, long b);
    static String toString(long a); static String toString(long a, int b); static String toHexString(long a); static int hashCode(long a);
    static int bitCount(long a); static int numberOfLeadingZeros(long a); static int numberOfTrailingZeros(long a); static long rotateLeft(long a, int b);
}
final class Float extends Number implements Comparable<Float> {
    static float MIN_VALUE, MAX_VALUE, NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY; static int SIZE, BYTES; static Class<Float> TYPE;
    static Float valueOf(Object a); static float parseFloat(String a); static String toString(float a); static int compare(float a, float b);
    static int floatToIntBits(float a); static int floatToRawIntBits(float a); static float intBitsToFloat(int a);
    static boolean isNaN(float... a); static boolean isInfinite(float... a); static boolean isFinite(float a);
}
final class Double extends Number implements Comparable<Double> {
    static double MIN_VALUE, MAX_VALUE, NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY; static int SIZE, BYTES; static Class<Double> TYPE;
    static Double valueOf(Object a); static double parseDouble(String a); static String toString(double a); static int compare(double a, double b);
    static long doubleToLongBits(double a); static long doubleToRawLongBits(double a); static double longBitsToDouble(long a);
    static boolean isNaN(double... a); static boolean isInfinite(double... a); static boolean isFinite(double a);
}
final class Boolean implements Comparable<Boolean>, Serializable {
    static Boolean TRUE, FALSE; static Class<Boolean> TYPE;
    static Boolean valueOf(Object a); static boolean parseBoolean(String a); static String toString(boolean a); boolean booleanValue();
}
final class Character implements Comparable<Character>, Serializable {
    static char MIN_VALUE, MAX_VALUE; static int MIN_RADIX, MAX_RADIX, MAX_CODE_POINT, SIZE, BYTES; static Class<Character> TYPE;
    static Character valueOf(char a); char charValue(); static String toString(int a); static char[] toChars(int a); static char forDigit(int a, int b);
    static char toLowerCase(char a); static int toLowerCase(int a); static char toUpperCase(char a); static int toUpperCase(int a);
    static int digit(int a, int b); static int charCount(int a); static int codePointAt(Object... a); static int toCodePoint(char a, char b);
    static boolean isDigit(int a); static boolean isLetter(int a); static boolean isLetterOrDigit(int a); static boolean isWhitespace(int a);
    static boolean isUpperCase(int a); static boolean isLowerCase(int a);
}
final class Math {
    static double PI, E; static float signum(float a); static double signum(double a); static double hypot(double a, double b);
    static int min(int a, int b); static long min(long a, long b); static float min(float a, float b); static double min(double a, double b);
    static int max(int a, int b); static long max(long a, long b); static float max(float a, float b); static double max(double a, double b);
    static int abs(int a); static long abs(long a); static float abs(float a); static double abs(double a);
    static int round(float a); static long round(double a); static int toIntExact(long a);
    static int addExact(int a, int b); static long addExact(long a, long b); static int multiplyExact(int a, int b); static long multiplyExact(long a, long b);
    static int floorMod(int a, int b); static long floorMod(long a, long b); static int floorDiv(int a, int b); static long floorDiv(long a, long b);
    static double sqrt(double a); static double pow(double a, double b); static double floor(double a); static double ceil(double a); static double rint(double a);
    static double log(double a); static double log10(double a); static double exp(double a); static double sin(double a); static double cos(double a);
    static double tan(double a); static double atan2(double a, double b); static double toRadians(double a); static double random();
}
final class System {
    static PrintStream out, err; static InputStream in;
    static long currentTimeMillis(); static long nanoTime(); static int identityHashCode(Object a); static Properties getProperties();
    static String getProperty(String... a); static String getenv(String a); static Map<String, String> getenv(); static String lineSeparator();
}

final class Class<T> implements Type, GenericDeclaration, Serializable {
    static Class<?> forName(Object... a);
    T cast(Object a); T newInstance(); T[] getEnumConstants(); <U> Class<U> asSubclass(Class<U> type);
    String getName(); String getSimpleName(); String getCanonicalName(); String getPackageName(); Package getPackage(); int getModifiers();
    Class<?> getSuperclass(); Class<?> getComponentType(); Class<?> getEnclosingClass(); Class<?> getDeclaringClass(); Class<?>[] getInterfaces();
    Class<?>[] getDeclaredClasses(); Type getGenericSuperclass(); Type[] getGenericInterfaces(); ClassLoader getClassLoader();
    Constructor<T> getConstructor(Class<?>... a); Constructor<T> getDeclaredConstructor(Class<?>... a);
    Constructor<?>[] getConstructors(); Constructor<?>[] getDeclaredConstructors();
    Method getMethod(Object... a); Method getDeclaredMethod(Object... a); Method[] getMethods(); Method[] getDeclaredMethods();
    Field getField(String a); Field getDeclaredField(String a); Field[] getFields(); Field[] getDeclaredFields();
    boolean isInstance(Object a); boolean isAssignableFrom(Class<?> a); boolean isArray(); boolean isPrimitive(); boolean isInterface(); boolean isEnum();
    InputStream getResourceAsStream(String a); java.net.URL getResource(String a);
}
final class Package implements AnnotatedElement { String getName(); }
class ClassLoader { Class<?> loadClass(String name); InputStream getResourceAsStream(String a); java.net.URL getResource(String a); }
class Thread implements Runnable {
    Thread(Runnable task) {} Thread(Runnable task, String name) {}
    static int MIN_PRIORITY, MAX_PRIORITY; static Thread currentThread(); void run(); String getName(); long getId(); ClassLoader getContextClassLoader(); StackTraceElement[] getStackTrace();
}
class ThreadLocal<T> { static <S> ThreadLocal<S> withInitial(Supplier<S> make); T get(); void set(T value); T initialValue(); }
class InheritableThreadLocal<T> extends ThreadLocal<T> {}
class ClassValue<T> { T get(Class<?> type); }
final class StackTraceElement implements Serializable { String getClassName(); String getMethodName(); int getLineNumber(); }

class Throwable implements Serializable {
    String getMessage(); String getLocalizedMessage(); Throwable getCause(); Throwable initCause(Throwable cause);
    void addSuppressed(Throwable other); Throwable[] getSuppressed(); StackTraceElement[] getStackTrace();
}
class Error extends Throwable {}
class AssertionError extends Error {}
class LinkageError extends Error {}
class NoClassDefFoundError extends LinkageError {}
class OutOfMemoryError extends Error {}
class Exception extends Throwable {}
class InterruptedException extends Exception {}
class CloneNotSupportedException extends Exception {}
class ReflectiveOperationException extends Exception {}
class ClassNotFoundException extends ReflectiveOperationException {}
class IllegalAccessException extends ReflectiveOperationException {}
class InstantiationException extends ReflectiveOperationException {}
class NoSuchFieldException extends ReflectiveOperationException {}
class NoSuchMethodException extends ReflectiveOperationException {}
class RuntimeException extends Exception {}
class ArithmeticException extends RuntimeException {}
class ClassCastException extends RuntimeException {}
class IllegalArgumentException extends RuntimeException {}
class NumberFormatException extends IllegalArgumentException {}
class IllegalStateException extends RuntimeException {}
class IndexOutOfBoundsException extends RuntimeException {}
class ArrayIndexOutOfBoundsException extends IndexOutOfBoundsException {}
class NullPointerException extends RuntimeException {}
class SecurityException extends RuntimeException {}
class UnsupportedOperationException extends RuntimeException {}
