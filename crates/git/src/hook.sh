#!/bin/sh
# Every hook of a worktree that `swarm run` made. It stops a superseded worker's plain push, then runs your own hook.
hook=${0##*/}

if [ "$hook" = pre-push ] && [ -z "$SWARM_FENCED_PUSH" ]; then
  # The worktree's name is swarm-run-ISSUE-GENERATION.
  name=$(git rev-parse --absolute-git-dir) || exit 1
  name=${name##*/swarm-run-}
  issue=${name%%-*}
  generation=${name#*-}
  generation=${generation%%-*}
  if ! git ls-remote --exit-code "$2" "refs/swarm/live/$issue/$generation" >/dev/null </dev/null; then
    echo "swarm: generation $generation is superseded, or cannot show that it still holds #$issue; push refused" >&2
    exit 1
  fi
fi

yours=$(git config --path --get-all core.hooksPath | grep -v '/swarm/hooks$' | tail -n 1)
[ -n "$yours" ] || yours=${0%/*}/../../hooks
[ -x "$yours/$hook" ] || exit 0
exec "$yours/$hook" "$@"
