#!/bin/bash
# run.sh FOLDER: runs the `cluster-checks` and the `heat` in that folder under Open MPI's mpirun.
set -euo pipefail
checks=$1/cluster-checks heat=$1/heat
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
ulimit -c 0

on() {
    timeout 120 mpirun --oversubscribe -n "$@"
}

# ends CASE MESSAGE: the job must fail, and not by the timeout.
ends() {
    local output status=0
    output=$(on 3 "$checks" "$1" 2>&1) || status=$?
    if ((status == 0 || status == 124)) || ! grep -E "$2" <<<"$output"; then
        printf '%s ended with %s:\n%s\n' "$1" "$status" "$output"
        return 1
    fi
}

"$checks" results
on 2 "$checks" results
on 4 "$checks" results

for case in kernel-panic kernel-panic-in-read kernel-panic-at-end; do
    ends $case 'rank 2 of 3 ends the job: .*src/main.rs:[0-9]+'
done
ends host-panic 'rank 2 of 3 ends the job: it has panicked'
ends death 'rank 2 .*exited on signal 6'
ends exit 'process rank 2'
ends early-return 'ends the job: .*rank 2 has finished'
ends early-return-of-sender 'ends the job: .*receives \[1048576\].*rank 2 has finished'
KHAL_CLUSTER=nccl KHAL_DEVICE=cpu ends results 'cannot use NCCL: cpu:0 .* is not a CUDA device'
KHAL_CLUSTER=gloo ends results 'KHAL_CLUSTER is `gloo`'

# With a side of 5, some slabs have one plane and some two.
for side in 5 48; do
    alone=$("$heat" $side 20 | grep checksum)
    [[ $alone != "$("$heat" $side 19 | grep checksum)" ]]
    for ranks in 3 4; do
        output=$(on $ranks "$heat" $side 20)
        echo "$output"
        [[ $output == *"$alone" ]]
    done
done
