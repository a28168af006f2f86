// As much of the standard library as passes a program's own types through. Every iterator is written as a pointer.

namespace std {

typedef unsigned long size_t;

template <class T> T&& move(T&& value);
template <class T> T&& forward(T& value);
template <class T> const T& as_const(T& value);
template <class T> T* addressof(T& value);
template <class T> T exchange(T& value, T replacement);
template <class T> const T& min(const T& a, const T& b);
template <class T> const T& max(const T& a, const T& b);
template <class T> T declval();
template <class T> T& get(...);
template <class T> T* get_if(...);
template <class T> T any_cast(...);

template <class I> I find(I first, ...);
template <class I> I find_if(I first, ...);
template <class I> I find_if_not(I first, ...);
template <class I> I lower_bound(I first, ...);
template <class I> I upper_bound(I first, ...);
template <class I> I min_element(I first, ...);
template <class I> I max_element(I first, ...);
template <class I> I next(I position, ...);
template <class I> I prev(I position, ...);

template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A first, B second);
template <class A, class B, class C, class D> struct tuple {};

struct string {
    string(const char* text);
    const char* c_str() const;
    const char* data() const;
    size_t size() const;
    size_t length() const;
    size_t find(...) const;
    bool empty() const;
    string substr(...) const;
    string& append(...);
    string operator+(...) const;
    char& operator[](size_t position) const;
    char& back() const;
    char* begin() const;
    char* end() const;
};
struct string_view {
    string_view(const char* text);
    string_view(const string& text);
    const char* data() const;
    size_t size() const;
    string_view substr(...) const;
    const char& operator[](size_t position) const;
    const char* begin() const;
};
string to_string(...);

struct ostream { ostream& operator<<(...); };
struct istream {};
struct ofstream : ostream {};
struct ifstream : istream {};
struct ostringstream : ostream { string str() const; };
struct istringstream : istream {};
struct stringstream : ostream, istream { string str() const; };
extern ostream cout, cerr;
extern istream cin;

template <class T> struct _Pointer {
    T* operator->() const;
    T& operator*() const;
    T& operator[](size_t position) const;
    T* get() const;
    T* release();
};
template <class T> struct unique_ptr : _Pointer<T> {};
template <class T> struct auto_ptr : _Pointer<T> {};
template <class T> struct shared_ptr : _Pointer<T> {};
template <class T> struct weak_ptr { shared_ptr<T> lock() const; };
template <class T> struct enable_shared_from_this { shared_ptr<T> shared_from_this(); weak_ptr<T> weak_from_this(); };
template <class T> unique_ptr<T> make_unique(...);
template <class T> shared_ptr<T> make_shared(...);
template <class T> shared_ptr<T> static_pointer_cast(...);
template <class T> shared_ptr<T> dynamic_pointer_cast(...);
template <class T> shared_ptr<T> const_pointer_cast(...);

template <class T> struct optional {
    T* operator->();
    const T* operator->() const;
    T& operator*();
    const T& operator*() const;
    T& value();
    const T& value() const;
    T value_or(...) const;
    T& emplace(...);
};
template <class T, class E> struct expected : optional<T> { E& error(); };
template <class T> struct reference_wrapper { T& get() const; };
template <class T> struct atomic { T load(...) const; T exchange(...); T operator->() const; operator T() const; };
template <class T> struct future { T get(); };
template <class T> struct shared_future : future<T> {};
template <class T> struct function {};

template <class T> struct _Range {
    typedef T value_type;
    typedef T& reference;
    typedef const T& const_reference;
    typedef T* iterator;
    typedef T* reverse_iterator;
    typedef const T* const_iterator;
    typedef const T* const_reverse_iterator;
    typedef size_t size_type;
    T* begin();
    const T* begin() const;
    T* end();
    const T* end() const;
    T* rbegin();
    const T* rbegin() const;
    const T* cbegin() const;
    const T* cend() const;
    const T* crbegin() const;
    T* erase(...);
    size_t size() const;
    bool empty() const;
};
template <class T> struct _Sequence : _Range<T> {
    T& operator[](size_t position);
    const T& operator[](size_t position) const;
    T& at(size_t position);
    const T& at(size_t position) const;
    T& front();
    const T& front() const;
    T& back();
    const T& back() const;
    T& top();
    const T& top() const;
    T* data();
    const T* data() const;
    T* insert(...);
    T& emplace_back(...);
    T& emplace_front(...);
};
template <class T> struct vector : _Sequence<T> {};
template <class T> struct array : _Sequence<T> {};
template <class T> struct deque : _Sequence<T> {};
template <class T> struct list : _Sequence<T> {};
template <class T> struct forward_list : _Sequence<T> {};
template <class T> struct span : _Sequence<T> {};
template <class T> struct queue : _Sequence<T> {};
template <class T> struct stack : _Sequence<T> {};
template <class T> struct priority_queue : _Sequence<const T> {};
template <class T> struct initializer_list : _Range<const T> {};
template <class T> T* begin(_Range<T>& range);
template <class T> T* end(_Range<T>& range);

template <class T> struct _Keyed : _Range<T> {
    T* find(...);
    const T* find(...) const;
    T* lower_bound(...);
    T* upper_bound(...);
    pair<T*, T*> equal_range(...);
    pair<T*, bool> insert(...);
    pair<T*, bool> emplace(...);
    pair<T*, bool> try_emplace(...);
};
template <class T> struct set : _Keyed<const T> {};
template <class T> struct multiset : set<T> {};
template <class T> struct unordered_set : set<T> {};
template <class K, class V> struct _Map : _Keyed<pair<K, V>> {
    typedef K key_type;
    typedef V mapped_type;
    V& operator[](...);
    V& at(...);
    const V& at(...) const;
};
template <class K, class V> struct map : _Map<K, V> {};
template <class K, class V> struct multimap : _Map<K, V> {};
template <class K, class V> struct unordered_map : _Map<K, V> {};
template <class K, class V> struct unordered_multimap : _Map<K, V> {};

template <class T> struct remove_reference { typedef T type; };
template <class T> struct remove_const { typedef T type; };
template <class T> struct decay { typedef T type; };
template <class C, class T> struct enable_if { typedef T type; };
template <class T> using remove_reference_t = T;
template <class T> using remove_const_t = T;
template <class T> using decay_t = T;
template <class C, class T> using enable_if_t = T;

}
