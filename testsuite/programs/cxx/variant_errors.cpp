// A variant, and what `bind` names, must suit the function that it stands in for.
long wide(int);
#pragma omp declare variant(wide) match(construct = {parallel}) // error: no function of this name has the type of `narrow`
int narrow(int);

#pragma acc routine seq bind(nowhere) // error: `nowhere` is not declared
int bound(int);

#pragma acc routine seq // error: a function's declaration must follow this directive
int variable;

double half(double);
float half(float);
#pragma omp begin declare variant match(device = {kind(gpu)})
float half(float x) { return half(double(x)); } // error: calling another overload
#pragma omp end declare variant
