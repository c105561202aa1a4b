package joint

import (
	"strconv"
	"strings"
)

// CutAddress reverses Address. It finds nothing in an address that names no stack.
func CutAddress(located string) (stack, address string, found bool) {
	rest, found := strings.CutPrefix(located, "[")
	if !found {
		return "", located, false
	}
	if quoted, err := strconv.QuotedPrefix(rest); err == nil && quoted[0] == '"' {
		stack, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		address, found = strings.CutPrefix(rest[len(quoted):], "]")
	} else {
		stack, address, found = strings.Cut(rest, "]")
	}
	if !found {
		return "", located, false
	}
	return stack, strings.TrimPrefix(address, " "), true
}
