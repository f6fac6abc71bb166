# What a kernel never changes is loaded through `ld.global.nc`, and no other load waits behind a store
# to another array. execution/aliased_loads has the cases in which that would be wrong.
loads() {
  local source=$1 wanted=$2
  shift 2
  ferry -fopenmp -fopenacc -O2 "$@" --offload-arch=sm_90 --offload-device-only -S "$HERE/parts/$source" -o kernel.s
  # One letter for each access of a double: `n` is read-only, `l` another load and `s` a store.
  found=$(sed -nE 's/^\s*ld\.global\.nc\.[bf]64\s.*/n/p; s/^\s*ld(\.global)?\.[bf]64\s.*/l/p; s/^\s*st(\.global)?\.[bf]64\s.*/s/p' kernel.s | tr -d '\n')
  [[ $found =~ ^$wanted$ ]] || { echo "$source $*: $found is not $wanted"; return 1; }
}
loads read_only.c 'n+sn*s' -DGLOBALS
loads read_only.c 'n+sn*s' -DRESTRICTED
loads read_only.c 'n+sn*s' -DCALLED
loads read_only.c 'n+sn*s' -DIN_DATA_REGION
# The version that runs if the test fails comes second.
loads read_only.c 'nns[ls]+' -DTESTED
loads read_only.c 'lsls' -DPLAIN
loads read_only.c 'nls' -DTYPES
loads read_only.c 'lls' -DTYPES -fno-strict-aliasing
loads read_only.c 'lss' -DUPDATED
loads read_only.F90 'n+sn*s' -DDUMMIES
loads read_only.F90 'n+sn*s' -DCOMPONENTS
loads read_only.F90 'lsls' -DPOINTERS
