package java.nio.charset;

class Charset implements Comparable<Charset> { static Charset forName(String name); static Charset defaultCharset(); String name(); String displayName(); }
final class StandardCharsets { static Charset UTF_8, UTF_16, UTF_16BE, UTF_16LE, US_ASCII, ISO_8859_1; }
