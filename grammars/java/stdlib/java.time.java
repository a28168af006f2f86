package java.time;

import java.io.Serializable;
import java.time.chrono.*;
import java.time.temporal.*;

final class Duration implements TemporalAmount, Comparable<Duration>, Serializable {
    static Duration ZERO; static Duration between(Object a, Object b); static Duration ofNanos(long a); static Duration ofMillis(long a); static Duration ofSeconds(long... a); static Duration ofMinutes(long a);
    Duration plus(Object... a); Duration minus(Object... a); long toNanos(); long toMillis(); long getSeconds(); int getNano();
}
final class Instant implements Temporal, TemporalAccessor, TemporalAdjuster, Comparable<Instant>, Serializable {
    static Instant now(Object... a); static Instant ofEpochMilli(long a); static Instant ofEpochSecond(long... a);
    Instant plus(Object... a); Instant minus(Object... a); long toEpochMilli(); long getEpochSecond(); int getNano();
}
final class LocalDate implements Temporal, TemporalAccessor, TemporalAdjuster, ChronoLocalDate, Comparable<ChronoLocalDate>, Serializable {
    static LocalDate now(Object... a); static LocalDate of(Object... a); static LocalDate parse(Object... a); LocalDate plusDays(long a); LocalDate minusDays(long a); int getYear();
}
final class LocalDateTime implements Temporal, TemporalAccessor, TemporalAdjuster, ChronoLocalDateTime<LocalDate>, Comparable<ChronoLocalDateTime<?>>, Serializable {
    static LocalDateTime now(Object... a); static LocalDateTime of(Object... a); static LocalDateTime parse(Object... a); LocalDate toLocalDate();
}
