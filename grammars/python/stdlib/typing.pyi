from builtins import Awaitable, ContextManager, Coroutine, Generator, Generic, IO, Iterable, Iterator
from builtins import Mapping, NamedTuple, Protocol, Sequence, TypedDict
from builtins import ContextManager as AsyncContextManager, Generator as AsyncGenerator
from builtins import IO as BinaryIO, IO as TextIO
from builtins import Iterable as AsyncIterable, Iterable as Collection, Iterable as Reversible
from builtins import Iterable as ValuesView, Iterator as AsyncIterator
from builtins import dict as Dict, dict as MutableMapping, frozenset as FrozenSet
from builtins import list as List, list as MutableSequence, tuple as Tuple
from builtins import set as AbstractSet, set as KeysView, set as MutableSet, set as Set
from collections import Counter, OrderedDict, defaultdict as DefaultDict, deque as Deque
