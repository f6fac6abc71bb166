# A device that is not there is named at the line that asks for it, with the way to have it.
cat >choose.f90 <<'END'
use openacc
if (command_argument_count() > 0) then
  !$acc set device_num(1)
else
  call acc_set_device_num(2, acc_device_default)
end if
!$acc serial
!$acc end serial
end
END
ferry -fopenacc --offload-arch=cpu choose.f90 -o choose
for text in 'there is no device 1' choose.f90:3 'this run has 1 device' FERRY_CPU_DEVICES=2; do
    fails "$text" ./choose directive
done
export FERRY_CPU_DEVICES=2
./choose directive
fails choose.f90:5 ./choose
fails 'this run has 2 devices, 0 to 1' ./choose
