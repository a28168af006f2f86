package java.util.concurrent.atomic;

import java.io.Serializable;
import java.util.function.*;

class AtomicReference<V> implements Serializable {
    AtomicReference(V value) {}
    V get(); V getAndSet(V value); void set(V value); boolean compareAndSet(V old, V value); V updateAndGet(UnaryOperator<V> change); V getAndUpdate(UnaryOperator<V> change);
}
class AtomicReferenceArray<E> implements Serializable { E get(int at); E getAndSet(int at, E value); int length(); }
class AtomicBoolean implements Serializable { boolean get(); boolean getAndSet(boolean a); boolean compareAndSet(boolean a, boolean b); }
class AtomicInteger extends Number { int get(); int incrementAndGet(); int getAndIncrement(); int decrementAndGet(); int addAndGet(int a); }
class AtomicLong extends Number { long get(); long incrementAndGet(); long getAndIncrement(); long decrementAndGet(); long addAndGet(long a); }
