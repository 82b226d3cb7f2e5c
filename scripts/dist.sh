#!/usr/bin/env bash
# Usage: dist.sh OUTPUT_DIRECTORY     (make dist calls it)
# Packs the files that git tracks, and a COMMIT file from which results read the commit.
set -euo pipefail

output_directory=$1
commit=$(git describe --always --dirty) || { echo "make dist needs a git checkout" >&2 && exit 2; }
name=kernel-ladder-$commit
staging_directory=$(mktemp -d)
trap 'rm -rf "$staging_directory"' EXIT
mkdir -p "$staging_directory/$name" "$output_directory"
git ls-files -z | tar --null --files-from=- -c | tar -x -C "$staging_directory/$name"
echo "$commit" >"$staging_directory/$name/COMMIT"
tar -czf "$output_directory/$name.tar.gz" -C "$staging_directory" --owner=0 --group=0 "$name"
echo "Wrote $output_directory/$name.tar.gz"
