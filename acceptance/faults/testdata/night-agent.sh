#!/bin/sh
# The agent of the night. Its prompt's first line is: VERB FILE LINE QUIRK. It leaves a receipt for the judge, which
# says whose word it added or took away.
read -r verb file line quirk
report=$(cat)
task=$OVERLANE_TASK receipt=receipts/$OVERLANE_TASK
echo $$ >"$DESK/$task"

edit() {
	mkdir -p receipts reused
	words=$(sed -n "${line}p" "$file" 2>/dev/null)
	case $verb,$words in
	reuse,) echo "$task" >"$file" && echo "+$task" ;;
	reuse,*) rm "$file" && echo "-$words" ;;
	undo,*' '*) sed -i "${line}s/ [^ ]*\$//" "$file" && echo "-${words##* }" ;;
	*) sed -i "${line}s/\$/ $task/" "$file" && echo "+$task" ;;
	esac >"$DESK/$task.receipt" && cp "$DESK/$task.receipt" "$receipt"
}

if ! git symbolic-ref -q HEAD >/dev/null; then
	# A sync has stopped, so the edit is made again on what the others left.
	git checkout -q HEAD -- "$file" 2>/dev/null || git rm -qf --ignore-unmatch "$file" || exit 1
	edit && git add -A
	exit
fi
git reset -q --hard && git clean -fdq || exit 1
if [ ! -e "$receipt" ]; then
	scope="--lines $file:$line"
	[ "$verb" = reuse ] && scope="--path $file"
	# shellcheck disable=SC2086
	overlane claim acquire --wait $scope && overlane claim sync || exit 75
	sleep 1
	[ "$quirk" = fails ] && : >"broken-$task"
	edit && git add -A && git commit -qm "$task" || exit 1
fi
[ "$quirk" = crashes ] && kill -9 $$
case $report in *"| broken-$task"*) rm -f "broken-$task" ;; esac
exit 0
