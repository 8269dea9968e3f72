#!/bin/sh
# A tour of cubfn on examples/fleet. It writes nothing.
set -eu

cubfn=$1

# run_step STATUS TITLE ARGUMENT...: runs cubfn, and fails unless it exits with STATUS.
run_step() {
    expected=$1
    printf '\n== %s\n\n' "$2"
    shift 2
    printf '$ cubfn %s\n' "$*"
    status=0
    # The example's findings depend on support dates, so --today is fixed.
    "$cubfn" --today 2027-01-02 "$@" || status=$?
    [ "$status" -eq "$expected" ]
}

fleet="--dir=examples/fleet"
run_step 0 "Three clusters" $fleet snapshot -o table
run_step 1 "All findings" $fleet findings -o table
run_step 1 "High-severity findings, with source lines and advice" $fleet findings --severity high -o source
run_step 0 "A safe edit, graded and re-checked. It is a dry run until --commit" \
    $fleet upgrade nodegroup demo-use1/nodegroup-web --to 1.35 -o table
run_step 1 "The effect of a proposed edit in AWS" \
    plan --dir examples/proposed/demo-use1 --against examples/fleet/demo-use1 -o table
run_step 1 "A cluster upgrade blocked by node group version skew" $fleet upgrade cluster demo-use1 --to 1.36 -o table
