# Claude Code's shell prefix, written by `refold init claude-code`. Undo it with --remove: while the
# settings name this file, the client needs it. It does not need refold.
# shellcheck shell=bash disable=SC2154

# SETTINGS

script=$1

# Hooks and MCP servers come here too. A Bash call is the one that ends by saving its directory.
if [[ $script != *' && eval '*' && pwd -P >| '* ]]; then
  [[ -n $previous ]] && exec "${previous[@]}" "$script"
  # A plain program is started directly, because dash drops variables with names like api-key.
  plain="^[[:alnum:]_./'-][^= ]*( ([[:alnum:]_@%+=:,./-]|'[^']*')+)*\$"
  if [[ $script =~ $plain && ${script%% *} != *[\;\&\|\<\>\(\$\`]* ]] && ! enable -- "${script%% *}" 2>/dev/null; then
    eval "exec $script"
  fi
  exec /bin/sh -c "$script"
fi

if [[ -n $previous ]]; then
  shell=("${previous[@]}")
elif [[ $SHELL == *zsh* ]]; then
  shell=("$SHELL" -c)
elif [[ $SHELL == *bash* ]]; then
  shell=("$SHELL" --norc -c)
else
  shell=("$BASH" --norc -c)
fi

is_run() {
  local LC_ALL=C # matching is several times faster
  ((${#script} < 20000)) && [[ $script =~ \ \&\&\ eval\ \'?(.*)\ \&\&\ pwd\ -P ]] || return
  typed=${BASH_REMATCH[1]% < /dev/null}
  typed=${typed%\'}
  [[ $typed =~ $runs && ! $typed =~ $endless && ! $typed =~ $in_background && ! $typed =~ $bypassed ]]
}

if ! is_run || [[ ! -x $python || ! -f $installed ]]; then
  exec "${shell[@]}" "$script"
fi

if [[ ! -f /dev/stdout || -s /dev/stdout ]]; then
  exec "$python" -P -m "$module" capture "$typed" "${shell[@]}" "$script"
fi

# The client reads this file when we exit, and shows its growth until then. So the command writes
# straight to it, and only a failure, which no hook can replace, is folded afterwards.
"${shell[@]}" "$script"
status=$?
if ((status != 0)) && [[ -s /dev/stdout ]]; then
  "$python" -P -m "$module" in-place "$typed" "$status" 2>/dev/null
fi
exit "$status"
