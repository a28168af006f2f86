package java.lang.ref;

class Reference<T> { T get(); }
class WeakReference<T> extends Reference<T> { WeakReference(T value) {} }
class SoftReference<T> extends Reference<T> { SoftReference(T value) {} }
class PhantomReference<T> extends Reference<T> {}
class ReferenceQueue<T> { Reference<T> poll(); Reference<T> remove(long... a); }
