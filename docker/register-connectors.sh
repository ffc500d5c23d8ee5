#!/bin/sh
# Registers each connector of a directory that a worker does not have yet. A file is named after its connector.
set -eu
worker=$1
directory=$2

for file in "$directory"/*.json; do
  name=$(basename "$file" .json)
  if curl --silent --fail --output /dev/null "$worker/connectors/$name"; then
    echo "$name is already registered"
  else
    # A worker turns requests away while it rebalances.
    curl --silent --show-error --fail-with-body --retry 10 --retry-delay 2 --retry-all-errors \
      --header 'Content-Type: application/json' --data "@$file" "$worker/connectors"
    echo
  fi
done
