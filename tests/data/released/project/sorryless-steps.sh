#!/bin/sh
# Made by Sorryless from sorryless.toml. Edit that, as an edit here is reported as drift.
# Run it in the project's root.
set -u
state=$(mktemp -d) || exit 3
trap 'rm -rf "$state"' EXIT
cr=$(printf '\r')
nl='
'
has() { [ "$(cat "$state/$1.status")" = "$2" ]; }
ends() { echo "$2" >"$state/$1.status"; echo "step $1: $2" >&2; }
output() {
  value=$(cat "$state/$1.out" && echo .)
  value=${value%.}
  case $value in *"$nl") value=${value%"$nl"}; value=${value%"$cr"} ;; esac
}
run() {
  name=$1 number=$2 seconds=$3
  shift 3
  timeout -k 1 "$seconds" "$@" </dev/null >"$state/$name.$number" || : >"$state/$name.failed"
}
holds() { has "$1" passed || has "$1" skipped; }

step_1_count() {
  : >"$state/count.out"
  run count 0 60 wc -l P/A.lean
  cat "$state/count.0" | tee "$state/count.out"
  [ -e "$state/count.failed" ] && ends count failed || ends count passed
}

step_2_show() {
  : >"$state/show.out"
  holds count || { ends show 'not run'; return; }
  has count passed || { ends show skipped; return; }
  output count; bound_1=$value
  [ "${bound_1}" != 0 ] || { ends show skipped; return; }
  run show 0 60 echo P/A.lean "${bound_1}" &
  run show 1 60 echo P/B.lean "${bound_1}" &
  wait
  cat "$state/show.0" "$state/show.1" | tee "$state/show.out"
  [ -e "$state/show.failed" ] && ends show failed || ends show passed
}

if command -v sorryless >/dev/null; then sorryless ci warm >&2 || exit
else echo 'sorryless is not on PATH, so the project is not built first' >&2; fi

(step_1_count)
(step_2_show)

holds count
