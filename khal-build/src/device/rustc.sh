#!/usr/bin/env bash
# Cargo runs rustc through this in a device build. Libraries and build scripts are compiled as usual.
# Of the programs, only KHAL_PROGRAM is compiled, and it is not linked.
# Bash hands on variables such as CARGO_BIN_EXE_a-b, which dash drops for their names.
case $CARGO_CRATE_NAME in '' | build_script_*) exec "$@" ;; esac
# A profile's settings for one package may leave out the line tables that give errors their places.
kind=program lines=-Cdebuginfo=line-tables-only
for argument; do
    case $previous:$argument in
        --crate-type:bin) ;;
        --crate-type:cdylib) kind=cdylib ;;
        --crate-type:*) [ $kind = cdylib ] || kind=library ;;
        -C:embed-bitcode=no) lines= ;; # It serves only macros and build scripts.
        --out-dir:*) folder=$argument ;;
        -C:extra-filename=*) suffix=${argument#*=} ;;
    esac
    previous=$argument
done
[ $kind = library ] && exec "$@" $lines
if [ $kind = program ] && [ "$CARGO_CRATE_NAME $CARGO_MANIFEST_PATH" != "$KHAL_PROGRAM" ]; then
    # Cargo would take an older file for this run's.
    exec rm -f "$folder/$CARGO_CRATE_NAME$suffix"
fi
exec "$@" $lines -Clto=off -Clinker-plugin-lto -Ccodegen-units=1 -Clinker-flavor=gcc \
    "-Clinker=${0%/*}/linker.sh"
