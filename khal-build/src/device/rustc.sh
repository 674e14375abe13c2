#!/bin/sh
# Cargo runs rustc through this in a device build. Libraries and build scripts are compiled as usual.
# Of the programs, only KHAL_PROGRAM is compiled, and it is not linked.
case $CARGO_CRATE_NAME in '' | build_script_*) exec "$@" ;; esac
kind=program
for argument; do
    case $previous:$argument in
        --crate-type:bin) ;;
        --crate-type:cdylib) kind=cdylib ;;
        --crate-type:*) [ $kind = cdylib ] || kind=library ;;
        --out-dir:*) folder=$argument ;;
        -C:extra-filename=*) suffix=${argument#*=} ;;
    esac
    previous=$argument
done
[ $kind = library ] && exec "$@"
if [ $kind = program ] && [ "$CARGO_CRATE_NAME $CARGO_MANIFEST_PATH" != "$KHAL_PROGRAM" ]; then
    # Cargo would take an older file for this run's.
    exec rm -f "$folder/$CARGO_CRATE_NAME$suffix"
fi
exec "$@" -Clto=off -Clinker-plugin-lto -Ccodegen-units=1 -Clinker-flavor=gcc "-Clinker=${0%/*}/linker.sh"
