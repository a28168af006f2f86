// Input, output, errors and threads.

pub mod fmt {
    pub type Result = std::Result<(), Error>;
    pub struct Error;
    pub trait Write { fn write_str(&self, text: Str) -> Result; fn write_char(&self, it: char) -> Result; fn write_fmt(&self, it: _) -> Result; }
}

pub struct Formatter;
pub struct DebugBuilder;
impl Formatter {
    fn debug_struct(self, name: Str) -> DebugBuilder; fn debug_tuple(self, name: Str) -> DebugBuilder;
    fn debug_list(self) -> DebugBuilder; fn debug_set(self) -> DebugBuilder; fn debug_map(self) -> DebugBuilder;
    fn write_str(self, text: Str) -> fmt::Result;
}
impl DebugBuilder { fn field(self) -> Self; fn entry(self) -> Self; fn entries(self) -> Self; }

pub mod error {
    pub trait Error: Debug + Display {
        fn source(&self) -> Option<Error>; fn cause(&self) -> Option<Error>; fn description(&self) -> Str;
        fn downcast_ref<T>(&self) -> Option<T>;
    }
}

pub mod io {
    pub type Result<T> = std::Result<T, Error>;
    pub struct Error;
    pub struct Take<T>;
    pub trait Write {
        fn write(&self, bytes: _) -> Result<usize>; fn write_all(&self, bytes: _) -> Result<()>; fn write_fmt(&self, it: _) -> Result<()>;
        fn write_vectored(&self, parts: _) -> Result<usize>; fn flush(&self) -> Result<()>; fn by_ref(&self) -> Self;
    }
    pub trait Read {
        fn read(&self, bytes: _) -> Result<usize>; fn read_exact(&self, bytes: _) -> Result<()>; fn by_ref(&self) -> Self;
        fn read_to_end(&self, bytes: _) -> Result<usize>; fn read_to_string(&self, text: _) -> Result<usize>;
        fn bytes(self) -> Iter<Result<u8>>; fn take(self, n: u64) -> Take<Self>;
    }
    pub trait BufRead: Read {
        fn fill_buf(&self) -> Result<Slice<u8>>; fn consume(&self, n: usize); fn read_until(&self, end: u8, bytes: _) -> Result<usize>;
        fn read_line(&self, text: _) -> Result<usize>; fn lines(self) -> Iter<Result<String>>;
    }
    pub trait Seek { fn seek(&self, to: _) -> Result<u64>; fn rewind(&self) -> Result<()>; fn stream_position(&self) -> Result<u64>; }
    pub mod prelude { pub use super::{BufRead, Read, Seek, Write}; }
}

pub struct Cursor<T>;
impl<T> Cursor<T> { fn new(inner: T) -> Self; fn get_ref(self) -> T; fn get_mut(self) -> T; fn into_inner(self) -> T; }
pub struct BufReader<T>;
impl<T> BufReader<T> { fn new(inner: T) -> Self; fn get_ref(self) -> T; fn get_mut(self) -> T; fn into_inner(self) -> T; }
pub struct BufWriter<T>;
impl<T> BufWriter<T> { fn new(inner: T) -> Self; fn get_ref(self) -> T; fn get_mut(self) -> T; fn into_inner(self) -> Result<T, _>; }

pub mod thread {
    pub type Result<T> = std::Result<T, _>;
    pub fn spawn<T>(f: Fn() -> T) -> JoinHandle<T>;
}
pub struct JoinHandle<T>;
impl<T> JoinHandle<T> { fn join(self) -> Result<T, _>; }
pub fn catch_unwind<T>(f: Fn() -> T) -> Result<T, _>;

pub struct LocalKey<T>;
impl<T> LocalKey<T> { fn with<R>(self, f: Fn(T) -> R) -> R; fn try_with<R>(self, f: Fn(T) -> R) -> Result<R, _>; }
impl<T> LocalKey<RefCell<T>> { fn with_borrow<R>(self, f: Fn(T) -> R) -> R; fn with_borrow_mut<R>(self, f: Fn(T) -> R) -> R; }

pub fn channel<T>() -> (Sender<T>, Receiver<T>);
pub fn sync_channel<T>(n: usize) -> (Sender<T>, Receiver<T>);
pub struct Sender<T>;
pub use Sender as SyncSender;
impl<T> Sender<T> { fn send(self, value: T) -> Result<(), _>; }
pub struct Receiver<T>;
impl<T> IntoIterator for Receiver<T> { type Item = T; }
impl<T> Receiver<T> {
    fn recv(self) -> Result<T, _>; fn try_recv(self) -> Result<T, _>; fn recv_timeout(self, wait: _) -> Result<T, _>;
    fn iter(self) -> Iter<T>; fn try_iter(self) -> Iter<T>;
}
