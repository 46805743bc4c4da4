#!/usr/bin/env bash
# Runs `npm start` until the demo has been played and its address is printed. The job's end stops it.
set -euo pipefail

log=$(mktemp)
trap 'cat "$log"' EXIT
npm start > "$log" 2>&1 &
until grep -q 'Open http://127.0.0.1' "$log"; do
  kill -0 $!
  sleep 2
done
