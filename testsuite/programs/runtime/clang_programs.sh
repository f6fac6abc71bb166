# A C++ program that Clang built gives the same output on LLVM's runtime and on Ferry's.
unset FERRY_DEVICE
export OMP_TARGET_OFFLOAD=mandatory
clang++-22 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu "$HERE/parts/particles.cpp" \
    -o particles
./particles >expected

export LD_LIBRARY_PATH=$TOOLCHAIN/lib/llvm-compat
prints libferry.so ldd particles
./particles | diff expected -
