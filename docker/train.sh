#!/bin/sh
# The trainer image's job: make the model unless it exists. Arguments go to `nearword train`.
set -euf
model=${MODEL:-models/vectors}

if [ -z "${CORPUS:-}" ]; then
    if [ $# -gt 0 ]; then
        echo "Error: there is no corpus to train on. Set NEARWORD_CORPUS in .env." >&2
        exit 1
    fi
    exec nearword demo --out "$model" --no-serve
fi

if [ $# -eq 0 ] && [ -e "$model/manifest.json" ]; then
    echo "Keeping the model in $model. To retrain: docker compose run --rm trainer --overwrite"
    exit 0
fi
# eval, so that an option's value can be quoted.
eval "set -- ${TRAIN_OPTIONS:-} \"\$@\""
exec nearword train "$CORPUS" --out "$model" "$@"
