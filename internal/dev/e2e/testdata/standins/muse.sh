for prompt; do :; done
[ "$(value_of --approval-mode "$@")" = never ] || exit 9 # the real one hangs
seen=$HOME/muse-$(value_of --session-id "$@")
[ -e "$seen" ] && answer=$remembered
touch "$seen"
stall_if_asked
case $prompt in *stumble*) echo '{"payload_type":"run.terminal.failed","payload":{"reason":"no such luck"}}'; exit ;; esac
echo '{"payload_type":"runtime.session","payload":{"event":{"kind":"assistant_message_committed","text":"'"$answer"'"}}}'
echo '{"payload_type":"runtime.session","payload":{"event":{"kind":"model_completed","model":"m1","usage":{"input_tokens":140,"cached_tokens":40,"output_tokens":7,"reasoning_tokens":3}}}}'
echo '{"payload_type":"run.terminal.completed","payload":{"text":"'"$answer"'"}}'
