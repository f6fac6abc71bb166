# The device code in a static archive joins the program's image.
devices=--offload-arch=cpu,emu32
ferry -fopenmp $devices -c "$HERE/parts/library.c"
ar rcs libscale.a library.o
ferry -fopenmp $devices -DIS_STATIC -I"$HERE/.." "$HERE/parts/library_user.c" -L. -lscale
FERRY_DEVICE=cpu ./a.out
FERRY_DEVICE=emu ./a.out
