#!/usr/bin/env bash
# Runs the kit's benchmarks and tests on this machine's GPU, and ends with a table. It goes on past
# a failure or a hang, and stops starting programs when its time is spent.
# Usage: run [PATTERN]. Logs go to $OUT, or else to logs/ here.

kit=$(cd "$(dirname "$0")" && pwd)
logs=${OUT:-$kit/logs}
pattern=${1:-}
deadline=$((SECONDS + 450))
mkdir -p "$logs"
export LD_LIBRARY_PATH=$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# A program that finds no GPU must fail, and not pass on the host.
export OMP_TARGET_OFFLOAD=mandatory
shopt -s nullglob

# verdict FOLDER LOG SECONDS
verdict() {
    local environment printed must_fail status rest wanted
    local limit=$((deadline - SECONDS < $3 ? deadline - SECONDS : $3))
    source "$1/case"
    [[ -e $1/program ]] || { echo unbuilt; return; }
    ((limit > 0)) || { echo unrun; return; }
    timeout --kill-after=2 "$limit" env "${environment[@]}" "$1/program" >"$2" 2>&1 </dev/null
    status=$?
    ((status != 124 && status != 137)) || { echo hung; return; }
    [[ $must_fail == "$( ((status)) && echo true || echo false)" ]] || { echo failed; return; }
    rest=$(<"$2")
    for wanted in "${printed[@]}"; do
        [[ $rest == *"$wanted"* ]] || { echo failed; return; }
        rest=${rest#*"$wanted"}
    done
    echo passed
}

# try FOLDER SECONDS
try() {
    local name=${1##*/} start=$SECONDS outcome
    : >"$logs/$name.log"
    outcome=$(verdict "$1" "$logs/$name.log" "$2")
    printf '%-8s %4d s  %s\n' "$outcome" $((SECONDS - start)) "$name" >>"$logs/table"
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null
: >"$logs/table"
# Benchmarks have the GPU to themselves, and at most half of the time.
deadline=$((deadline - 225))
for folder in "$kit"/benchmarks/*"$pattern"*; do try "$folder" 60; done
deadline=$((deadline + 225))
for folder in "$kit"/tests/*"$pattern"*; do
    while (($(jobs -r | wc -l) >= 4)); do wait -n; done
    try "$folder" 30 &
done
wait

while read -r outcome _ _ name; do
    if [[ $outcome != passed || -d $kit/benchmarks/$name ]]; then
        echo "== $name: $outcome"
        tail -n 25 "$logs/$name.log"
    fi
done <"$logs/table"
echo
sort --reverse "$logs/table"
passed=$(grep -c ^passed "$logs/table")
failed=$(grep -vc ^passed "$logs/table")
echo "$passed passed, $failed failed"
((passed > 0 && failed == 0))
