#!/usr/bin/env bash
# Cargo runs rustc through this in a device build. Libraries and build scripts are compiled as usual.
# Of the programs, only KHAL_PROGRAM is compiled, and it is not linked.
# Bash hands on variables such as CARGO_BIN_EXE_a-b, which dash drops for their names.
case $CARGO_CRATE_NAME in '' | build_script_*) exec "$@" ;; esac
# A profile's settings for one package may leave out the line tables that give errors their places.
kind=program lines=-Cdebuginfo=line-tables-only level=0 assertions= overflow=
for argument; do
    case $previous:$argument in
        --crate-type:bin) ;;
        --crate-type:cdylib) kind=cdylib ;;
        --crate-type:*) [ $kind = cdylib ] || kind=library ;;
        -C:embed-bitcode=no) lines= ;; # It serves only macros and build scripts.
        -C:debug-assertions=* | *:-Cdebug-assertions*) assertions=${argument#*=} ;;
        -C:opt-level=*) level=${argument#*=} ;;
        -C:overflow-checks=* | *:-Coverflow-checks*) overflow=given ;;
        --out-dir:*) folder=$argument ;;
        -C:extra-filename=*) suffix=${argument#*=} ;;
    esac
    previous=$argument
done
# Debug assertions become a `cfg` alone, since the flag also turns on the standard library's own checks.
# Unless they are given, they follow the level that Cargo asks for, and overflow checks follow them.
[ "$assertions" ] || [ "$level" = 0 ] || assertions=off
set -- "$@" -Cdebug-assertions=off
case $assertions in n | no | off | false) ;; *)
    set -- "$@" --cfg=debug_assertions
    [ "$overflow" ] || set -- "$@" -Coverflow-checks=on
    ;;
esac
[ $kind = library ] && exec "$@" $lines
if [ $kind = program ] && [ "$CARGO_CRATE_NAME $CARGO_MANIFEST_PATH" != "$KHAL_PROGRAM" ]; then
    # Cargo would take an older file for this run's.
    exec rm -f "$folder/$CARGO_CRATE_NAME$suffix"
fi
exec "$@" $lines -Clto=off -Clinker-plugin-lto -Ccodegen-units=1 -Clinker-flavor=gcc \
    "-Clinker=${0%/*}/linker.sh"
