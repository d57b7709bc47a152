#!/bin/sh
# Builds drover-supervise and drover-step into the directory given. The rename leaves running jobs their old files.
set -eu
out=$1
here=$(dirname "$0")
mkdir -p "$out"

build() {
    name=$1
    shift
    "${CC:-cc}" -std=gnu11 -O2 -Wall -Wextra -Werror -fstack-protector-strong -o "$out/$name.new" "$@"
    mv -f "$out/$name.new" "$out/$name"
}

pkg-config --exists pmix openssl || {
    echo "The build needs pkg-config and the headers of PMIx and OpenSSL. Run deploy/install-packages." >&2
    exit 1
}
build drover-supervise "$here"/*.c
# shellcheck disable=SC2046
build drover-step "$here"/step/*.c "$here"/clock.c "$here"/tree.c "$here"/util.c \
    $(pkg-config --cflags pmix openssl | sed 's/-I/-isystem /g') $(pkg-config --libs pmix openssl)
