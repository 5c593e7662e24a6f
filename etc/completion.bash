# shellcheck shell=bash
# Bash completion for hostwalk and hostwalk-agent. It reads their --help, so it is never out of date.

# The names in the history that the command line is about. They stay text: compgen -W would expand them.
_hostwalk_names() {
  local option=$1 typed=$2 query=(hosts) field=1 files=() name i
  [[ $option != --name ]] || query=(top --fleet --limit 1000) field=2
  for ((i = 1; i < COMP_CWORD - 1; i++)); do
    [[ ${COMP_WORDS[i]} != --db && ${COMP_WORDS[i]} != --config ]] || files+=("${COMP_WORDS[@]:i:2}")
  done
  while IFS= read -r name; do
    [[ $name != "$typed"* || $name == \"* ]] || COMPREPLY+=("$(printf %q "$name")")
  done < <("${COMP_WORDS[0]}" "${query[@]}" "${files[@]}" --format csv 2>/dev/null | cut -d , -f "$field" | tail -n +2)
}

# A command's help in one layout. From version 2.5 on, CLI11 sets long options in a column of their own.
_hostwalk_help() {
  "$@" --help 2>/dev/null | sed -E 's/^SUBCOMMANDS:/Subcommands:/; s/^  (-[[:alnum:]]), +--/  \1,--/; s/^ {3,15}--/  --/'
}

_hostwalk() {
  local typed=$2 previous=$3 command=("${COMP_WORDS[0]}") help word value words
  help=$(_hostwalk_help "${command[@]}")
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $word == -- ]]; then
      compopt -o default
      [[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
      return
    fi
    if [[ $word == [a-z]* && ${help#*Subcommands:} != "$help" && ${help#*Subcommands:} == *$'\n'"  $word "* ]]; then
      command+=("$word")
      help=$(_hostwalk_help "${command[@]}")
    fi
  done

  # An option's line is "  -w,--warning RANGE   Text".
  value=$(awk -v option="$previous" '/^  -[^ ]+ [^ ]/ && index("," $1 ",", "," option ",") { print $2 }' <<<"$help")
  COMPREPLY=()
  case $value in
    FILE | DIR | SOCKET) compopt -o default ;;
    HOST | NAME) _hostwalk_names "$previous" "$typed" ;;
    *\|*) words=${value//|/ } ;;
    '')
      if [[ $typed != -* && ${command[-1]} == backup ]]; then
        compopt -o default
      elif [[ $typed == -* || $help != *Subcommands:* ]]; then
        words=$(awk '/^  -/ { gsub(",", " ", $1); print $1 }' <<<"$help")
      else
        words=$(awk 'listed && /^  [a-z]/ { print $1 } /^Subcommands:/ { listed = 1 }' <<<"$help")
      fi
      ;;
  esac
  [[ -z ${words-} ]] || mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -F _hostwalk hostwalk hostwalk-agent
