// Most adapters give an `Iter`, since all that matters of an iterator is its item.

#[derive(Clone)]
pub struct Iter<T>;
impl<T> Iterator for Iter<T> { type Item = T; }
impl<T> DoubleEndedIterator for Iter<T> {}
impl<T> ExactSizeIterator for Iter<T> {}
impl<T> Iter<T> {
    fn peek(self) -> Option<T>; fn peek_mut(self) -> Option<T>; fn next_if(self, f: Fn(T)) -> Option<T>;
    fn next_if_eq(self, value: T) -> Option<T>; fn as_slice(self) -> Slice<T>;
}

pub type IterMut<T> = Iter<T>;
pub type IntoIter<T> = Iter<T>;
pub type Drain<T> = Iter<T>;
pub type Once<T> = Iter<T>;
pub type Chunks<T> = Iter<Slice<T>>;
pub type Windows<T> = Iter<Slice<T>>;
pub type Peekable<I> = Iter<I::Item>;

pub mod iter {
    pub type Enumerate<I> = Iter<(usize, I::Item)>;
    pub type Zip<A, B> = Iter<(A::Item, B::Item)>;
    pub type Rev<I> = Iter<I::Item>;
    pub use Rev as Cloned; pub use Rev as Copied; pub use Rev as Fuse; pub use Rev as Skip; pub use Rev as Take;
    pub use Rev as Chain; pub use Rev as Filter; pub use Rev as Cycle; pub use Rev as StepBy;

    pub fn once<T>(value: T) -> Iter<T>;
    pub fn repeat<T>(value: T) -> Iter<T>;
    pub fn empty<T>() -> Iter<T>;
    pub fn repeat_with<T>(f: Fn() -> T) -> Iter<T>;
    pub fn from_fn<T>(f: Fn() -> Option<T>) -> Iter<T>;
    pub fn successors<T>(first: Option<T>, f: Fn(T) -> Option<T>) -> Iter<T>;
    pub fn zip<A, B>(a: A, b: B) -> Iter<(A::Item, B::Item)>;
}

pub trait IntoIterator { type Item; type IntoIter: Iterator<Item = Self::Item>; fn into_iter(self) -> Iter<Self::Item>; }
impl<I: Iterator> IntoIterator for I { fn into_iter(self) -> I; }

pub trait FromIterator<T> { fn from_iter(items: IntoIterator<Item = T>) -> Self; }
pub trait Extend<T> { fn extend(&self, items: IntoIterator<Item = T>); }
pub trait ExactSizeIterator: Iterator { fn len(&self) -> usize; }
pub trait FusedIterator: Iterator {}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&self) -> Option<Self::Item>; fn nth_back(&self, n: usize) -> Option<Self::Item>;
    fn rfind(&self, f: Fn(Self::Item)) -> Option<Self::Item>; fn rfold<B>(self, first: B, f: Fn(B, Self::Item) -> B) -> B;
}

pub trait Iterator {
    type Item;
    fn next(&self) -> Option<Self::Item>; fn last(self) -> Option<Self::Item>; fn nth(&self, n: usize) -> Option<Self::Item>;
    fn size_hint(&self) -> (usize, Option<usize>); fn count(self) -> usize; fn by_ref(&self) -> Self;
    fn rev(self) -> Iter<Self::Item>; fn cloned(self) -> Iter<Self::Item>; fn copied(self) -> Iter<Self::Item>;
    fn fuse(self) -> Iter<Self::Item>; fn cycle(self) -> Iter<Self::Item>; fn peekable(self) -> Iter<Self::Item>;
    fn skip(self, n: usize) -> Iter<Self::Item>; fn take(self, n: usize) -> Iter<Self::Item>;
    fn step_by(self, n: usize) -> Iter<Self::Item>; fn chain(self, other: _) -> Iter<Self::Item>;
    fn enumerate(self) -> Iter<(usize, Self::Item)>; fn zip<U>(self, other: U) -> Iter<(Self::Item, U::Item)>;
    fn filter(self, f: Fn(Self::Item)) -> Iter<Self::Item>; fn inspect(self, f: Fn(Self::Item)) -> Iter<Self::Item>;
    fn skip_while(self, f: Fn(Self::Item)) -> Iter<Self::Item>; fn take_while(self, f: Fn(Self::Item)) -> Iter<Self::Item>;
    fn map<U>(self, f: Fn(Self::Item) -> U) -> Iter<U>; fn filter_map<U>(self, f: Fn(Self::Item) -> Option<U>) -> Iter<U>;
    fn map_while<U>(self, f: Fn(Self::Item) -> Option<U>) -> Iter<U>;
    fn flat_map<U>(self, f: Fn(Self::Item) -> U) -> Iter<U::Item>; fn flatten(self) -> Iter<Self::Item::Item>;
    fn scan<S, U>(self, first: S, f: Fn(S, Self::Item) -> Option<U>) -> Iter<U>;
    fn for_each(self, f: Fn(Self::Item)); fn try_for_each<R>(&self, f: Fn(Self::Item) -> R) -> R;
    fn fold<B>(self, first: B, f: Fn(B, Self::Item) -> B) -> B; fn try_fold<B, F, R>(&self, first: B, f: Fn(B, Self::Item) -> R) -> R;
    fn reduce(self, f: Fn(Self::Item, Self::Item)) -> Option<Self::Item>;
    fn all(&self, f: Fn(Self::Item)) -> bool; fn any(&self, f: Fn(Self::Item)) -> bool;
    fn find(&self, f: Fn(Self::Item)) -> Option<Self::Item>; fn find_map<U>(&self, f: Fn(Self::Item) -> Option<U>) -> Option<U>;
    fn position(&self, f: Fn(Self::Item)) -> Option<usize>; fn rposition(&self, f: Fn(Self::Item)) -> Option<usize>;
    fn min(self) -> Option<Self::Item>; fn max(self) -> Option<Self::Item>;
    fn min_by_key(self, f: Fn(Self::Item)) -> Option<Self::Item>; fn max_by_key(self, f: Fn(Self::Item)) -> Option<Self::Item>;
    fn min_by(self, f: Fn(Self::Item, Self::Item)) -> Option<Self::Item>;
    fn max_by(self, f: Fn(Self::Item, Self::Item)) -> Option<Self::Item>;
    fn collect<B>(self) -> B; fn sum<S>(self) -> S; fn product<S>(self) -> S; fn unzip(self) -> (_, _);
    fn partition<B>(self, f: Fn(Self::Item)) -> (B, B);
}
