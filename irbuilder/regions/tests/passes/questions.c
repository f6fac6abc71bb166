void on_nvidia(void), on_amd(void);
#pragma omp declare variant(on_nvidia) match(device = {arch(nvptx64)})
#pragma omp declare variant(on_amd) match(device = {arch(amdgcn)})
void plain(void);
int acc_on_device(int);

void f(void) {
  if (acc_on_device(4))
    plain();
}
