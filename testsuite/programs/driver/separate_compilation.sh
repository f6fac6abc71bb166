# Device code reaches the link in objects, whatever the link's own options say.
cp "$HERE"/parts/*.c .
export FERRY_DEVICE=cpu
ferry -fopenmp -O1 -c main.c kernel.c square.c
ferry main.o kernel.o square.o
prints 'sum 385' ./a.out
prints '.target sm_70' strings a.out
never .ferry.device readelf -SW a.out

ferry -r kernel.o square.o -o joined.o
ferry -fopenmp --offload-arch=cpu main.o joined.o -lm -Wl,--gc-sections -s -o joined
prints 'sum 385' ./joined

fails '`kernel.c` has no code for gfx90a' ferry --offload-arch=gfx90a main.o kernel.o square.o -o no
ferry -c square.c
fails square ferry main.o kernel.o square.o -o no
test ! -e no

ferry -fopenmp -foffload=disable main.c kernel.c square.c -o host
prints 'sum 0' env -u FERRY_DEVICE ./host
