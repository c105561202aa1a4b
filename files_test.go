//go:build unix

package main

import (
	"os"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// resave rewrites files as an editor, a shell or a merge might. args[0] lists the changes, with commas between them.
func resave(ts *testscript.TestScript, args []string) {
	for _, name := range args[1:] {
		text := ts.ReadFile(name)
		for change := range strings.SplitSeq(args[0], ",") {
			before := text
			if text = changed(ts, change, text); text == before {
				ts.Fatalf("%s does not change %s", change, name)
			}
		}
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o644))
	}
}

var encodings = map[string]encoding.Encoding{
	"bom":      unicode.UTF8BOM,
	"utf16":    unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"utf16be":  unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	"unmarked": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"latin1":   charmap.ISO8859_1,
}

// changed makes the changes that are mistakes on the second line.
func changed(ts *testscript.TestScript, change, text string) string {
	if to := encodings[change]; to != nil {
		text, err := to.NewEncoder().String(text)
		ts.Check(err)
		return text
	}
	first, rest, _ := strings.Cut(text, "\n")
	switch change {
	case "crlf":
		return strings.ReplaceAll(text, "\n", "\r\n")
	case "chomp":
		return strings.TrimRight(text, "\r\n")
	case "curly":
		rest = strings.Replace(strings.Replace(rest, `"`, "“", 1), `"`, "”", 1)
	case "nbsp":
		rest = strings.Replace(rest, " ", "\u00a0", 1)
	case "conflict":
		rest = "<<<<<<< HEAD\n" + rest + "=======\n>>>>>>> other\n"
	case "nested":
		rest = strings.Repeat("[", 2_000_000) + rest
	default:
		ts.Fatalf("there is no change %q", change)
	}
	return first + "\n" + rest
}

// grow gives a file a size in MiB, without using the disk.
func grow(ts *testscript.TestScript, args []string) {
	size, err := strconv.ParseInt(args[0], 10, 64)
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[1]), size<<20))
}
