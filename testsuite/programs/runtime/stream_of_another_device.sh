# A queue takes only its own device's streams.
ferry -fopenmp -fopenacc --offload-arch=sm_90,gfx942 "$HERE/parts/stream_of_another_device.f90" -o program
for device in cuda hip; do
    fails 'the stream belongs to another device' \
        env FERRY_DEVICE=$device "LD_LIBRARY_PATH=$STANDIN" STANDIN_PTXAS= STANDIN_DEVICES=2 ./program
done
