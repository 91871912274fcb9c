# Claude Code's shell prefix, written by `refold init claude-code`. Undo it with --remove: while the
# settings name this file, the client needs it. It does not need refold.
# shellcheck shell=bash disable=SC2154

# Global names start with rf_, so that no variable of the user's is overwritten.
# SETTINGS

rf_script=$1

# This shell ignores exported options, but would export its own in their place. Commands get the user's.
rf_env=()
if compgen -e SHELLOPTS >/dev/null 2>&1 || compgen -e BASHOPTS >/dev/null 2>&1; then
  rf_env=(/usr/bin/env)
  keep_options() {
    while IFS= read -r -d "$1" rf_entry; do
      [[ $rf_entry == SHELLOPTS=* || $rf_entry == BASHOPTS=* ]] && rf_env+=("$rf_entry")
    done
  }
  if [[ -r /proc/self/environ ]]; then
    keep_options '' </proc/self/environ
  else
    keep_options ' ' <<<"$(ps -Eww -o command= -p $$ 2>/dev/null) "
  fi
fi

# Hooks and MCP servers come here too. A Bash call is the one that ends by saving its directory.
if [[ $rf_script != *' && eval '*' && pwd -P >| '* ]]; then
  [[ -n $rf_previous ]] && exec "${rf_env[@]}" "${rf_previous[@]}" "$rf_script"
  # A plain program that is no builtin is started directly: dash drops variables with names like api-key.
  rf_plain="^([[:alnum:]_./-]|'[^']*')+( ([[:alnum:]_@%+=:,./-]|'[^']*')+)*\$"
  if [[ $rf_script =~ $rf_plain ]] && ! enable -- "${rf_script%% *}" 2>/dev/null; then
    eval "exec ${rf_env[*]} $rf_script"
  fi
  exec "${rf_env[@]}" /bin/sh -c "$rf_script"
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

if [[ ! -f /dev/stdout || -s /dev/stdout || ! -x $rf_python || ! -f $rf_handoff ]]; then
  exec "${rf_env[@]}" "${rf_shell[@]}" "$rf_script"
fi

# A hook cannot replace a failure. Nor may ours replace a success where another hook might, and it says so by this file.
rf_fold_all=''
[[ -e $rf_fold_all_file ]] && rf_fold_all=1

# The client reads our output's file when we exit, and shows its growth until then. So the command
# writes straight to it, and is folded afterwards.
pass_on() {
  rf_signal=$1 rf_woken=1
  kill -s "$1" "$rf_job" 2>/dev/null
}
rf_job='' rf_signal='' rf_woken=1
if ((BASH_VERSINFO[0] < 5)); then
  # A job of an old bash, such as macOS's, can never get SIGINT back. The client signals the command too.
  { "${rf_env[@]}" "${rf_shell[@]}" "$rf_script" 2>&9 9>&-; } 9>&2 2>/dev/null
  rf_status=$?
else
  # As a job, because a shell that waits in the foreground passes on no signal.
  for rf_name in TERM HUP INT QUIT USR1 USR2; do
    # shellcheck disable=SC2064
    trap "pass_on $rf_name" "$rf_name"
  done
  {
    trap - INT QUIT # which a job would ignore
    exec "${rf_env[@]}" "${rf_shell[@]}" "$rf_script"
  } <&0 &
  rf_job=$!
  [[ -n $rf_signal ]] && pass_on "$rf_signal"
  while [[ -n $rf_woken ]]; do
    rf_woken=''
    wait "$rf_job" 2>/dev/null
    rf_waited=$?
    # Bash gives -1 for a job that ended while a signal broke the last wait.
    ((rf_waited < 0)) || rf_status=$rf_waited
  done
fi

# Only Linux lets us read our own output. Elsewhere, refold measures it.
is_long() {
  [[ $OSTYPE != linux* ]] || IFS= read -r -d '' -n 1200 rf_start </dev/stdout
}

fold() {
  local LC_ALL=C # matching is several times faster
  is_long || return
  local preamble=${rf_script%%' && eval '*} # far quicker than cutting from the left
  rf_typed=${rf_script:${#preamble}+9}
  rf_typed=${rf_typed%' && pwd -P >| '*}
  [[ $rf_typed == *' < /dev/null' ]] && rf_typed=${rf_typed:0:${#rf_typed}-12}
  [[ $rf_typed == \'*\' ]] && rf_typed=${rf_typed:1:${#rf_typed}-2}
  "$rf_python" -IS "$rf_handoff" prefix "$rf_typed" "$rf_status"
}

# After a signal, a harder one may follow while the file is being replaced.
if [[ $rf_status != 0 || -n $rf_fold_all ]] && [[ -z $rf_signal && -s /dev/stdout ]]; then
  fold 2>/dev/null
fi
exit "$rf_status"
