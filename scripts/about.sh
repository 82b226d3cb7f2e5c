#!/usr/bin/env bash
# Usage: about.sh SOURCE
# Prints a version's name and opening comment as the macros that harness/version.h expects.
set -euo pipefail

printf '#define LADDER_NAME "%s"\n#define LADDER_ABOUT "" \\\n' "$(basename "${1%.*}")"
sed -n -e '\|^//|!q' -e '\|^// needs:|d' -e 's|^// \?||; s/\r//; s/[\\"?]/\\&/g; s/.*/  "&\\n" \\/p' "$1"
printf '\n'
