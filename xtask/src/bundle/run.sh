#!/bin/sh
# Runs the programs of this bundle. It goes on after a failure, and ends with a summary.
usage='usage: run.sh [tests|photo|examples|difftest|sanitize|bench ...]
With no step: tests photo examples difftest, as far as the bundle holds them.
KHAL_DEVICE picks one device, and KHAL_REQUIRE=cuda,vulkan makes a missing one a failure.
KHAL_BENCH holds arguments for the benchmark, such as --json FILE.'

for step do
    case $step in
        tests | photo | examples | difftest | sanitize | bench) ;;
        -h | --help) echo "$usage"; exit 0 ;;
        *) echo "$usage" >&2; exit 2 ;;
    esac
done

archive=$(dirname -- "$0")/programs.tar.xz
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
if command -v xz >/dev/null; then
    tar -xJf - -C "$work" <"$archive"
else
    python3 -m tarfile -e "$archive" "$work"
fi || { echo "run.sh: cannot unpack $archive, which takes xz or python3" >&2; exit 1; }

photo=$work/examples/photo
passed=0
failed=0

# record STATUS LABEL DETAIL
record() {
    if [ "$1" = 0 ]; then
        passed=$((passed + 1)) verdict=ok
    else
        failed=$((failed + 1)) verdict=FAILED
    fi
    printf '%-6s  %s%s\n' "$verdict" "$2" "${3:+: $3}" >>"$work/summary"
}

# Runs a command with the variables by which tests find programs under cargo.
as_under_cargo() {
    for path in "$work"/bin/* "$work"/examples/* "$work"/benches/*; do
        if [ -f "$path" ]; then set -- "CARGO_BIN_EXE_${path##*/}=$path" "$@"; fi
    done
    env "$@"
}

# attempt LABEL COMMAND...
attempt() {
    label=$1
    shift
    printf '\n== %s\n' "$label"
    { as_under_cargo "$@" 2>&1 </dev/null; echo $? >"$work/status"; } | tee "$work/log"
    totals='[0-9]+ passed[;,] [0-9]+ failed(; [0-9]+ ignored)?'
    record "$(cat "$work/status")" "$label" "$(grep -Eo "$totals" "$work/log" | tail -n 1)"
}

# each SECTION ARGUMENT...
each() {
    section=$1
    shift
    for program in "$work/$section"/*; do
        if [ -f "$program" ]; then attempt "$section/${program##*/}" "$program" "$@"; fi
    done
}

step_tests() { each tests --quiet; }
step_difftest() { each difftest; }

step_bench() {
    for program in "$work"/benches/*; do
        case ${program##*/} in
            '*') ;;
            # The variable is split into words on purpose.
            khal-bench) attempt benches/khal-bench "$program" $KHAL_BENCH ;;
            *) attempt "benches/${program##*/}" "$program" ;;
        esac
    done
}

step_photo() {
    [ -f "$photo" ] || return
    attempt "photo, drawing 24 megapixels" "$photo" --size 6000x4000 -o "$work/drawn.png"
    attempt "photo, reading 24 megapixels" "$photo" "$work/drawn.png" -o "$work/read.png"
}

step_examples() {
    for program in "$work"/examples/*; do
        case ${program##*/} in
            photo | '*') ;;
            llama) attempt examples/llama "$program" --random 135m --tokens 9 ;;
            cust-loader)
                # It does not even start without NVIDIA's driver.
                case ,$KHAL_REQUIRE,$(ldd "$program" 2>&1) in
                    *,cuda,*) ;;
                    *"not found"*) echo "skip    examples/cust-loader: no CUDA driver" >>"$work/summary"; continue ;;
                esac
                attempt examples/cust-loader "$program" "$work/shaders" ;;
            *) attempt "examples/${program##*/}" "$program" ;;
        esac
    done
}

# sanitized LABEL TOOL COMMAND... Tests ask the driver for too much on purpose, so its refusals are no error.
sanitized() {
    label="$2 $1"
    shift
    attempt "$label" KHAL_DEVICE=cuda KHAL_REQUIRE=cuda compute-sanitizer --error-exitcode 1 \
        --target-processes all --report-api-errors no --tool "$@"
}

step_sanitize() {
    if ! command -v compute-sanitizer >/dev/null; then
        record 1 sanitize "compute-sanitizer is not on the PATH"
        return
    fi
    for program in "$work"/tests/*; do
        if "$program" --list 2>/dev/null | grep -q '^cuda'; then
            sanitized "tests/${program##*/}" memcheck "$program" --quiet cuda
        fi
    done
    [ -f "$photo" ] || return
    for tool in memcheck racecheck synccheck initcheck; do
        sanitized photo "$tool" "$photo" --size 1001x667 -o "$work/small.png"
    done
}

: >"$work/summary"
if [ $# = 0 ]; then
    for step in tests photo examples difftest; do "step_$step"; done
    [ -s "$work/summary" ] || record 1 bundle "it holds nothing to run"
fi
for step do
    before=$(wc -l <"$work/summary")
    "step_$step"
    [ "$(wc -l <"$work/summary")" != "$before" ] || record 1 "$step" "this bundle holds nothing for it"
done

printf '\n== summary\n'
cat "$work/summary"
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
