#!/bin/sh
# An agent that does its work at once, and then waits on a pipe in the folder $1 for its last words.
set -e
cat >/dev/null
if [ "$SWARM_PURPOSE" != review ]; then
  echo "limit = $SWARM_GENERATION" >"task$SWARM_ISSUE.py"
  git add --all
  git commit --quiet --message "Work on issue $SWARM_ISSUE"
fi
pipe=$1/$SWARM_ISSUE-$SWARM_GENERATION-$SWARM_PURPOSE
mkfifo "$pipe"
exec cat "$pipe"
