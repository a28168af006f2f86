package java.util.regex;

final class Pattern implements java.io.Serializable {
    static Pattern compile(Object... a); static String quote(String text); Matcher matcher(CharSequence text); String pattern(); String[] split(Object... a);
}
interface MatchResult { String group(Object... a); int start(Object... a); int end(Object... a); int groupCount(); }
final class Matcher implements MatchResult { boolean matches(); boolean find(int... a); String replaceAll(String text); String replaceFirst(String text); }
