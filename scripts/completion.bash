# Completion of npuemu for bash, and for zsh after `autoload -U bashcompinit && bashcompinit`.
# It asks the command itself, so it knows every command, option and preset.

_npuemu() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  if [[ $current == = ]]; then current=; fi

  if ((COMP_CWORD == 1)); then
    words="$(npuemu --help | awk '/^  npuemu / { print $2 }') --help --version"
  elif [[ $current == -* ]]; then
    words=$(npuemu "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
  elif [[ $previous == --platform || $previous == platforms ]]; then
    words=$(npuemu platforms | awk 'NF == 0 { exit } NR > 1 { print $1 }')
  elif [[ $previous == --memory-mode ]]; then
    words="Dedicated_Sram Shared_Sram Sram_Only"
  fi
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}

# Where nothing matches, the shell offers files.
complete -o default -F _npuemu npuemu
