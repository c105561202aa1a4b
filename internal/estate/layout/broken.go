package layout

import (
	"path"
	"regexp"
	"strings"

	"github.com/plinth-iac/plinth/internal/diag"
)

var (
	seemingCall    = regexp.MustCompile(`\bsource"?\s*[=:]\s*"(\.\.?/[^"\n]*)"`)
	seemingBackend = regexp.MustCompile(`\bbackend\s+"|"backend"\s*:\s*\{`)
)

// skim looks through a file that cannot be parsed, so that one bad line neither makes a module a stack nor hides a stack.
func (f *finder) skim(c *candidate, name string) {
	text := c.Config.Files[name].Bytes
	for _, match := range seemingCall.FindAllSubmatch(text, -1) {
		c.Modules = append(c.Modules, f.pathOf(c.Stack, path.Join(path.Dir(name), string(match[1]))))
	}
	c.mayHaveBackend = c.mayHaveBackend || path.Dir(name) == "." && seemingBackend.Match(text)
}

// warnIfBroken quotes no source, since the stack's secrets are not known yet.
func (f *finder) warnIfBroken(s *Stack, effect string) {
	if len(s.Broken) == 0 {
		return
	}
	first := s.Broken[0]
	cause := strings.TrimSuffix(first.Detail, ".")
	if first.Subject != nil {
		cause = first.Summary + diag.Place(f.rebased(s, *first.Subject))
	}
	f.add(diag.Warning(nil, "Cannot read all of "+s.Name, "%s. %s", cause, effect))
}
