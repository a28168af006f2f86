// Workspaces often add traits to these types, so the methods that give text back are listed.

// `str`.
pub struct Str;
impl Str {
    fn len(self) -> usize; fn is_empty(self) -> bool; fn contains(self, it: _) -> bool;
    fn starts_with(self, it: _) -> bool; fn ends_with(self, it: _) -> bool;
    fn parse<T>(self) -> Result<T, T::Err>; fn as_bytes(self) -> Slice<u8>; fn as_ref(self) -> _;
    fn to_string(self) -> String; fn to_owned(self) -> String; fn repeat(self, n: usize) -> String;
    fn to_lowercase(self) -> String; fn to_uppercase(self) -> String; fn replace(self, old: _, new: _) -> String;
    fn to_ascii_lowercase(self) -> String; fn to_ascii_uppercase(self) -> String;
    fn trim(self) -> Str; fn trim_start(self) -> Str; fn trim_end(self) -> Str; fn trim_matches(self, it: Fn(char)) -> Str;
    fn trim_start_matches(self, it: Fn(char)) -> Str; fn trim_end_matches(self, it: Fn(char)) -> Str;
    fn strip_prefix(self, it: _) -> Option<Str>; fn strip_suffix(self, it: _) -> Option<Str>; fn get(self, range: _) -> Option<Str>;
    fn find(self, it: Fn(char)) -> Option<usize>; fn rfind(self, it: Fn(char)) -> Option<usize>;
    fn chars(self) -> Iter<char>; fn char_indices(self) -> Iter<(usize, char)>; fn bytes(self) -> Iter<u8>;
    fn lines(self) -> Iter<Str>; fn split_whitespace(self) -> Iter<Str>; fn split_terminator(self, it: _) -> Iter<Str>;
    fn split(self, it: Fn(char)) -> Iter<Str>; fn rsplit(self, it: Fn(char)) -> Iter<Str>; fn split_inclusive(self, it: _) -> Iter<Str>;
    fn splitn(self, n: usize, it: _) -> Iter<Str>; fn rsplitn(self, n: usize, it: _) -> Iter<Str>;
    fn split_at(self, at: usize) -> (Str, Str); fn split_once(self, it: _) -> Option<(Str, Str)>; fn rsplit_once(self, it: _) -> Option<(Str, Str)>;
}
pub type Chars = Iter<char>;
pub type CharIndices = Iter<(usize, char)>;
pub mod str {
    pub type Bytes = Iter<u8>;
    pub type Lines = Iter<Str>;
    pub fn from_utf8(bytes: _) -> Result<Str, _>;
    pub fn from_utf8_unchecked(bytes: _) -> Str;
}

#[derive(Clone)]
pub struct String;
impl Deref for String { type Target = Str; }
impl String {
    fn new() -> Self; fn from_utf8(bytes: _) -> Result<Self, _>; fn from_utf8_lossy(bytes: _) -> Cow<Str>;
    fn len(self) -> usize; fn is_empty(self) -> bool; fn push(self, it: char); fn push_str(self, text: Str); fn clear(self);
    fn as_str(self) -> Str; fn into_bytes(self) -> Vec<u8>; fn pop(self) -> Option<char>;
}

pub struct OsStr;
#[derive(Clone)]
pub struct OsString;
impl Deref for OsString { type Target = OsStr; }
impl OsString { fn as_os_str(self) -> OsStr; }
impl OsStr { fn to_str(self) -> Option<Str>; fn to_string_lossy(self) -> Cow<Str>; fn to_os_string(self) -> OsString; fn to_owned(self) -> OsString; }

pub struct Path;
#[derive(Clone)]
pub struct PathBuf;
impl Deref for PathBuf { type Target = Path; }
impl PathBuf { fn as_path(self) -> Path; }
impl Path {
    fn join(self, other: _) -> PathBuf; fn to_path_buf(self) -> PathBuf; fn to_owned(self) -> PathBuf; fn parent(self) -> Option<Path>;
    fn file_name(self) -> Option<OsStr>; fn extension(self) -> Option<OsStr>; fn as_os_str(self) -> OsStr;
    fn to_str(self) -> Option<Str>; fn to_string_lossy(self) -> Cow<Str>; fn strip_prefix(self, base: _) -> Result<Path, _>;
}
