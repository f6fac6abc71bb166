# The runtime refuses a CUDA device from another build before it calls any of its Rust functions.
unset FERRY_DEVICE OMP_TARGET_OFFLOAD
ferry -fopenmp --offload-arch=cpu,sm_90 "$HERE/parts/where.c" -o where
mkdir lib
cp "$TOOLCHAIN/lib/libferry.so" lib
cc -shared -xc /dev/null -o lib/libcuda.so.1
export LD_LIBRARY_PATH=$PWD/lib

# The same release is not enough, whether a plug-in states a fingerprint or not.
release=$(sed -n 's/^version = "\(.*\)"/\1/p' "$REPOSITORY/Cargo.toml")
for build in "$release" "$release+0123456789abcdef"; do
    cc -shared -fPIC -xc - -o lib/libferry_cuda.so <<END
const char *ferry_plugin_version(void) { return "$build"; }
void ferry_plugin_open(void) { __builtin_trap(); }
END
    reason="lib/libferry_cuda.so is from the build $build of Ferry, but $PWD/lib/libferry.so is from $release+"
    fails "$reason" env FERRY_DEVICE=cuda ./where
    prints "$reason" ./where
    prints 'device 0 of 1' ./where
done
