#!/usr/bin/env bash
# Installs a tarball outside the checkout, then captures and restores a directory with its engine.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$1" "$scratch/package.tgz"
cd "$scratch"
npm install --prefix . --no-audit --no-fund ./package.tgz
filesnap() { node_modules/.bin/filesnap --data-dir data "$@" --cwd project --session s --turn t; }

mkdir -p project/src
echo kept > project/src/changed.txt
echo kept > project/deleted.txt
cp -R project expected
filesnap capture

echo overwritten > project/src/changed.txt
echo new > project/created.txt
rm project/deleted.txt
filesnap restore
diff -r expected project
