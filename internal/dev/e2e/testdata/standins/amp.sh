prompt=$(cat)
echo '{"type":"system","subtype":"init","session_id":"T-1","cwd":"/","tools":["Bash"]}'
stall_if_asked
case $prompt in
*stumble*) echo '{"type":"result","subtype":"error_during_execution","is_error":true,"error":"no such luck"}'; exit ;;
*errand*)
	echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t1","name":"Bash","input":{"cmd":"echo errand"}}]}}'
	echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t1","content":"ran-it","is_error":false}]}}' ;;
esac
case $* in "threads continue T-1 "*) answer=$remembered ;; esac
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$answer"'"}],"usage":{"input_tokens":100,"cache_read_input_tokens":40,"output_tokens":10}}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$answer"'","num_turns":1}'
