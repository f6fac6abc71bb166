// The parser goes on after a fault, with no more messages about it.
int missing = 1 // error: expected `;` after this
int twice = 1 2; // error: expected `;`, found `2`
size_t length; // error: `size_t` is not the name of a type
long char mixed; // error: these words do not make a type
static extern int stored; // error: one storage class
struct broken { int a[; int b; }; // error: expected an expression
int digits = 09; // error: `09` is not a valid number
int huge = 99999999999999999999; // error: too large
double exponent = 1e+; // error: not a valid number
char *escape = "\u12"; // error: universal character name
_Complex int gaussian; // error: a complex integer is not supported

void body(int n) {
  if (n +) { n = 1; } else { n = 2; } // error: expected an expression, found `)`
  for (n = ; n < 3; n++) n--; // error: expected an expression
  int list[] = {1, , 2}; // error: expected an expression
  n = (1 + 2; // error: expected `)`
  while (n) int inner; // error: found a declaration
  int nested(void) { return 1; } // error: a function inside a function
  n = 1; else; // error: expected an expression, found `else`
}
} // error: expected a declaration
void open(void) { // error: never closed
