// Each script hands the command line to the program, and shows what `answer.ts` prints.
const PROGRAMS = 'brine brine-call brine-cp brine-key brine-master brine-minion brine-run';

export const bash = `_brine() {
  local kind typed line
  COMPREPLY=()
  {
    IFS= read -r kind && IFS= read -r typed || return 0
    while IFS= read -r line; do
      line=\${line%%:*}
      # Bash replaces only what follows the last of COMP_WORDBREAKS, which is $2.
      COMPREPLY+=("$2\${line:\${#typed}}")
    done
  } < <("\${1/#\\~\\//$HOME/}" --complete "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null </dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    *) if [[ \${#COMPREPLY[@]} == 1 && \${COMPREPLY[0]} == *= ]]; then compopt -o nospace; fi ;;
  esac
}
complete -F _brine ${PROGRAMS}
`;

export const zsh = `#compdef ${PROGRAMS}
_brine() {
  local program=\${(Q)words[1]} line="\${words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  local -a answer keywords others
  answer=("\${(@f)$("\${program/#\\~\\//$HOME/}" --complete "$line" 2>/dev/null </dev/null)}")
  case $answer[1] in
    files) compset -P 1 '--*='; _files ;;
    folders) compset -P 1 '--*='; _files -/ ;;
    words)
      compset -p $(( $#PREFIX - $#answer[2] ))
      keywords=(\${(M)answer[3,-1]:#*=}) others=(\${answer[3,-1]:#*=})
      _describe word others -- keywords -S ''
      ;;
    *) return 1 ;;
  esac
}
# It is either sourced, or loaded from $fpath at the first completion.
if [[ $funcstack[1] == _brine ]]; then _brine "$@"; else compdef _brine ${PROGRAMS}; fi
`;
