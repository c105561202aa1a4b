package render

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// inert spells out whatever in one line could move a cursor, reorder text or start another line.
func inert(line string) string {
	if utf8.ValidString(line) && !strings.ContainsFunc(line, isActive) {
		return line
	}
	var b strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if isActive(r) || r == utf8.RuneError {
			quoted := strconv.Quote(line[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
		line = line[size:]
	}
	return b.String()
}

func isActive(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return r != '\t' && unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Inert makes text that a user or provider wrote safe to print on a terminal.
func Inert(text string) string { return strings.Join(inertLines(text), "\n") }

// InertLine is Inert for a name, which must stay on one line.
func InertLine(name string) string { return inert(name) }

// inertLines is inert for text that may have several lines.
func inertLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = inert(strings.TrimSuffix(line, "\r"))
	}
	return lines
}
