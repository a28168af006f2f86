// Widely used containers of other crates. They are known by their last name, whichever crate they come from.
pub mod lookalikes {
    pub type Result<T, E> = std::Result<T, E>;
    pub type BoxFuture<T> = Future<Output = T>;
    pub type FxHashMap<K, V> = HashMap<K, V>;
    pub type FnvHashMap<K, V> = HashMap<K, V>;
    pub type FxHashSet<T> = HashSet<T>;
    pub type FnvHashSet<T> = HashSet<T>;
    pub type OnceCell<T> = std::OnceCell<T>;
    pub type Lazy<T> = LazyCell<T>;

    #[derive(Clone)]
    pub struct IndexMap<K, V>;
    impl<K, V> Deref for IndexMap<K, V> { type Target = AnyMap<K, V>; }
    impl<K, V> IntoIterator for IndexMap<K, V> { type Item = (K, V); }
    impl<K, V> IndexMap<K, V> { fn insert(self, key: K, value: V) -> Option<V>; fn get(self, key: _) -> Option<V>; }

    #[derive(Clone)]
    pub struct IndexSet<T>;
    impl<T> Deref for IndexSet<T> { type Target = AnySet<T>; }
    impl<T> IntoIterator for IndexSet<T> { type Item = T; }

    #[derive(Clone)]
    pub struct SmallVec<A>;
    impl<A> Deref for SmallVec<A> { type Target = Vec<A::Item>; }

    // One lock gives its guard at once, and another when awaited.
    pub struct Held<T>;
    impl<T> Deref for Held<T> { type Target = T; }
    impl<T> Future for Held<T> { type Output = Guard<T>; }
    pub struct Mutex<T>;
    impl<T> Mutex<T> { fn new(value: T) -> Self; fn lock(self) -> Held<T>; fn get_mut(self) -> T; }
    pub struct RwLock<T>;
    impl<T> RwLock<T> { fn new(value: T) -> Self; fn read(self) -> Held<T>; fn write(self) -> Held<T>; fn get_mut(self) -> T; }
    pub type MutexGuard<T> = Guard<T>;
}

// The way in which error-handling crates add a message.
pub trait WithContext<T> {
    fn context(self, why: _) -> Result<T, _>; fn with_context(self, why: _) -> Result<T, _>;
    fn wrap_err(self, why: _) -> Result<T, _>; fn wrap_err_with(self, why: _) -> Result<T, _>;
}
impl<T, E> WithContext<T> for Result<T, E> {}
impl<T> WithContext<T> for Option<T> {}
