# Code from Clang++ and from Ferry shares one process and one mapping table.
unset FERRY_DEVICE
clang=(clang++-22 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -fPIC)
export LD_LIBRARY_PATH=$TOOLCHAIN/lib/llvm-compat:.

"${clang[@]}" -shared "$HERE/parts/mixed_library.cpp" -o libmixed.so
ferry -fopenmp "$HERE/parts/mixed_main.c" -L. -lmixed -o with_library
./with_library

# A relocatable link leaves an object that holds its device image and registers it.
"${clang[@]}" -r "$HERE/parts/mixed_library.cpp" -Xoffload-linker -l:libomp.so.5 -o mixed.o
ferry -fopenmp "$HERE/parts/mixed_main.c" mixed.o -lstdc++ -o with_object
./with_object
