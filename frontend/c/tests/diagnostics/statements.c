void release(int *);

int body(int n, double x) {
  break; // error: belongs in a loop or a `switch`
  case 1:; // error: belongs in a `switch`
  goto nowhere; // error: no label named `nowhere`
again:
again:; // error: already a label
  switch (x) {} // error: expected an integer
  switch (n) {
  case 1 ... 5: continue; // error: belongs in a loop
  case 3: // error: already has this case
  case n: // error: integer constant
  default:
  default:; // error: already has this case
    int varying[n];
  case 9:; // error: into the scope of a variable-length array
  }
  goto inside; // error: into a statement expression
  n = ({ inside: 1; });
  goto guarded; // error: has a cleanup function
  __attribute__((cleanup(release))) int owned;
guarded:
  asm("" : "r"(n)); // error: begins with `=` or `+`
  asm goto("" :::: again); // error: `asm goto` is not supported
  return; // warning: must return a value
}
