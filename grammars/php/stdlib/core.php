<?php
// The shapes that carry a workspace's types through PHP's own library. Whatever is not listed is external, and its
// result unknown. An interface is listed in full. Keys are left out: a container's one type parameter is its values.

final class __scalar {}
/**
 * @template T
 * @implements Traversable<T>
 */
final class __array implements Traversable {}

/** @template T */
interface Traversable {}
/**
 * @template T
 * @extends Traversable<T>
 */
interface Iterator extends Traversable {
    /** @return T */
    function current();
    function key(); function next(); function rewind(); function valid();
}
/**
 * @template T
 * @extends Traversable<T>
 */
interface IteratorAggregate extends Traversable {
    /** @return Iterator<T> */
    function getIterator();
}
/** @template T */
interface ArrayAccess {
    /** @return T */
    function offsetGet($offset);
    function offsetSet($offset, $value); function offsetExists($offset); function offsetUnset($offset);
}
interface Countable { function count(); }
interface Stringable { function __toString(); }
interface JsonSerializable { function jsonSerialize(); }
interface Serializable { function serialize(); function unserialize($data); }
interface Throwable extends Stringable {
    function getMessage(); function getCode(); function getFile(); function getLine();
    function getTrace(); function getTraceAsString(); function getPrevious(): ?Throwable;
}
interface UnitEnum {
    /** @return static[] */
    static function cases();
}
interface BackedEnum extends UnitEnum {
    static function from($value): static;
    static function tryFrom($value): ?static;
}

class Closure {
    /**
     * @template T
     * @param T $callback
     * @return T
     */
    static function fromCallable($callback);
}
/**
 * @template T
 * @implements Iterator<T>
 */
class Generator implements Iterator {}
/**
 * @template T
 * @implements Iterator<T>
 * @implements ArrayAccess<T>
 */
class ArrayIterator implements Iterator, ArrayAccess {
    /** @param T[] $array */
    function __construct($array = []);
}
/**
 * @template T
 * @implements IteratorAggregate<T>
 * @implements ArrayAccess<T>
 */
class ArrayObject implements IteratorAggregate, ArrayAccess {
    /** @param T[] $array */
    function __construct($array = []);
    /** @return T[] */
    function getArrayCopy();
}
/**
 * @template T
 * @implements Iterator<T>
 * @implements ArrayAccess<T>
 */
class SplDoublyLinkedList implements Iterator, ArrayAccess {
    /** @return T */
    function pop();
    /** @return T */
    function shift();
    /** @return T */
    function top();
    /** @return T */
    function bottom();
    /** @return T */
    function dequeue();
}
/**
 * @template T
 * @extends SplDoublyLinkedList<T>
 */
class SplQueue extends SplDoublyLinkedList {}
/**
 * @template T
 * @extends SplDoublyLinkedList<T>
 */
class SplStack extends SplDoublyLinkedList {}
/**
 * @template T
 * @implements Iterator<T>
 */
class SplObjectStorage implements Iterator {
    function offsetGet($object);
}
/** @template T */
class WeakReference {
    /** @return T */
    function get();
}

/**
 * @template T
 * @param T $object
 * @return class-string<T>
 */
function get_class($object) {}
/**
 * @template T
 * @param callable(): T $callback
 * @return T
 */
function call_user_func($callback, ...$arguments) {}
/**
 * @template T
 * @template U
 * @param callable(T): U $callback
 * @param T[] $array
 * @return U[]
 */
function array_map($callback, $array, ...$arrays) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function array_pop($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function array_shift($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function reset($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function end($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function current($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function next($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T
 */
function prev($array) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_values($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_reverse($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_slice($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_splice($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_unique($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_diff($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_diff_key($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function array_intersect_key($array, ...$options) {}
/**
 * @template T
 * @param T[] $array
 * @return T[]
 */
function iterator_to_array($array, ...$options) {}
/**
 * @template T
 * @param T[] ...$arrays
 * @return T[]
 */
function array_merge(...$arrays) {}
/**
 * @template T
 * @param T[] ...$arrays
 * @return T[]
 */
function array_replace(...$arrays) {}
/**
 * @template T
 * @param T[] $array
 * @param callable(T) $callback
 * @return T[]
 */
function array_filter($array, $callback = null, $mode = 0) {}
/**
 * @template T
 * @param T[] $array
 * @param callable(T, T) $callback
 */
function usort($array, $callback) {}
/**
 * @template T
 * @param T[] $array
 * @param callable(T, T) $callback
 */
function uasort($array, $callback) {}
/**
 * @template T
 * @param T[] $array
 * @param callable(T) $callback
 */
function array_walk($array, $callback) {}
/**
 * @template T
 * @param T[] $array
 * @param callable(mixed, T) $callback
 */
function array_reduce($array, $callback, $initial = null) {}
