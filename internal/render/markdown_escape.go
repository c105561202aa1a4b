package render

import (
	"bufio"
	"regexp"
	"strings"
)

// The user's text reaches a comment only through code, prose and fence, which
// leave Markdown, HTML, mentions and references no meaning.

// The bounds of whatever is not complete.
const (
	clippedColumns = 240
	clippedLines   = 40
	clippedItems   = 10
)

// backtick is how HCL would spell one within quotes.
const backtick = `\u0060`

// spanEscapes spells out what would end a code span, or the table cell that it is in.
var spanEscapes = strings.NewReplacer("`", backtick, "|", `\u007c`)

// code is a name or a value, as a code span on one line.
func code(text string) string {
	if text == "" {
		text = " "
	}
	return "`" + spanEscapes.Replace(inert(clipMiddle(text))) + "`"
}

// clipMiddle bounds a text and keeps its ends, since addresses differ at either.
func clipMiddle(text string) string {
	if len(text) <= 2*clippedColumns {
		return text
	}
	return strings.ToValidUTF8(text[:clippedColumns]+"…"+text[len(text)-clippedColumns:], "")
}

var (
	// proseWord runs from space to space, but for the spaces within quotes or backticks.
	proseWord = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|\x60[^\x60\n]+\x60|\S)+`)
	// commandWord is set off as code already.
	commandWord = regexp.MustCompile("^`([^`]+)`$")
	// plainWord has no ASCII that any forge acts on. A hyphen before a digit could be an issue, as in GH-1.
	plainWord = regexp.MustCompile(`^[[:alnum:][:^ascii:]]+(?:['-][[:alpha:]]+)*$`)
	// commitWord could be taken for a commit.
	commitWord = regexp.MustCompile(`[[:xdigit:]]{7}`)
)

// prose is a sentence as inert text on one line. It must not begin a line.
//
// Forges find mentions, references, links and emoji after they undo Markdown's escapes,
// and pass over only code. So each word that is more than letters and digits is set as a name.
func prose(text string) string {
	words := proseWord.FindAllString(clipMiddle(text), -1)
	for i, word := range words {
		core := strings.TrimLeft(word, "(")
		opening := word[:len(word)-len(core)]
		name := strings.TrimRight(core, ".,;:!?)")
		if strings.HasSuffix(name, "(") && name != core {
			name = core[:len(name)+1]
		}
		if name != "" && (!plainWord.MatchString(inert(name)) || commitWord.MatchString(name)) {
			words[i] = opening + code(commandWord.ReplaceAllString(name, "$1")) + core[len(name):]
		}
	}
	return strings.Join(words, " ")
}

// fence is inert lines as a code block that none of them can close.
func fence(language, lines string) string {
	if lines == "" {
		return ""
	}
	// Parsers stop counting a fence's length at some point.
	const longest = 32
	lines = strings.ReplaceAll(lines, strings.Repeat("`", longest), strings.Repeat(backtick, longest))
	mark := "```"
	for strings.Contains(lines, mark) {
		mark += "`"
	}
	return "\n" + mark + language + "\n" + lines + mark + "\n"
}

// clip bounds the size of lines, keeping the first and those that explain a replacement.
func clip(lines string) string {
	const forcing = " # forces replacement\n"
	if len(lines) <= clippedColumns {
		return lines
	}
	var b strings.Builder
	shown, dropped := 0, 0
	for line := range strings.Lines(lines) {
		forces := strings.HasSuffix(line, forcing)
		if shown >= clippedLines && (!forces || shown >= clippedLines+clippedItems) {
			dropped++
			continue
		}
		if shown++; len(line) > clippedColumns+len(forcing) {
			end := "\n"
			if forces {
				end = forcing
			}
			line = strings.ToValidUTF8(line[:clippedColumns], "") + "… (" + counted(len(line)-len(end)-clippedColumns, "more byte") + ")" + end
		}
		b.WriteString(line)
	}
	if dropped > 0 {
		b.WriteString("# (" + counted(dropped, "more line") + ")\n")
	}
	return b.String()
}

// printed is what write writes, with each line's symbol first, where a diff block wants it.
func printed(write func(*printer)) string {
	var b strings.Builder
	p := &printer{Style{gutter: true}, bufio.NewWriterSize(&b, 256)}
	write(p)
	_ = p.out.Flush() // a Builder cannot fail
	return b.String()
}

func bodyText(body *node, whole bool) string {
	return printed(func(p *printer) {
		if at := (place{column: 2, whole: whole}); body.form == formBody {
			p.members(body, at)
		} else {
			p.entry(body, 0, at)
		}
	})
}

// addBlock adds an item that is a paragraph with a code block under it.
func (s *section) addBlock(paragraph, language, lines string) {
	s.add(1, paragraph+fence(language, clip(lines)), paragraph+fence(language, lines))
}
