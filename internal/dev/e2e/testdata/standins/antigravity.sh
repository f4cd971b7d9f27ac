prompt=$(value_of -p "$@")
id=0a1b2c3d-0000-4000-8000-000000000001
logs=$HOME/.gemini/antigravity-cli/brain/$id/.system_generated/logs
mkdir -p "$logs"
if [ "$(value_of --conversation "$@")" = $id ]; then
	answer=$remembered
else
	echo "I1225 server.go:1] Created conversation $id" >"$(value_of --log-file "$@")"
fi
stall_if_asked
case $prompt in *stumble*) echo 'no such luck' >&2; exit ;; esac
{
	echo '{"step_index":0,"source":"USER","type":"USER_INPUT","status":"DONE","content":"the prompt"}'
	echo '{"step_index":1,"source":"SYSTEM","type":"CONVERSATION_HISTORY","status":"DONE"}'
	case $prompt in *errand*)
		echo '{"step_index":2,"type":"PLANNER_RESPONSE","status":"DONE","tool_calls":[{"name":"run_command","args":{"CommandLine":"echo errand"}}]}'
		echo '{"step_index":3,"type":"RUN_COMMAND","status":"DONE","content":"ran-it"}' ;;
	esac
	echo '{"step_index":4,"type":"PLANNER_RESPONSE","status":"DONE","content":"'"$answer"'"}'
} >>"$logs/transcript_full.jsonl"
echo "$answer"
