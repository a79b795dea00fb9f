#!/bin/sh
# A scripted agent that really edits and commits. agents.ts describes it. Arguments: its journal folder and its name.
journal=$1 name=$2 issue=$SWARM_ISSUE
run=$journal/$issue-$SWARM_GENERATION
cat >"$run.brief"

note() { echo "$1 $issue $SWARM_GENERATION $SWARM_PURPOSE $name $2" >>"$journal/events"; }
commit() { git add --all && git commit --quiet --message "$SWARM_PURPOSE of issue $issue" && note commit "$(git rev-parse HEAD)"; }
edit() { echo "$SWARM_PURPOSE by $name, generation $SWARM_GENERATION" >>"issue-$issue.txt"; }
# An orphan that has ended keeps its number until the system collects it.
is_running() { kill -0 "$1" 2>/dev/null && ! grep -qs ') Z ' "/proc/$1/stat"; }

# The steps for this purpose are taken in turn, and the last one repeats.
steps=$(sed -n "s/^Script:.* $SWARM_PURPOSE=\([a-z,]*\).*/\1/p" "$run.brief")
turn=0
while ! mkdir "$journal/$issue-$SWARM_PURPOSE-$turn" 2>/dev/null; do
  turn=$((turn + 1))
  steps=${steps#*,}
done
step=${steps%%,*}
[ -n "$step" ] || { [ "$SWARM_PURPOSE" = review ] && step=approve || step=ok; }

if [ -f "$journal/$issue.pid" ] && read -r pid <"$journal/$issue.pid" && is_running "$pid"; then note overlap; fi
echo $$ >"$journal/$issue.pid"
trap 'rm -f "$journal/$issue.pid"' EXIT
note start "$step $$"

case $step in
ok)
  rm -f "broken-$issue.txt"
  if [ "$SWARM_PURPOSE" = repair ] && [ -f shared.txt ]; then
    grep -Ev '^(<{7}|={7}|>{7})' shared.txt >shared.new && mv shared.new shared.txt
  fi
  edit && commit
  ;;
dirty) edit ;;
nothing) ;;
red) edit && : >"broken-$issue.txt" && commit ;;
conflict) echo "issue $issue" >>shared.txt && commit ;;
crash) edit && commit && kill -9 $$ ;;
quota) echo "You've hit your usage limit." >&2 && exit 1 ;;
hang | wait)
  edit && commit && echo unfinished >"dirty-$issue.txt" && note waiting
  # It also ends with its journal, so that no test leaves it behind.
  while [ -d "$journal" ] && { [ "$step" = hang ] || [ ! -e "$journal/$issue.go" ]; }; do sleep 0.2; done
  ;;
approve) edit && printf 'It does what was asked.\n\nVERDICT: approve\n' ;;
changes) printf -- '- [major] issue-%s.txt:1: it misses a case\n- [nit] a taste\n\nVERDICT: request-changes\n' "$issue" ;;
echo) cat "$run.brief" ;;
*) echo "no such step: $step" >&2 && exit 2 ;;
esac
