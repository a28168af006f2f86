// The parts of the standard library that carry a workspace's types from one call to the next.
// Modules are left out, and references mean nothing. `_` is a type that cannot be told.

pub mod prelude {
    pub use std::{Option, Some, None, Result, Ok, Err, Box, String, Vec, drop, size_of, size_of_val, align_of};
    pub use std::{Clone, Copy, Default, Drop, PartialEq, Eq, PartialOrd, Ord, Send, Sync, Sized, Unpin};
    pub use std::{From, Into, TryFrom, TryInto, AsRef, AsMut, ToOwned, ToString, Fn, FnMut, FnOnce, Future};
    pub use std::{Iterator, IntoIterator, DoubleEndedIterator, ExactSizeIterator, Extend, FromIterator};
}

// What is tried when nothing else has a method.
pub trait AnyType {
    fn clone(&self) -> Self; fn to_owned(&self) -> Self; fn to_string(&self) -> String; fn default() -> Self;
    fn into(self) -> _; fn try_into(self) -> Result<_, _>; fn from(value: _) -> Self;
    fn try_from(value: _) -> Result<Self, _>; fn borrow(&self) -> Self; fn borrow_mut(&self) -> Self;
}

pub trait Clone { fn clone(&self) -> Self; fn clone_from(&self, other: Self); }
pub trait Copy: Clone {}
pub trait Default { fn default() -> Self; }
pub trait PartialEq<R> { fn eq(&self, other: R) -> bool; fn ne(&self, other: R) -> bool; }
pub trait Eq: PartialEq {}
pub trait PartialOrd<R>: PartialEq {
    fn partial_cmp(&self, other: R) -> Option<Ordering>;
    fn lt(&self, other: R) -> bool; fn le(&self, other: R) -> bool;
    fn gt(&self, other: R) -> bool; fn ge(&self, other: R) -> bool;
}
pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: Self) -> Ordering; fn min(self, other: Self) -> Self; fn max(self, other: Self) -> Self;
    fn clamp(self, low: Self, high: Self) -> Self;
}
pub trait Hash { fn hash(&self, state: _); }
pub trait Debug { fn fmt(&self, f: _) -> Result<(), _>; }
pub trait Display { fn fmt(&self, f: _) -> Result<(), _>; }
pub trait From<T> { fn from(value: T) -> Self; }
pub trait Into<T> { fn into(self) -> T; }
pub trait TryFrom<T> { type Error; fn try_from(value: T) -> Result<Self, Self::Error>; }
pub trait TryInto<T> { type Error; fn try_into(self) -> Result<T, Self::Error>; }
pub trait FromStr { type Err; fn from_str(text: Str) -> Result<Self, Self::Err>; }
pub trait AsRef<T> { fn as_ref(&self) -> T; }
pub trait AsMut<T> { fn as_mut(&self) -> T; }
pub trait Borrow<T> { fn borrow(&self) -> T; }
pub trait BorrowMut<T>: Borrow<T> { fn borrow_mut(&self) -> T; }
pub trait Deref { type Target; fn deref(&self) -> Self::Target; }
pub trait DerefMut: Deref { fn deref_mut(&self) -> Self::Target; }
pub trait Index<I> { type Output; fn index(&self, at: I) -> Self::Output; }
pub trait IndexMut<I>: Index<I> { fn index_mut(&self, at: I) -> Self::Output; }
pub trait Add<R> { type Output; fn add(self, other: R) -> Self::Output; }
pub trait Sub<R> { type Output; fn sub(self, other: R) -> Self::Output; }
pub trait Mul<R> { type Output; fn mul(self, other: R) -> Self::Output; }
pub trait Div<R> { type Output; fn div(self, other: R) -> Self::Output; }
pub trait Future { type Output; fn poll(self, context: _) -> Poll<Self::Output>; }

pub fn replace<T>(place: T, value: T) -> T;
pub fn take<T>(place: T) -> T;
pub fn min<T>(a: T, b: T) -> T;
pub fn max<T>(a: T, b: T) -> T;
pub fn identity<T>(value: T) -> T;
pub fn transmute<T, U>(value: T) -> U;

#[derive(Clone)]
pub enum Option<T> { None, Some(T) }
pub use Option::{None, Some};
impl<T> IntoIterator for Option<T> { type Item = T; }
impl<T> Option<T> {
    fn unwrap(self) -> T; fn expect(self, why: _) -> T; fn unwrap_unchecked(self) -> T; fn unwrap_or_default(self) -> T;
    fn unwrap_or(self, other: T) -> T; fn unwrap_or_else(self, f: Fn() -> T) -> T;
    fn as_ref(self) -> Self; fn as_mut(self) -> Self; fn cloned(self) -> Self; fn copied(self) -> Self;
    fn as_deref(self) -> Option<T::Target>; fn as_deref_mut(self) -> Option<T::Target>;
    fn as_pin_mut(self) -> Option<Pin<T>>; fn as_slice(self) -> Slice<T>;
    fn take(self) -> Self; fn replace(self, value: T) -> Self; fn insert(self, value: T) -> T;
    fn get_or_insert(self, value: T) -> T; fn get_or_insert_with(self, f: Fn() -> T) -> T;
    fn get_or_insert_default(self) -> T; fn take_if(self, f: Fn(T)) -> Self;
    fn map<U>(self, f: Fn(T) -> U) -> Option<U>; fn and_then<U>(self, f: Fn(T) -> Option<U>) -> Option<U>;
    fn map_or<U>(self, other: U, f: Fn(T) -> U) -> U; fn map_or_else<U>(self, other: Fn() -> U, f: Fn(T) -> U) -> U;
    fn filter(self, f: Fn(T)) -> Self; fn inspect(self, f: Fn(T)) -> Self;
    fn is_some(self) -> bool; fn is_none(self) -> bool;
    fn is_some_and(self, f: Fn(T)) -> bool; fn is_none_or(self, f: Fn(T)) -> bool;
    fn ok_or<E>(self, error: E) -> Result<T, E>; fn ok_or_else<E>(self, f: Fn() -> E) -> Result<T, E>;
    fn and<U>(self, other: U) -> U; fn or(self, other: Self) -> Self; fn xor(self, other: Self) -> Self;
    fn or_else(self, f: Fn() -> Self) -> Self; fn zip<U>(self, other: Option<U>) -> Option<(T, U)>;
    fn iter(self) -> Iter<T>; fn iter_mut(self) -> Iter<T>; fn flatten(self) -> T;
    fn transpose(self) -> Result<Option<T::Item>, _>;
}

#[derive(Clone)]
pub enum Result<T, E> { Ok(T), Err(E) }
pub use Result::{Ok, Err};
impl<T, E> IntoIterator for Result<T, E> { type Item = T; }
impl<T, E> Result<T, E> {
    fn unwrap(self) -> T; fn expect(self, why: _) -> T; fn unwrap_or_default(self) -> T;
    fn unwrap_err(self) -> E; fn expect_err(self, why: _) -> E;
    fn unwrap_or(self, other: T) -> T; fn unwrap_or_else(self, f: Fn(E) -> T) -> T;
    fn ok(self) -> Option<T>; fn err(self) -> Option<E>; fn is_ok(self) -> bool; fn is_err(self) -> bool;
    fn is_ok_and(self, f: Fn(T)) -> bool; fn is_err_and(self, f: Fn(E)) -> bool;
    fn as_ref(self) -> Self; fn as_mut(self) -> Self; fn cloned(self) -> Self; fn copied(self) -> Self;
    fn as_deref(self) -> Result<T::Target, E>; fn iter(self) -> Iter<T>;
    fn map<U>(self, f: Fn(T) -> U) -> Result<U, E>; fn map_err<F>(self, f: Fn(E) -> F) -> Result<T, F>;
    fn map_or<U>(self, other: U, f: Fn(T) -> U) -> U; fn map_or_else<U>(self, other: Fn(E) -> U, f: Fn(T) -> U) -> U;
    fn and_then<U>(self, f: Fn(T) -> Result<U, E>) -> Result<U, E>; fn and<U>(self, other: U) -> U;
    fn or_else<F>(self, f: Fn(E) -> Result<T, F>) -> Result<T, F>; fn or<F>(self, other: Result<T, F>) -> Result<T, F>;
    fn inspect(self, f: Fn(T)) -> Self; fn inspect_err(self, f: Fn(E)) -> Self;
    fn transpose(self) -> Option<Result<T::Item, E>>;
}

pub enum Poll<T> { Ready(T), Pending }
impl<T> Poll<T> { fn map<U>(self, f: Fn(T) -> U) -> Poll<U>; }
pub enum ControlFlow<B, C> { Continue(C), Break(B) }
pub enum Bound<T> { Included(T), Excluded(T), Unbounded }
pub struct Reverse<T>(T);
pub struct Wrapping<T>(T);

#[derive(Clone)]
pub struct Range<T> { start: T, end: T }
impl<T> Iterator for Range<T> { type Item = T; }
impl<T> DoubleEndedIterator for Range<T> {}
impl<T> Range<T> { fn start(self) -> T; fn end(self) -> T; fn contains(self, value: T) -> bool; fn is_empty(self) -> bool; }
pub type RangeInclusive<T> = Range<T>;

impl bool { fn then<T>(self, f: Fn() -> T) -> Option<T>; fn then_some<T>(self, value: T) -> Option<T>; }
