// Smart pointers, cells and locks.

#[derive(Clone)]
pub struct Box<T>;
impl<T> Deref for Box<T> { type Target = T; }
impl<T> AsRef<T> for Box<T> {}
impl<T> AsMut<T> for Box<T> {}
impl<T> Box<T> {
    fn new(value: T) -> Self; fn pin(value: T) -> Pin<Self>; fn leak(it: Self) -> T;
    fn into_raw(it: Self) -> Pointer<T>; fn from_raw(raw: Pointer<T>) -> Self;
}

#[derive(Clone)]
pub struct Rc<T>;
impl<T> Deref for Rc<T> { type Target = T; }
impl<T> AsRef<T> for Rc<T> {}
impl<T> Rc<T> {
    fn new(value: T) -> Self; fn downgrade(it: Self) -> Weak<T>; fn get_mut(it: Self) -> Option<T>; fn make_mut(it: Self) -> T;
    fn try_unwrap(it: Self) -> Result<T, Self>; fn into_inner(it: Self) -> Option<T>; fn unwrap_or_clone(it: Self) -> T;
    fn into_raw(it: Self) -> Pointer<T>; fn as_ptr(it: Self) -> Pointer<T>; fn from_raw(raw: Pointer<T>) -> Self;
}

#[derive(Clone)]
pub struct Arc<T>;
impl<T> Deref for Arc<T> { type Target = T; }
impl<T> AsRef<T> for Arc<T> {}
impl<T> Arc<T> {
    fn new(value: T) -> Self; fn downgrade(it: Self) -> Weak<T>; fn get_mut(it: Self) -> Option<T>; fn make_mut(it: Self) -> T;
    fn try_unwrap(it: Self) -> Result<T, Self>; fn into_inner(it: Self) -> Option<T>; fn unwrap_or_clone(it: Self) -> T;
    fn into_raw(it: Self) -> Pointer<T>; fn as_ptr(it: Self) -> Pointer<T>; fn from_raw(raw: Pointer<T>) -> Self;
}

pub struct Weak<T>;
impl<T> Weak<T> { fn upgrade(self) -> Option<Arc<T>>; }

#[derive(Clone)]
pub enum Cow<T> { Borrowed(T), Owned(T) }
impl<T> Deref for Cow<T> { type Target = T; }
impl<T> AsRef<T> for Cow<T> {}
impl<T> Cow<T> { fn to_mut(self) -> T; fn into_owned(self) -> T; }

// A reference is not told from its target, so a pin leads to whatever it holds.
pub struct Pin<P>;
impl<P> Deref for Pin<P> { type Target = P; }
impl<P> Pin<P> {
    fn new(pointer: P) -> Self; fn new_unchecked(pointer: P) -> Self; fn into_inner(it: Self) -> P;
    fn as_ref(self) -> Self; fn as_mut(self) -> Self; fn get_ref(self) -> P; fn get_mut(self) -> P; fn get_unchecked_mut(self) -> P;
    fn map_unchecked_mut<U>(self, f: Fn(P) -> U) -> Pin<U>; fn set(self, value: P);
}

// All that only lends its content.
pub struct Guard<T>;
impl<T> Deref for Guard<T> { type Target = T; }
impl<T> Guard<T> { fn new(value: T) -> Self; fn into_inner(it: Self) -> T; fn take(it: Self) -> T; fn map<U>(it: Self, f: Fn(T) -> U) -> Guard<U>; }
pub use Guard as Ref; pub use Guard as RefMut; pub use Guard as ManuallyDrop;
pub use Guard as MutexGuard; pub use Guard as RwLockReadGuard; pub use Guard as RwLockWriteGuard;

pub struct Cell<T>;
impl<T> Cell<T> {
    fn new(value: T) -> Self; fn get(self) -> T; fn set(self, value: T); fn take(self) -> T; fn replace(self, value: T) -> T;
    fn get_mut(self) -> T; fn into_inner(self) -> T;
}

pub struct RefCell<T>;
impl<T> RefCell<T> {
    fn new(value: T) -> Self; fn borrow(self) -> Guard<T>; fn borrow_mut(self) -> Guard<T>;
    fn try_borrow(self) -> Result<Guard<T>, _>; fn try_borrow_mut(self) -> Result<Guard<T>, _>;
    fn take(self) -> T; fn replace(self, value: T) -> T; fn get_mut(self) -> T; fn into_inner(self) -> T;
}

pub struct UnsafeCell<T>;
impl<T> UnsafeCell<T> { fn new(value: T) -> Self; fn get(self) -> Pointer<T>; fn get_mut(self) -> T; fn into_inner(self) -> T; }

pub struct OnceCell<T>;
pub use OnceCell as OnceLock;
impl<T> OnceCell<T> {
    fn get(self) -> Option<T>; fn get_mut(self) -> Option<T>; fn take(self) -> Option<T>; fn set(self, value: T) -> Result<(), T>;
    fn get_or_init(self, f: Fn() -> T) -> T; fn get_or_try_init<E>(self, f: Fn() -> Result<T, E>) -> Result<T, E>;
}

pub struct LazyCell<T>;
pub use LazyCell as LazyLock;
impl<T> Deref for LazyCell<T> { type Target = T; }
impl<T> LazyCell<T> { fn new(f: Fn() -> T) -> Self; fn force(it: Self) -> T; }

pub struct PoisonError<T>;
impl<T> PoisonError<T> { fn into_inner(self) -> T; }
pub type LockResult<T> = Result<T, PoisonError<T>>;

pub struct Mutex<T>;
impl<T> Mutex<T> {
    fn new(value: T) -> Self; fn lock(self) -> LockResult<Guard<T>>; fn try_lock(self) -> Result<Guard<T>, _>;
    fn get_mut(self) -> LockResult<T>; fn into_inner(self) -> LockResult<T>;
}

pub struct RwLock<T>;
impl<T> RwLock<T> {
    fn new(value: T) -> Self; fn read(self) -> LockResult<Guard<T>>; fn write(self) -> LockResult<Guard<T>>;
    fn try_read(self) -> Result<Guard<T>, _>; fn try_write(self) -> Result<Guard<T>, _>;
    fn get_mut(self) -> LockResult<T>; fn into_inner(self) -> LockResult<T>;
}

pub struct Condvar;
impl Condvar { fn wait<G>(self, guard: G) -> LockResult<G>; fn wait_while<T>(self, guard: Guard<T>, f: Fn(T)) -> LockResult<Guard<T>>; }

pub struct MaybeUninit<T>;
impl<T> MaybeUninit<T> {
    fn new(value: T) -> Self; fn uninit() -> Self; fn write(self, value: T) -> T; fn as_ptr(self) -> Pointer<T>; fn as_mut_ptr(self) -> Pointer<T>;
    fn assume_init(self) -> T; fn assume_init_ref(self) -> T; fn assume_init_mut(self) -> T;
}

// `*const T` and `*mut T`.
pub struct Pointer<T>;
impl<T> Pointer<T> {
    fn as_ref(self) -> Option<T>; fn as_mut(self) -> Option<T>; fn read(self) -> T; fn cast<U>(self) -> Pointer<U>;
    fn add(self, n: usize) -> Self; fn sub(self, n: usize) -> Self; fn offset(self, n: isize) -> Self;
}
pub mod ptr { pub fn read<T>(from: Pointer<T>) -> T; }
pub fn from_raw_parts<T>(start: Pointer<T>, n: usize) -> Slice<T>;
pub fn from_raw_parts_mut<T>(start: Pointer<T>, n: usize) -> Slice<T>;

pub struct NonNull<T>;
impl<T> NonNull<T> {
    fn new(raw: Pointer<T>) -> Option<Self>; fn new_unchecked(raw: Pointer<T>) -> Self; fn cast<U>(self) -> NonNull<U>;
    fn as_ptr(self) -> Pointer<T>; fn as_ref(self) -> T; fn as_mut(self) -> T;
}

pub struct AtomicPtr<T>;
impl<T> AtomicPtr<T> { fn load(self, order: _) -> Pointer<T>; fn swap(self, raw: Pointer<T>, order: _) -> Pointer<T>; }

pub trait Any {
    fn downcast_ref<T>(&self) -> Option<T>; fn downcast_mut<T>(&self) -> Option<T>; fn downcast<T>(self) -> Result<Box<T>, _>;
}
