# Bash completion for rollcall. The program itself knows its options.
_rollcall() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _rollcall rollcall
