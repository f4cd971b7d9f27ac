for prompt; do :; done
dir=$(value_of --session-dir "$@")
mkdir -p "$dir"
echo '{"type":"session","id":"s-1","cwd":"/"}' | tee "$dir/some-other-uuid.jsonl"
echo '{"type":"agent_start"}'
stall_if_asked
[ "$(value_of --resume "$@")" = "$dir/some-other-uuid.jsonl" ] && answer=$remembered
case $prompt in
*errand*)
	echo '{"type":"message_end","message":{"role":"assistant","content":[{"type":"toolCall","id":"t1","name":"bash","arguments":{"command":"echo errand"}}]}}'
	echo '{"type":"message_end","message":{"role":"toolResult","toolCallId":"t1","content":[{"type":"text","text":"ran-it"}],"isError":false}}' ;;
esac
case $prompt in
*stumble*) echo '{"type":"message_end","message":{"role":"assistant","content":[],"stopReason":"error","errorMessage":"no such luck"}}' ;;
*) echo '{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"'"$answer"'"}],"usage":{"input":100,"cacheRead":40,"output":10}}}' ;;
esac
echo '{"type":"agent_end"}'
