//! Restates each outermost construct as a C function, a *region*, which the C++ then calls.
//!
//! What C can say is *plain*, and is written as the same program in C would be. Anything else is
//! *cut* out: Clang makes a function of it, which the C calls and LLVM inlines.
//!
//! ```text
//! void fill(float *a, int n) {             void fill(float *a, int n) { fill.region.1(&a, &n); }
//! #pragma omp target loop                  int  fill.cut.2(float **a, int *i) { (*a)[*i] = Ray(*i).norm(); }
//!   for (int i = 0; i < n; i++)       =>
//!     a[i] = Ray(i).norm();                void fill.region.1(void *p, void *q) {
//! }                                          float *a is the object at p;  int n is the one at q;
//!                                          #pragma omp target loop
//!                                            for (int i = 0; i < n; i++) fill.cut.2(&(float *){a}, &(int){i});
//!                                          }
//! ```
//!
//! C++'s grammar is one knot, so the files here call each other. Each works on a [`Frame`].

mod calls;
mod cuts;
mod declarations;
mod declarative;
mod declared;
mod expressions;
mod extremes;
mod file;
mod frame;
mod locals;
mod loops;
mod pragmas;
mod regions;
mod statements;
mod surroundings;
mod variants;

pub use file::restate;
