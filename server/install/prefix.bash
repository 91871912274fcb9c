# Claude Code's shell prefix, written by `refold init claude-code`. Undo it with --remove: while the
# settings name this file, the client needs it. It does not need refold.
# shellcheck shell=bash disable=SC2154

# Global names start with rf_, so that no variable of the user's is overwritten.
# SETTINGS

rf_script=$1

# Hooks and MCP servers come here too. A Bash call is the one that ends by saving its directory.
if [[ $rf_script != *' && eval '*' && pwd -P >| '* ]]; then
  [[ -n $rf_previous ]] && exec "${rf_previous[@]}" "$rf_script"
  # A plain program that is no builtin is started directly: dash drops variables with names like api-key.
  rf_plain="^([[:alnum:]_./-]|'[^']*')+( ([[:alnum:]_@%+=:,./-]|'[^']*')+)*\$"
  if [[ $rf_script =~ $rf_plain ]] && ! enable -- "${rf_script%% *}" 2>/dev/null; then
    eval "exec $rf_script"
  fi
  exec /bin/sh -c "$rf_script"
fi

if [[ -n $rf_previous ]]; then
  rf_shell=("${rf_previous[@]}")
elif [[ $SHELL == *zsh* ]]; then
  rf_shell=("$SHELL" -c)
elif [[ $SHELL == *bash* ]]; then
  rf_shell=("$SHELL" --norc -c)
else
  rf_shell=("$BASH" --norc -c)
fi

# Words are looked up one by one, because compiling all the names as one pattern takes milliseconds.
names_a_run() {
  local IFS=$' \t\n;&|()\'"' word program
  local ends=$rf_typed # a long command has a script or a file's text in its middle
  ((${#rf_typed} > 500)) && ends="${rf_typed:0:250} ${rf_typed: -250}"
  set -f
  # shellcheck disable=SC2086
  set -- $ends
  set +f
  for word; do
    [[ $rf_runs == *" $program:$word "* ]] && return
    word=${word##*/}
    if [[ $word == *[@0-9]* && $rf_runs != *" $word"[\ :]* ]]; then # gcc-12, pip3
      word=${word%%[@0-9]*}
      word=${word%-}
    fi
    [[ $rf_runs == *" $word "* ]] && return
    [[ $rf_runs == *" $word:"* ]] && program=$word
  done
  return 1
}

is_run() {
  local LC_ALL=C # matching is several times faster
  ((${#rf_script} < 20000)) || return
  local preamble=${rf_script%%' && eval '*} # far quicker than cutting from the left
  rf_typed=${rf_script:${#preamble}+9}
  rf_typed=${rf_typed%' && pwd -P >| '*}
  names_a_run || return
  [[ $rf_typed == *' < /dev/null' ]] && rf_typed=${rf_typed:0:${#rf_typed}-12}
  [[ $rf_typed == \'*\' ]] && rf_typed=${rf_typed:1:${#rf_typed}-2}
  [[ ! $rf_typed =~ $rf_bypassed && ! $rf_typed =~ $rf_in_background && ! $rf_typed =~ $rf_endless ]]
}

if ! is_run || [[ ! -x $rf_python || ! -f $rf_installed ]]; then
  exec "${rf_shell[@]}" "$rf_script"
fi

if [[ ! -f /dev/stdout || -s /dev/stdout ]]; then
  exec "$rf_python" -P -m refold.server shell-prefix capture "$rf_typed" "${rf_shell[@]}" "$rf_script"
fi

# The client reads this file when we exit, and shows its growth until then. So the command writes
# straight to it, and only a failure, which no hook can replace, is folded afterwards.
"${rf_shell[@]}" "$rf_script"
rf_status=$?
if ((rf_status != 0)) && [[ -s /dev/stdout ]]; then
  "$rf_python" -P -m refold.server shell-prefix in-place "$rf_typed" "$rf_status" 2>/dev/null
fi
exit "$rf_status"
