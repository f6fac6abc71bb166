# Device code in libraries that are opened and closed while the program runs.
targets=--offload-arch=cpu,emu32
ferry -fopenmp $targets -shared -fPIC -DSTEP=1 "$HERE/parts/plugin.c" -o one.so
ferry -fopenmp $targets -shared -fPIC -DSTEP=10 "$HERE/parts/plugin.c" -o ten.so
cc -pthread "$HERE/parts/plugin_user.c" -o plain
ferry -fopenmp $targets "$HERE/parts/plugin_user.c" -o offloading

for device in cpu emu; do
    FERRY_DEVICE=$device ./plain
    fails 'were mapped as `values[:count]` at' env FERRY_DEVICE=$device ./offloading
done
