# The shapes that carry a workspace's types through Ruby's core library, as RBS comments. A method that is not listed is
# external, and its result unknown. Methods that are delegated to the interpreter are listed only to say that they exist.
# Of several methods with one name, the first that fits the call counts.

module Kernel
  def dup; end #: () -> self
  def clone; end #: () -> self
  def freeze; end #: () -> self
  def itself; end #: () -> self
  def tap; end #: () { (self) -> void } -> self
  def then; end #: [U] () { (self) -> U } -> U
  def yield_self; end #: [U] () { (self) -> U } -> U
  def to_s(*values); end #: () -> String
  def inspect(*values); end #: () -> String
  def format(*values); end #: () -> String
  def sprintf(*values); end #: () -> String
  def String(*values); end #: () -> String
  def Array(values); end #: [U] (Array[U]) -> Array[U]
  def_delegators :interpreter, :puts, :print, :p, :pp, :printf, :putc, :warn, :raise, :fail, :throw, :catch, :loop,
    :require, :require_relative, :load, :autoload, :lambda, :proc, :block_given?, :binding, :caller,
    :caller_locations, :sleep, :rand, :srand, :exit, :exit!, :abort, :at_exit, :system, :spawn, :exec, :fork, :trap,
    :open, :gets, :eval, :Integer, :Float, :Rational, :Complex, :Hash, :URI, :Pathname, :__method__, :__callee__,
    :__dir__, :is_a?, :kind_of?, :instance_of?, :nil?, :respond_to?, :respond_to_missing?, :method_missing, :frozen?,
    :hash, :eql?, :equal?, :object_id, :__id__, :send, :__send__, :public_send, :method, :methods, :public_method,
    :public_methods, :private_methods, :singleton_methods, :singleton_class, :define_singleton_method, :extend,
    :instance_eval, :instance_exec, :instance_variables, :instance_variable_get, :instance_variable_set,
    :instance_variable_defined?, :remove_instance_variable, :to_enum, :enum_for, :initialize, :initialize_copy,
    :initialize_dup, :initialize_clone
end

class Object
  include Kernel
end

class Module
  def name; end #: () -> String
  def_delegators :interpreter, :include, :prepend, :included, :extended, :prepended, :attr, :attr_reader,
    :attr_writer, :attr_accessor, :private, :public, :protected, :module_function, :private_constant,
    :private_class_method, :public_class_method, :deprecate_constant, :alias_method, :define_method, :remove_method,
    :undef_method, :method_defined?, :private_method_defined?, :instance_method, :instance_methods,
    :public_instance_methods, :private_instance_methods, :const_get, :const_set, :const_defined?, :const_missing,
    :remove_const, :constants, :class_eval, :class_exec, :module_eval, :module_exec, :class_variable_get,
    :class_variable_set, :class_variable_defined?, :ancestors, :include?, :included_modules, :append_features,
    :method_added, :ruby2_keywords, :refine, :using
end

class Class < Module
  def_delegators :interpreter, :allocate, :superclass, :subclasses, :inherited
end

module Comparable
  def_delegators :interpreter, :between?, :clamp
end

module Forwardable
  def_delegators :interpreter, :def_delegator, :def_delegators, :def_instance_delegator, :def_instance_delegators,
    :delegate
end

class Struct
  def_delegators :interpreter, :to_a, :to_h, :members, :values, :each, :each_pair, :dig, :deconstruct,
    :deconstruct_keys
end

class Data
  def with(*changes); end #: () -> self
  def_delegators :interpreter, :to_h, :members, :deconstruct_keys
end

module Enumerable #: [T]
  def each; end #: () { (T) -> void } -> self
  def each_entry; end #: () { (T) -> void } -> self
  def reverse_each; end #: () { (T) -> void } -> self
  def cycle; end #: () { (T) -> void } -> self
  def each_with_index; end #: () { (T, Integer) -> void } -> self
  def each_with_object(memo); end #: [U] (U) { (T, U) -> void } -> U
  def each_slice(count); end #: (Integer) { (Array[T]) -> void } -> self
  def each_cons(count); end #: (Integer) { (Array[T]) -> void } -> self
  def map; end #: [U] () { (T) -> U } -> Array[U]
  def collect; end #: [U] () { (T) -> U } -> Array[U]
  def filter_map; end #: [U] () { (T) -> U } -> Array[U]
  def flat_map; end #: [U] () { (T) -> Array[U] } -> Array[U]
  def collect_concat; end #: [U] () { (T) -> Array[U] } -> Array[U]
  def select; end #: () { (T) -> void } -> Array[T]
  def filter; end #: () { (T) -> void } -> Array[T]
  def find_all; end #: () { (T) -> void } -> Array[T]
  def reject; end #: () { (T) -> void } -> Array[T]
  def sort_by; end #: () { (T) -> void } -> Array[T]
  def take_while; end #: () { (T) -> void } -> Array[T]
  def drop_while; end #: () { (T) -> void } -> Array[T]
  def find; end #: () { (T) -> void } -> T
  def detect; end #: () { (T) -> void } -> T
  def min_by; end #: () { (T) -> void } -> T
  def max_by; end #: () { (T) -> void } -> T
  def min; end #: () ?{ (T, T) -> void } -> T
  def max; end #: () ?{ (T, T) -> void } -> T
  def min(count); end #: (Integer) -> Array[T]
  def max(count); end #: (Integer) -> Array[T]
  def first(count); end #: (Integer) -> Array[T]
  def first; end #: () -> T
  def sort; end #: () ?{ (T, T) -> void } -> Array[T]
  def to_a(*count); end #: () ?{ (T) -> void } -> Array[T]
  def entries(*count); end #: () ?{ (T) -> void } -> Array[T]
  def uniq(*count); end #: () ?{ (T) -> void } -> Array[T]
  def compact(*count); end #: () ?{ (T) -> void } -> Array[T]
  def take(*count); end #: () ?{ (T) -> void } -> Array[T]
  def drop(*count); end #: () ?{ (T) -> void } -> Array[T]
  def grep_v(*count); end #: () ?{ (T) -> void } -> Array[T]
  def group_by; end #: [U] () { (T) -> U } -> Hash[U, Array[T]]
  def partition; end #: () { (T) -> void } -> Array[Array[T]]
  def inject(*initial); end #: [U] () ?{ (untyped, T) -> U } -> (U | untyped)
  def reduce(*initial); end #: [U] () ?{ (untyped, T) -> U } -> (U | untyped)
  def any?(*pattern); end #: () ?{ (T) -> void } -> untyped
  def all?(*pattern); end #: () ?{ (T) -> void } -> untyped
  def none?(*pattern); end #: () ?{ (T) -> void } -> untyped
  def one?(*pattern); end #: () ?{ (T) -> void } -> untyped
  def count(*pattern); end #: () ?{ (T) -> void } -> untyped
  def sum(*pattern); end #: () ?{ (T) -> void } -> untyped
  def find_index(*pattern); end #: () ?{ (T) -> void } -> untyped
  def to_h(*pattern); end #: () ?{ (T) -> void } -> untyped
  def zip(other); end #: [U] (Array[U]) -> Array[[T, U]]
  def to_set; end #: () -> Set[T]
  def lazy; end #: () -> self
  def_delegators :interpreter, :include?, :member?, :grep, :tally, :minmax, :minmax_by, :chunk, :chunk_while,
    :slice_when, :slice_before, :slice_after, :chain
end

class Enumerator #: [T]
  include Enumerable #[T]
  def next; end #: () -> T
  def peek; end #: () -> T
  def with_index(*offset); end #: () { (T, Integer) -> void } -> untyped
  def with_object(memo); end #: [U] (U) { (T, U) -> void } -> U
end

class Array #: [T]
  include Enumerable #[T]
  def [](index); end #: (Integer) -> T
  def slice(index); end #: (Integer) -> T
  def [](range, *length); end #: (Range) -> Array[T]
  def slice(range, *length); end #: (Range) -> Array[T]
  def last; end #: () -> T
  def pop; end #: () -> T
  def shift; end #: () -> T
  def sample; end #: () -> T
  def last(count); end #: (Integer) -> Array[T]
  def pop(count); end #: (Integer) -> Array[T]
  def shift(count); end #: (Integer) -> Array[T]
  def sample(count); end #: (Integer) -> Array[T]
  def at(index); end #: (untyped) -> T
  def delete(index); end #: (untyped) -> T
  def delete_at(index); end #: (untyped) -> T
  def fetch(index, *default); end #: [U] (untyped, U) -> T
  def reverse(*others); end #: () -> Array[T]
  def rotate(*others); end #: () -> Array[T]
  def shuffle(*others); end #: () -> Array[T]
  def -(*others); end #: () -> Array[T]
  def &(*others); end #: () -> Array[T]
  def values_at(*others); end #: () -> Array[T]
  def to_ary(*others); end #: () -> Array[T]
  def +(other); end #: [U] (Array[U]) -> Array[T | U]
  def |(other); end #: [U] (Array[U]) -> Array[T | U]
  def concat(other); end #: [U] (Array[U]) -> Array[T | U]
  def <<(value); end #: [U] (U) -> Array[T | U]
  def push(value); end #: [U] (U) -> Array[T | U]
  def append(value); end #: [U] (U) -> Array[T | U]
  def unshift(value); end #: [U] (U) -> Array[T | U]
  def prepend(value); end #: [U] (U) -> Array[T | U]
  def select!; end #: () ?{ (T) -> void } -> untyped
  def reject!; end #: () ?{ (T) -> void } -> untyped
  def delete_if; end #: () ?{ (T) -> void } -> untyped
  def keep_if; end #: () ?{ (T) -> void } -> untyped
  def sort_by!; end #: () ?{ (T) -> void } -> untyped
  def map!; end #: () ?{ (T) -> void } -> untyped
  def collect!; end #: () ?{ (T) -> void } -> untyped
  def index; end #: () ?{ (T) -> void } -> untyped
  def rindex; end #: () ?{ (T) -> void } -> untyped
  def flatten(*depth); end #: () -> Array[untyped]
  def join(*separator); end #: () -> String
  def size; end #: () -> Integer
  def length; end #: () -> Integer
end

class Set #: [T]
  include Enumerable #[T]
  def initialize(values); end #: (Array[T]) -> void
end

class Queue #: [T]
  def pop(*options); end #: () -> T
  def shift(*options); end #: () -> T
  def deq(*options); end #: () -> T
end

class Range #: [T]
  include Enumerable #[T]
  def begin; end #: () -> T
  def last; end #: () -> T
end

class Hash #: [K, V]
  include Enumerable #[[K, V]]
  def [](key); end #: (untyped) -> V
  def delete(key); end #: (untyped) -> V
  def fetch(key); end #: (untyped) -> V
  def fetch(key, default); end #: [U] (untyped, U) -> (V | U)
  def fetch(key); end #: [U] (untyped) { (K) -> U } -> (V | U)
  def keys; end #: () -> Array[K]
  def values(*keys); end #: () -> Array[V]
  def values_at(*keys); end #: () -> Array[V]
  def fetch_values(*keys); end #: () -> Array[V]
  def each_pair; end #: () { ([K, V]) -> void } -> self
  def each_key; end #: () { (K) -> void } -> self
  def each_value; end #: () { (V) -> void } -> self
  def select; end #: () { (K, V) -> void } -> Hash[K, V]
  def filter; end #: () { (K, V) -> void } -> Hash[K, V]
  def reject; end #: () { (K, V) -> void } -> Hash[K, V]
  def delete_if; end #: () { (K, V) -> void } -> Hash[K, V]
  def keep_if; end #: () { (K, V) -> void } -> Hash[K, V]
  def slice(*keys); end #: () -> Hash[K, V]
  def except(*keys); end #: () -> Hash[K, V]
  def compact(*keys); end #: () -> Hash[K, V]
  def merge(other); end #: [U] (Hash[untyped, U]) -> Hash[untyped, V | U]
  def transform_values; end #: [U] () { (V) -> U } -> Hash[K, U]
  def transform_keys; end #: [U] () { (K) -> U } -> Hash[U, V]
  def size; end #: () -> Integer
  def length; end #: () -> Integer
end

class String
  def +(*values); end #: () -> String
  def *(*values); end #: () -> String
  def %(*values); end #: () -> String
  def <<(*values); end #: () -> String
  def +@(*values); end #: () -> String
  def -@(*values); end #: () -> String
  def [](*values); end #: () -> String
  def strip(*values); end #: () -> String
  def lstrip(*values); end #: () -> String
  def rstrip(*values); end #: () -> String
  def chomp(*values); end #: () -> String
  def chop(*values); end #: () -> String
  def downcase(*values); end #: () -> String
  def upcase(*values); end #: () -> String
  def capitalize(*values); end #: () -> String
  def sub(*values); end #: () -> String
  def gsub(*values); end #: () -> String
  def tr(*values); end #: () -> String
  def delete(*values); end #: () -> String
  def squeeze(*values); end #: () -> String
  def reverse(*values); end #: () -> String
  def ljust(*values); end #: () -> String
  def rjust(*values); end #: () -> String
  def center(*values); end #: () -> String
  def encode(*values); end #: () -> String
  def force_encoding(*values); end #: () -> String
  def b(*values); end #: () -> String
  def split(*values); end #: () -> Array[String]
  def lines(*values); end #: () -> Array[String]
  def chars(*values); end #: () -> Array[String]
  def to_sym; end #: () -> Symbol
  def to_i(*base); end #: () -> Integer
  def size(*base); end #: () -> Integer
  def length(*base); end #: () -> Integer
  def bytesize(*base); end #: () -> Integer
end

class Integer
  def times(*limit); end #: () { (Integer) -> void } -> self
  def upto(*limit); end #: () { (Integer) -> void } -> self
  def downto(*limit); end #: () { (Integer) -> void } -> self
end

class Mutex
  def synchronize; end #: [U] () { () -> U } -> U
end

# Classes that a workspace can only reopen.
class BasicObject; end
class Symbol; end
class Numeric; end
class Float; end
class Rational; end
class TrueClass; end
class FalseClass; end
class NilClass; end
class Regexp; end
class MatchData; end
class Proc; end
class Method; end
class Time; end
class Date; end
class DateTime; end
class IO; end
class File; end
class Dir; end
class StringIO; end
class Pathname; end
class Thread; end
class Exception; end
class StandardError < Exception; end

# Not Ruby's own: lists of names that say something of a call, whatever its receiver.
# No class gives these another meaning.
module Sealed
  def_delegators :interpreter, :nil?, :is_a?, :kind_of?, :instance_of?, :__send__, :public_send, :object_id,
    :instance_variable_get, :instance_variable_set, :instance_variable_defined?, :instance_eval, :instance_exec,
    :class_eval, :module_eval, :singleton_class, :tap
end

# These run their block with the `self` that it has.
module Yielding
  def_delegators :interpreter, :each_pair, :each_key, :each_value, :each_index, :each_line, :each_char, :each_byte,
    :with_index, :with_object, :map!, :collect!, :select!, :reject!, :delete_if, :keep_if, :sort!, :sort_by!, :index,
    :rindex, :fetch, :delete, :merge, :merge!, :transform_values, :transform_values!, :transform_keys, :times, :upto,
    :downto, :step, :sub, :sub!, :gsub, :gsub!, :scan, :match, :synchronize, :foreach, :glob, :chdir, :mktmpdir,
    :timeout, :realtime, :popen, :popen3, :transaction, :find_each, :in_batches, :index_by, :assert_raises,
    :assert_raise, :assert_nothing_raised, :assert_difference, :assert_no_difference, :expect, :change
end
