int number;
long number; // error: declared as `long` here, but earlier as `int`
int defined = 1;
int defined = 2; // error: already defined
static int number; // error: `static` in only one
typedef int defined; // error: another meaning
int function(char);
int function(); // error: declared as `int ()` here
int array[number]; // error: must be a constant
int negative[-1]; // error: cannot be negative
long vast[1ul << 62]; // error: too large
void nothing[2]; // error: cannot hold `void`
int (returns(void))[2]; // error: cannot return `int[2]`
int voids(int, void); // error: cannot be `void`
int copy = number; // error: needs a constant initialiser
struct opaque object; // error: `struct opaque` is incomplete
union opaque *other; // error: another kind of type
_Alignas(3) int odd; // error: power of two
_Static_assert(sizeof(int) == 2, "needs 16 bits"); // error: failed: needs 16 bits
__attribute__((ms_abi)) void foreign(void); // error: `ms_abi` is not supported
__attribute__((misspelled)) int plain; // warning: `misspelled` is unknown
int lost(void) __attribute__((alias("nowhere"))); // error: must name a definition
implicit; // warning: no type

struct members {
  int first;
  char first; // error: already a member named `first`
  int wide : 33; // error: from 1 to 32
  float real : 2; // error: cannot have the type `float`
  struct members self; // error: incomplete
  int flexible[]; // error: only the last member
  int last;
};
struct members { int again; }; // error: already defined
enum { ONE, ONE }; // error: already declared
enum { TWO = 2.5 }; // error: integer constant

typedef struct { int x; } point;
point named = {.y = 1}; // error: `point` has no member named `y`
int outside[2] = {[2] = 1}; // error: outside `int[2]`
int excess[1] = {1, 2}; // warning: nothing is left
char text[2] = "long"; // warning: longer than the array
int unbraced[2] = 1; // error: list in braces
char ranged[1 << 30] = {[0 ... 1 << 29] = 1}; // error: at most

void body(int n) {
  int n; // error: already declared in this scope
  int varying[n] = {1}; // error: only `{}`
  static int fixed[n]; // error: must be a constant
  extern int linked = 1; // error: cannot have an initialiser
  struct opaque local; // error: incomplete
  local.member = 1;
}
