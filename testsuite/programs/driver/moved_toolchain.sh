# The toolchain works from any folder, and its example needs no variable set.
cp -rH "$TOOLCHAIN" 'moved, é'
ln -s 'moved, é/bin/ferry' linked
./linked -fopenmp -O2 --offload-arch=cpu "$REPOSITORY/examples/heat.c" -lm
prints "$PWD/moved, é/lib/libferry.so" ldd a.out
prints '200 steps on a device' ./a.out

sed -i 's/^version = 1/version = 2/' 'moved, é/ferry.toml'
fails 'the version is 2' ./linked --version
