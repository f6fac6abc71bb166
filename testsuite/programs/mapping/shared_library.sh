# A shared library has images of its own and the program's mapping table, whether it is linked or
# opened and closed while the program runs.
compile() { ferry -fopenmp --offload-arch=cpu,emu32 -I"$HERE/.." "$@"; }
compile -fPIC -shared "$HERE/parts/library.c" -o libscale.so
compile "$HERE/parts/library_user.c" -L. -lscale -Wl,-rpath,"$PWD" -o user
compile "$HERE/parts/library_loader.c" -ldl -o loader
for device in cpu emu; do
    FERRY_DEVICE=$device ./user
    FERRY_DEVICE=$device ./loader
done
