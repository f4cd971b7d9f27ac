# The scripts beside this one stand in for CLIs that the tests cannot install. Each prints the shapes that its
# adapter was written from, and reacts to the prompts of the contract test as the scripted model does.
answer='Good day.'
remembered='We have met.'

# value_of FLAG ARGS… prints the argument after FLAG.
value_of() {
	flag=$1
	while shift && [ $# -gt 1 ]; do
		[ "$1" = "$flag" ] && printf '%s' "$2"
	done
}

stall_if_asked() {
	case $prompt in *dawdle*) touch "$HOME/dawdling" && exec sleep 600 ;; esac
}
