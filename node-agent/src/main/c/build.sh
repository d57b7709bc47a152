#!/bin/sh
# Builds drover-supervise into the directory given. The rename leaves running supervisors their old file.
set -eu
mkdir -p "$1"
"${CC:-cc}" -std=gnu11 -O2 -Wall -Wextra -Werror -fstack-protector-strong \
    -o "$1/drover-supervise.new" "$(dirname "$0")"/*.c
mv -f "$1/drover-supervise.new" "$1/drover-supervise"
