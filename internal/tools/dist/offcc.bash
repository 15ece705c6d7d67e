# Bash completion for offcc, offcc++ and offcc-flang. Subcommands and flags come
# from the command's own help. Where this offers nothing, bash completes file names.

# Prints the flags in the help of the command that the arguments name.
_offcc_flags() {
	"$@" --help 2>/dev/null | sed -nE 's/^ {2,3}(-([^ ]| [^ ])*)  .*/\1/p' | tr ' ' '\n' | sed -nE '/NAME/d; s/^(-[^=,[]*=?).*/\1/p'
}

_offcc() {
	local command=${1/#\~/$HOME} line=${COMP_LINE:0:COMP_POINT} choices= listed=
	# Bash breaks words at = and :, so the whole word has to come from the line.
	local word=${line##*[[:space:]]} subcommand=
	local subcommands
	subcommands=$("$command" --help 2>/dev/null | sed -nE 's/^  offcc ([a-z]+)( .*)?$/\1/p')
	if ((COMP_CWORD > 1)) && grep -qxF -e "${COMP_WORDS[1]}" <<<"$subcommands"; then
		subcommand=${COMP_WORDS[1]}
	fi

	case $word in
	--offload-arch=* | --no-offload-arch=*) choices='native all-major @GPUS@' ;;
	-fopenmp-targets=*) choices='amdgcn nvptx64 x86_64' ;;
	--driver-mode=*) choices='gcc g++ flang' ;;
	--offload-libm=*) choices='offcc vendor' ;;
	-*=*) ;;
	-*)
		if [[ $subcommand && $subcommand != run ]]; then
			choices=$(_offcc_flags "$command" "$subcommand")
		else
			choices="$(_offcc_flags "$command") $("$command" --driver-mode=gcc --autocomplete="$word" 2>/dev/null | cut -f1)"
		fi
		;;
	*)
		if ((COMP_CWORD == 1)); then
			choices=$subcommands
		elif ((COMP_CWORD == 2)) && [[ $subcommand ]]; then
			choices=$("$command" "$subcommand" --help 2>/dev/null | sed -nE '/^COMMANDS:/,/^$/s/^ +([a-z]+) .*/\1/p')
		fi
		;;
	esac

	if [[ $word == -*=* ]]; then
		word=${word#*=}
		[[ $word == *,* ]] && listed=${word%,*},
		word=${word##*,}
	fi
	mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$choices" -- "$word" | sort -u)
	if ((COMP_CWORD == 1 && ${#COMPREPLY[@]})) && [[ $word != -* ]]; then
		# The first word may as well be an input.
		mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
		compopt -o filenames 2>/dev/null
	elif [[ ${COMPREPLY[0]-} == *= ]]; then
		compopt -o nospace 2>/dev/null
	fi
	return 0
}

complete -o default -o bashdefault -F _offcc offcc offcc++ offcc-flang
