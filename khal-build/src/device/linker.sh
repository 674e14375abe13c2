#!/bin/sh
# Stands in for the linker in a device build. The "executable" is a list of files: the bitcode of the
# program's own crate, then its rlibs, each before its dependencies. The folder may be moved, so the
# names of the files within it are relative.
set -ef
case $1 in @*) IFS='
'; set -- $(sed 's/\\\(.\)/\1/g' "${1#@}") ;; esac
for argument; do
    [ "$previous" = -o ] && output=$argument
    case $argument in *.rcgu.o) object=${object:-$argument} ;; esac
    previous=$argument
done
cp "$object" "$output.bc"
for argument in "$output.bc" "$@"; do
    case $argument in *.bc | *.rlib) printf '%s\n' "${argument#"${0%/*}"/}" ;; esac
done >"$output"
