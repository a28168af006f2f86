// `[T]` and `[T; N]`.
pub struct Slice<T>;
#[derive(Clone)]
pub struct Array<T>;
impl<T> Deref for Array<T> { type Target = Slice<T>; }
impl<T> IntoIterator for Array<T> { type Item = T; }
impl<T> Array<T> { fn map<U>(self, f: Fn(T) -> U) -> Array<U>; fn as_slice(self) -> Slice<T>; }

impl<T> IntoIterator for Slice<T> { type Item = T; }
impl<T> Slice<T> {
    fn len(self) -> usize; fn is_empty(self) -> bool; fn contains(self, value: T) -> bool;
    fn starts_with(self, other: _) -> bool; fn ends_with(self, other: _) -> bool; fn swap(self, a: usize, b: usize);
    fn iter(self) -> Iter<T>; fn iter_mut(self) -> Iter<T>;
    fn to_vec(self) -> Vec<T>; fn to_owned(self) -> Vec<T>; fn into_vec(self) -> Vec<T>;
    fn first(self) -> Option<T>; fn first_mut(self) -> Option<T>; fn last(self) -> Option<T>; fn last_mut(self) -> Option<T>;
    fn get(self, at: _) -> Option<T>; fn get_mut(self, at: _) -> Option<T>;
    fn get_unchecked(self, at: _) -> T; fn get_unchecked_mut(self, at: _) -> T;
    fn split_first(self) -> Option<(T, Self)>; fn split_first_mut(self) -> Option<(T, Self)>;
    fn split_last(self) -> Option<(T, Self)>; fn split_last_mut(self) -> Option<(T, Self)>;
    fn split_at(self, at: usize) -> (Self, Self); fn split_at_mut(self, at: usize) -> (Self, Self);
    fn windows(self, n: usize) -> Iter<Self>; fn chunks(self, n: usize) -> Iter<Self>; fn chunks_mut(self, n: usize) -> Iter<Self>;
    fn chunks_exact(self, n: usize) -> Iter<Self>; fn chunks_exact_mut(self, n: usize) -> Iter<Self>;
    fn split(self, f: Fn(T)) -> Iter<Self>; fn splitn(self, n: usize, f: Fn(T)) -> Iter<Self>;
    fn sort(self); fn reverse(self); fn sort_by(self, f: Fn(T, T)); fn sort_unstable_by(self, f: Fn(T, T));
    fn sort_by_key(self, f: Fn(T)); fn sort_unstable_by_key(self, f: Fn(T)); fn sort_by_cached_key(self, f: Fn(T));
    fn binary_search(self, value: T) -> Result<usize, usize>; fn binary_search_by(self, f: Fn(T)) -> Result<usize, usize>;
    fn binary_search_by_key(self, key: _, f: Fn(T)) -> Result<usize, usize>; fn partition_point(self, f: Fn(T)) -> usize;
    fn as_ptr(self) -> Pointer<T>; fn as_mut_ptr(self) -> Pointer<T>; fn as_ref(self) -> Self; fn as_mut(self) -> Self;
}

#[derive(Clone)]
pub struct Vec<T>;
impl<T> Deref for Vec<T> { type Target = Slice<T>; }
impl<T> IntoIterator for Vec<T> { type Item = T; }
impl<T> Vec<T> {
    fn new() -> Self; fn with_capacity(n: usize) -> Self; fn len(self) -> usize; fn is_empty(self) -> bool;
    fn capacity(self) -> usize; fn reserve(self, n: usize); fn clear(self); fn truncate(self, n: usize);
    fn push(self, value: T); fn insert(self, at: usize, value: T); fn resize(self, n: usize, value: T);
    fn extend(self, items: IntoIterator<Item = T>); fn extend_from_slice(self, items: Slice<T>); fn append(self, other: Self);
    fn pop(self) -> Option<T>; fn remove(self, at: usize) -> T; fn swap_remove(self, at: usize) -> T;
    fn drain(self, range: _) -> Iter<T>; fn splice(self, range: _, items: _) -> Iter<T>; fn split_off(self, at: usize) -> Self;
    fn retain(self, f: Fn(T)); fn retain_mut(self, f: Fn(T)); fn dedup_by(self, f: Fn(T, T)); fn dedup_by_key(self, f: Fn(T));
    fn as_slice(self) -> Slice<T>; fn as_mut_slice(self) -> Slice<T>; fn into_boxed_slice(self) -> Box<Slice<T>>;
}

#[derive(Clone)]
pub struct VecDeque<T>;
pub type LinkedList<T> = VecDeque<T>;
impl<T> IntoIterator for VecDeque<T> { type Item = T; }
impl<T> Index for VecDeque<T> { type Output = T; }
impl<T> VecDeque<T> {
    fn new() -> Self; fn with_capacity(n: usize) -> Self; fn len(self) -> usize; fn is_empty(self) -> bool; fn clear(self);
    fn push_back(self, value: T); fn push_front(self, value: T); fn extend(self, items: IntoIterator<Item = T>);
    fn pop_back(self) -> Option<T>; fn pop_front(self) -> Option<T>; fn remove(self, at: usize) -> Option<T>;
    fn front(self) -> Option<T>; fn front_mut(self) -> Option<T>; fn back(self) -> Option<T>; fn back_mut(self) -> Option<T>;
    fn get(self, at: usize) -> Option<T>; fn get_mut(self, at: usize) -> Option<T>; fn retain(self, f: Fn(T));
    fn iter(self) -> Iter<T>; fn iter_mut(self) -> Iter<T>; fn drain(self, range: _) -> Iter<T>;
}

#[derive(Clone)]
pub struct BinaryHeap<T>;
impl<T> IntoIterator for BinaryHeap<T> { type Item = T; }
impl<T> BinaryHeap<T> {
    fn new() -> Self; fn with_capacity(n: usize) -> Self; fn len(self) -> usize; fn is_empty(self) -> bool;
    fn push(self, value: T); fn pop(self) -> Option<T>; fn peek(self) -> Option<T>; fn peek_mut(self) -> Option<Guard<T>>;
    fn iter(self) -> Iter<T>; fn drain(self) -> Iter<T>; fn into_vec(self) -> Vec<T>; fn into_sorted_vec(self) -> Vec<T>;
}

// The hashed and the ordered kind are types of their own, for the sake of impls, over one set of methods.
#[derive(Clone)]
pub struct HashSet<T>;
#[derive(Clone)]
pub struct BTreeSet<T>;
impl<T> Deref for HashSet<T> { type Target = AnySet<T>; }
impl<T> Deref for BTreeSet<T> { type Target = AnySet<T>; }
impl<T> IntoIterator for HashSet<T> { type Item = T; }
impl<T> IntoIterator for BTreeSet<T> { type Item = T; }
impl<T> HashSet<T> { fn insert(self, value: T) -> bool; fn len(self) -> usize; fn contains(self, value: _) -> bool; }
impl<T> BTreeSet<T> { fn insert(self, value: T) -> bool; fn len(self) -> usize; fn contains(self, value: _) -> bool; }
pub struct AnySet<T>;
impl<T> AnySet<T> {
    fn get(self, value: _) -> Option<T>; fn take(self, value: _) -> Option<T>; fn retain(self, f: Fn(T));
    fn first(self) -> Option<T>; fn last(self) -> Option<T>; fn pop_first(self) -> Option<T>; fn pop_last(self) -> Option<T>;
    fn iter(self) -> Iter<T>; fn drain(self) -> Iter<T>; fn range(self, range: _) -> Iter<T>;
    fn union(self, other: _) -> Iter<T>; fn intersection(self, other: _) -> Iter<T>; fn difference(self, other: _) -> Iter<T>;
}

#[derive(Clone)]
pub struct HashMap<K, V>;
#[derive(Clone)]
pub struct BTreeMap<K, V>;
impl<K, V> Deref for HashMap<K, V> { type Target = AnyMap<K, V>; }
impl<K, V> Deref for BTreeMap<K, V> { type Target = AnyMap<K, V>; }
impl<K, V> IntoIterator for HashMap<K, V> { type Item = (K, V); }
impl<K, V> IntoIterator for BTreeMap<K, V> { type Item = (K, V); }
impl<K, V> HashMap<K, V> { fn insert(self, key: K, value: V) -> Option<V>; fn get(self, key: _) -> Option<V>; fn len(self) -> usize; }
impl<K, V> BTreeMap<K, V> { fn insert(self, key: K, value: V) -> Option<V>; fn get(self, key: _) -> Option<V>; fn len(self) -> usize; }
pub struct AnyMap<K, V>;
impl<K, V> Index for AnyMap<K, V> { type Output = V; }
impl<K, V> AnyMap<K, V> {
    fn get_mut(self, key: _) -> Option<V>; fn remove(self, key: _) -> Option<V>; fn entry(self, key: K) -> Entry<K, V>;
    fn get_key_value(self, key: _) -> Option<(K, V)>; fn remove_entry(self, key: _) -> Option<(K, V)>;
    fn first_key_value(self) -> Option<(K, V)>; fn last_key_value(self) -> Option<(K, V)>;
    fn pop_first(self) -> Option<(K, V)>; fn pop_last(self) -> Option<(K, V)>; fn retain(self, f: Fn(K, V));
    fn iter(self) -> Iter<(K, V)>; fn iter_mut(self) -> Iter<(K, V)>; fn drain(self) -> Iter<(K, V)>;
    fn range(self, range: _) -> Iter<(K, V)>; fn range_mut(self, range: _) -> Iter<(K, V)>;
    fn keys(self) -> Iter<K>; fn into_keys(self) -> Iter<K>;
    fn values(self) -> Iter<V>; fn values_mut(self) -> Iter<V>; fn into_values(self) -> Iter<V>;
    fn is_empty(self) -> bool; fn contains_key(self, key: _) -> bool;
}

pub enum Entry<K, V> { Occupied(OccupiedEntry<K, V>), Vacant(VacantEntry<K, V>) }
pub struct OccupiedEntry<K, V>;
pub struct VacantEntry<K, V>;
impl<K, V> Entry<K, V> {
    fn or_insert(self, value: V) -> V; fn or_insert_with(self, f: Fn() -> V) -> V; fn or_default(self) -> V;
    fn or_insert_with_key(self, f: Fn(K) -> V) -> V; fn and_modify(self, f: Fn(V)) -> Self; fn key(self) -> K;
}
impl<K, V> OccupiedEntry<K, V> {
    fn key(self) -> K; fn get(self) -> V; fn get_mut(self) -> V; fn into_mut(self) -> V;
    fn insert(self, value: V) -> V; fn remove(self) -> V; fn remove_entry(self) -> (K, V);
}
impl<K, V> VacantEntry<K, V> { fn key(self) -> K; fn into_key(self) -> K; fn insert(self, value: V) -> V; }

pub mod hash_map {
    pub type Iter<K, V> = std::Iter<(K, V)>;
    pub type Keys<K, V> = std::Iter<K>;
    pub type Values<K, V> = std::Iter<V>;
    pub use Iter as IterMut; pub use Iter as IntoIter; pub use Iter as Drain; pub use Iter as Range;
    pub use Values as ValuesMut; pub use Values as IntoValues; pub use Keys as IntoKeys;
}
pub use hash_map as btree_map;
