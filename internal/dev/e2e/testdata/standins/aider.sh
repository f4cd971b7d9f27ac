prompt=$(cat "$(value_of --message-file "$@")")
history=$(value_of --chat-history-file "$@")
case $* in *--restore-chat-history*) [ -e "$history" ] && answer=$remembered ;; esac
echo "$prompt" >>"$history"
stall_if_asked
case $prompt in
*stumble*) echo 'litellm.BadRequestError: no such luck' ;;
*) echo "$answer" ;;
esac
