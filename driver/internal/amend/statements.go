package amend

// statementEnd gives the index of the last token of the statement that starts at i. It is past the list if the text ends first.
func (list tokens) statementEnd(i int) int {
	for i < len(list) {
		switch text := list[i].text; {
		case text[0] == '#':
			i++
		case list.is(i, "[", "["):
			i = list.closer(i) + 1
		case text == "{":
			return list.closer(i)
		case text == "for" || text == "while" || text == "switch":
			i = list.closer(i+1) + 1
		case text == "if":
			return list.ifEnd(i)
		case text == "do":
			return list.closer(list.statementEnd(i+1)+2) + 1
		case text == "try":
			for i = list.closer(i + 1); list.is(i+1, "catch"); {
				i = list.closer(list.closer(i+2) + 1)
			}
			return i
		case list[i].isWord() && list.is(i+1, ":"):
			i += 2
		default:
			for i < len(list) && !list.is(i, ";") {
				i = list.closer(i) + 1
			}
			return i
		}
	}
	return i
}

func (list tokens) ifEnd(i int) int {
	for i++; list.is(i, "constexpr") || list.is(i, "!") || list.is(i, "consteval"); {
		i++
	}
	if list.is(i, "(") {
		i = list.closer(i) + 1
	}
	end := list.statementEnd(i)
	if list.is(end+1, "else") {
		return list.statementEnd(end + 2)
	}
	return end
}

// mayBeCopied says whether statements mean the same if a function has them twice.
func (list tokens) mayBeCopied() bool {
	for i, t := range list {
		if t.text == "goto" || t.text == "thread_local" || t.text == "static" && !list.is(i+1, "constexpr") {
			return false
		}
	}
	return true
}
