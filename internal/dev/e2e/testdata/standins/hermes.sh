prompt=$(value_of --oneshot "$@")
[ "$(value_of --resume "$@")" = h-1 ] && answer=$remembered
stall_if_asked
case $prompt in *stumble*) echo 'no such luck' >&2; exit ;; esac
mkdir -p "$HOME/.hermes"
sql() { sqlite3 "$HOME/.hermes/state.db" "$1"; }
sql "CREATE TABLE IF NOT EXISTS sessions (id PRIMARY KEY, source, started_at, model, input_tokens DEFAULT 0, output_tokens DEFAULT 0,
		cache_read_tokens DEFAULT 0, cache_write_tokens, reasoning_tokens, actual_cost_usd, estimated_cost_usd,
		parent_session_id, ended_at, model_config);
	CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session_id DEFAULT 'h-1', active DEFAULT 1, role, content, reasoning,
		tool_calls, tool_call_id, tool_name, effect_disposition);
	INSERT OR IGNORE INTO sessions (id, source, started_at, model) VALUES ('h-1', '$HERMES_SESSION_SOURCE', 1, 'm1'), ('h-2', 'cli', 2, 'm1');
	INSERT OR IGNORE INTO sessions (id, source, started_at, parent_session_id) VALUES ('delegate', '$HERMES_SESSION_SOURCE', 3, 'h-1');
	UPDATE sessions SET input_tokens = input_tokens + 100, output_tokens = output_tokens + 10, cache_read_tokens = cache_read_tokens + 40;
	INSERT INTO messages (role, content) VALUES ('user', 'the prompt');"
case $prompt in *errand*)
	sql "INSERT INTO messages (role, tool_calls) VALUES ('assistant', '[{\"id\":\"t1\",\"function\":{\"name\":\"terminal\",\"arguments\":\"{\\\"command\\\":\\\"echo errand\\\"}\"}}]');
		INSERT INTO messages (role, content, tool_call_id) VALUES ('tool', 'ran-it', 't1');" ;;
esac
sql "INSERT INTO messages (role, content) VALUES ('assistant', '$answer')"
echo "$answer"
