# A bad map gives one message and exit status 1, and leaves the host's data as it was.
ferry -fopenmp --offload-arch=cpu "$HERE/parts/faults.c" -o faults

check() {
    local mistake=$1 status=0
    shift
    ./faults "$mistake" >output 2>message || status=$?
    [[ $status == 1 && $(grep -c '^error' message) == 1 ]]
    grep -qx 'host data is intact' output
    for text; do grep -qF -- "$text" message; done
}

check extend '`v[0:n]` is only partly on the device' 'faults.c:12:48' '^^^^^^ needs 8000 bytes' \
    'the first 4000 were mapped as `u[0:half]` at' 'faults.c:22:38' 'map(tofrom : u[0:half])'
check extend-in-parallel 'only partly on the device'
check absent '`u[0:n]` is not on the device' 'faults.c:26:42'
check negative '`v[0:n]` has a negative length'
check overflow '`v[0:n]` has a length that overflows'
check device 'there is no device 7' 'faults.c:12'
FERRY_CPU_MEMORY=4K check memory '`v[0:n]` does not fit' 'needs 8000 bytes'
