# 1 "<ferry>" 3
// Clang reads this before each source. The templates do to a class what a directive implies.
// Those whose declarations suit only some types let Ferry give the error.
#if __cplusplus >= 201103L

template <class T, class = decltype(T())> void __ferry_construct() { T object; }
template <class T, class = decltype(T(*static_cast<T *>(0)))> void __ferry_copy(T &original) {
  T object(original);
}
template <class T> auto __ferry_assign(T &to, T &from) -> decltype(void(to = from)) { to = from; }

template <class T> struct __ferry_ender {
  static void end(T &object) { object.~T(); }
};
template <class T, unsigned long N> struct __ferry_ender<T[N]> {
  static void end(T (&array)[N]) {
    for (unsigned long i = N; i-- > 0;)
      __ferry_ender<T>::end(array[i]);
  }
};
template <class T> void __ferry_destroy(T &object) { __ferry_ender<T>::end(object); }

template <class First, class Last>
auto __ferry_distance(First &first, Last &last) -> decltype(long(last - first)) {
  return last - first;
}
template <class T> auto __ferry_advance(T &it, long steps) -> decltype(void(it += steps)) {
  it += steps;
}

// A class may take part in a predefined reduction through its operators.
template <class T> auto __ferry_add(T &out, T &in) -> decltype(void(out = out + in)) {
  out = out + in;
}
template <class T> auto __ferry_multiply(T &out, T &in) -> decltype(void(out = out * in)) {
  out = out * in;
}
template <class T, class = decltype(T())> void __ferry_zero(T &) { T object = T(); }
template <class T, class = decltype(T(1))> void __ferry_one(T &) { T object(1); }

#endif
# 1 "<built-in>" 3
