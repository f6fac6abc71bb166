# 1 "<ferry>" 3
// Clang reads this before each source. The templates do to a class what a directive implies.
// Those whose declarations suit only some types let Ferry give the error. Every name is a reserved
// one, since the command line may define any other as a macro.
#if __cplusplus >= 201103L

template <class _Type, class = decltype(_Type())> void __ferry_construct() { _Type __object; }
template <class _Type, class = decltype(_Type(*static_cast<_Type *>(0)))>
void __ferry_copy(_Type &__original) {
  _Type __object(__original);
}
template <class _Type>
auto __ferry_assign(_Type &__to, _Type &__from) -> decltype(void(__to = __from)) {
  __to = __from;
}

template <class _Type> struct __ferry_ender {
  static void __end(_Type &__object) { __object.~_Type(); }
};
template <class _Type, unsigned long _Length> struct __ferry_ender<_Type[_Length]> {
  static void __end(_Type (&__array)[_Length]) {
    for (unsigned long __i = _Length; __i-- > 0;)
      __ferry_ender<_Type>::__end(__array[__i]);
  }
};
template <class _Type> void __ferry_destroy(_Type &__object) {
  __ferry_ender<_Type>::__end(__object);
}

template <class _First, class _Last>
auto __ferry_distance(_First &__first, _Last &__last) -> decltype(long(__last - __first)) {
  return __last - __first;
}
template <class _Type>
auto __ferry_advance(_Type &__it, long __steps) -> decltype(void(__it += __steps)) {
  __it += __steps;
}

// A class may take part in a predefined reduction through its operators.
template <class _Type>
auto __ferry_add(_Type &__out, _Type &__in) -> decltype(void(__out = __out + __in)) {
  __out = __out + __in;
}
template <class _Type>
auto __ferry_multiply(_Type &__out, _Type &__in) -> decltype(void(__out = __out * __in)) {
  __out = __out * __in;
}
template <class _Type, class = decltype(_Type())> void __ferry_zero(_Type &) {
  _Type __object = _Type();
}
template <class _Type, class = decltype(_Type(1))> void __ferry_one(_Type &) { _Type __object(1); }

#endif
# 1 "<built-in>" 3
