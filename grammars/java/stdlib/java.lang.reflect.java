package java.lang.reflect;

import java.lang.annotation.Annotation;

interface Type { default String getTypeName(); }
interface ParameterizedType extends Type { Type getRawType(); Type getOwnerType(); Type[] getActualTypeArguments(); }
interface GenericArrayType extends Type { Type getGenericComponentType(); }
interface WildcardType extends Type { Type[] getUpperBounds(); Type[] getLowerBounds(); }
interface TypeVariable<D> extends Type, AnnotatedElement { Type[] getBounds(); String getName(); D getGenericDeclaration(); }
interface AnnotatedElement {
    <A> A getAnnotation(Class<A> type); default <A> A getDeclaredAnnotation(Class<A> type); default <A> A[] getAnnotationsByType(Class<A> type);
    Annotation[] getAnnotations(); Annotation[] getDeclaredAnnotations(); default boolean isAnnotationPresent(Class<?> type);
}
interface GenericDeclaration extends AnnotatedElement { TypeVariable<?>[] getTypeParameters(); }
interface Member { String getName(); int getModifiers(); Class<?> getDeclaringClass(); boolean isSynthetic(); }
interface InvocationHandler { Object invoke(Object proxy, Method method, Object[] arguments); }
class AccessibleObject implements AnnotatedElement {}
class Executable extends AccessibleObject implements Member, GenericDeclaration {
    Class<?>[] getParameterTypes(); Type[] getGenericParameterTypes(); Class<?>[] getExceptionTypes(); Parameter[] getParameters();
    int getParameterCount(); boolean isVarArgs();
}
final class Method extends Executable { Object invoke(Object... a); Class<?> getReturnType(); Type getGenericReturnType(); }
final class Constructor<T> extends Executable { T newInstance(Object... a); }
final class Field extends AccessibleObject implements Member { Object get(Object owner); Class<?> getType(); Type getGenericType(); }
final class Parameter implements AnnotatedElement { String getName(); Class<?> getType(); Type getParameterizedType(); }
final class Array { static Object get(Object array, int at); static int getLength(Object array); static Object newInstance(Object... a); }
class InvocationTargetException extends ReflectiveOperationException { Throwable getTargetException(); }
