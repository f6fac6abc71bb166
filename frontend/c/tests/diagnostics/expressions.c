struct pair { int first; unsigned bits : 2; const int fixed; } pair, *pointer;
struct opaque *opaque;
const int constant = 1;
int array[2], two(int, int);
void nothing(void);

void body(int n, double x, char *text) {
  n = unknown; // error: `unknown` is not declared
  n = unknown + 1;
  n = x % 2; // error: `%` does not take `double` and `int`
  n = text + text; // error: `+` does not take `char *` and `char *`
  n = ~x; // error: does not take `double`
  n = *n; // error: `*` needs a pointer
  n = n[1]; // error: cannot be indexed
  n = pair; // error: `struct pair` cannot be converted to `int`
  n = nothing(); // error: `void` cannot be converted
  n = !pair; // error: neither true nor false
  n = pair.second; // error: no member named `second`
  n = pointer.first; // error: is a pointer
  n = pair->first; // error: `->` needs a pointer
  n = opaque->first; // error: incomplete
  opaque++; // error: incomplete
  n = sizeof(struct opaque); // error: incomplete
  x = (double)text; // error: cannot be cast
  n = n ? pair : 1; // error: the arms of `?:`
  n = _Generic(x, int: 1); // error: no association for `double`
  n + 1 = 2; // error: cannot be assigned
  constant++; // error: read-only
  pair = *pointer; // error: read-only
  array = 0; // error: an array cannot be assigned
  text = &pair.bits; // error: a bit-field has no address
  text = &3; // error: has no address
  two(1); // error: takes 2 arguments, but is given 1
  n(1); // error: not a function
  __builtin_clz(); // error: wrong number of arguments
  __builtin_imagined(); // error: not supported
  __atomic_load_n(n, 0); // error: expected a pointer
  __builtin_va_end(text); // error: expected a `va_list`
  text = n; // warning: without a cast
  text = &x; // warning: points at another type
  two(*(int *){&constant}, 0); // warning: loses a qualifier
  n = text == &x; // warning: is compared with
  undeclared(); // warning: is not declared
}
