package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// IgnoreFile is the name of the ignore file that is read unless another is given.
const IgnoreFile = ".discoverignore"

const (
	ignoreVersion = "1"

	mayFailWord = "may-fail"
	versionWord = "version"
	tagWord     = "tag"
)

// Ignore is what an ignore file says. The zero Ignore says nothing.
type Ignore struct {
	// exact has the rules that name one object of one type, of which a file may have thousands.
	exact   map[[2]string]bool
	rules   []ignoreRule
	mayFail []*regexp.Regexp
}

// ignoreRule covers whole types, unless it has a name or a tag.
type ignoreRule struct {
	types, name *regexp.Regexp
	tagKey      string
	tagValue    *regexp.Regexp
}

var (
	comment     = regexp.MustCompile(`(^|\s)#.*`)
	typePattern = regexp.MustCompile(`^[\w*-]+$`)
)

// ParseIgnore reads decoded text, and reports every line that it cannot read.
func ParseIgnore(name string, text []byte) (Ignore, hcl.Diagnostics) {
	if fault := textfile.CheckLines(text); fault != nil {
		return Ignore{}, fault.Diagnostics(text, name, hcl.InitialPos)
	}
	ignore := Ignore{exact: map[[2]string]bool{}}
	var diags hcl.Diagnostics
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		if problem := ignore.add(comment.ReplaceAllString(line, "")); problem != "" {
			diags = append(diags, diag.Error(nil, "Invalid ignore file", "%s, line %d: %s", name, i+1, problem)...)
		}
	}
	return ignore, diags
}

func firstWord(line string) (word, rest string) {
	line = strings.TrimSpace(line)
	if at := strings.IndexAny(line, " \t"); at >= 0 {
		return line[:at], strings.TrimSpace(line[at:])
	}
	return line, ""
}

func unquoted(text string) string {
	if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

func (ig *Ignore) add(line string) (problem string) {
	first, rest := firstWord(line)
	second, tag := firstWord(rest)
	name := unquoted(rest)
	switch {
	case first == "":
	case first == versionWord && rest != ignoreVersion:
		return "this plinth reads only version " + ignoreVersion + " of the format."
	case first == versionWord:
	case first == mayFailWord && (rest == "" || tag != ""):
		return "may-fail takes one type or one provider, as in `may-fail aws_msk_*`."
	case first == mayFailWord:
		ig.mayFail = append(ig.mayFail, tree.Glob(rest))
	case !typePattern.MatchString(first):
		return "a line starts with a resource type or with may-fail. Put a space between the type and an object's name or id."
	case rest == "":
		ig.rules = append(ig.rules, ignoreRule{types: tree.Glob(first)})
	case second == tagWord && tag != "":
		key, value, ok := strings.Cut(tag, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return "a tag is written KEY=VALUE. For any value, write KEY=*."
		}
		ig.rules = append(ig.rules, ignoreRule{types: tree.Glob(first), tagKey: unquoted(key), tagValue: tree.Glob(unquoted(strings.TrimSpace(value)))})
	case strings.Contains(first+name, "*"):
		ig.rules = append(ig.rules, ignoreRule{types: tree.Glob(first), name: tree.Glob(name)})
	default:
		ig.exact[[2]string{first, name}] = true
	}
	return ""
}

func (ig Ignore) coversType(name string) bool {
	return slices.ContainsFunc(ig.rules, func(r ignoreRule) bool { return r.name == nil && r.tagValue == nil && r.types.MatchString(name) })
}

func (ig Ignore) covers(o *object) bool {
	names := o.goesBy()
	if slices.ContainsFunc(names, func(name string) bool { return ig.exact[[2]string{o.of.name, name}] }) {
		return true
	}
	return slices.ContainsFunc(ig.rules, func(r ignoreRule) bool {
		switch {
		case !r.types.MatchString(o.of.name):
			return false
		case r.name != nil:
			return slices.ContainsFunc(names, r.name.MatchString)
		case r.tagValue != nil:
			value, has := o.tags[r.tagKey]
			return has && r.tagValue.MatchString(value)
		}
		return true
	})
}

// accepts reports whether the named type or provider configuration may fail.
func (ig Ignore) accepts(name string) bool {
	return slices.ContainsFunc(ig.mayFail, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}
