package java.nio.file;

import java.io.*;
import java.util.List;
import java.util.stream.Stream;

interface Path extends Comparable<Path>, Iterable<Path> {
    static Path of(Object... a); Path resolve(Object other); Path resolveSibling(Object other); Path relativize(Path other);
    Path getParent(); Path getFileName(); Path toAbsolutePath(); Path normalize(); File toFile(); java.net.URI toUri();
}
interface CopyOption {}
interface OpenOption {}
enum StandardCopyOption implements CopyOption { REPLACE_EXISTING, COPY_ATTRIBUTES, ATOMIC_MOVE }
enum StandardOpenOption implements OpenOption { READ, WRITE, APPEND, TRUNCATE_EXISTING, CREATE, CREATE_NEW }
enum LinkOption implements CopyOption, OpenOption { NOFOLLOW_LINKS }
interface DirectoryStream<T> extends Iterable<T>, Closeable {}
final class Paths { static Path get(Object... a); }
final class Files {
    static InputStream newInputStream(Object... a); static OutputStream newOutputStream(Object... a);
    static BufferedReader newBufferedReader(Object... a); static BufferedWriter newBufferedWriter(Object... a);
    static byte[] readAllBytes(Path path); static String readString(Object... a); static List<String> readAllLines(Object... a); static long size(Path path);
    static Stream<String> lines(Object... a); static Stream<Path> list(Path path); static Stream<Path> walk(Object... a);
    static boolean exists(Object... a); static boolean isDirectory(Object... a);
}
