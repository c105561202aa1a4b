package reach

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/plinth-iac/plinth/internal/estate/layout"
)

const separator = string(filepath.Separator)

// The kinds of file, by name.
var (
	isConfiguration = regexp.MustCompile(`^[^.].*\.((tf|tofu)(\.json)?|plinth\.hcl)$`).MatchString
	isAutomatic     = regexp.MustCompile(`^(terraform|.*\.auto)\.tfvars(\.json)?$`).MatchString
	isProse         = regexp.MustCompile(`(?i)^(readme|license|changelog|codeowners|\.gitignore)$|\.(md|rst|adoc)$`).MatchString
	// isLeftByRun takes a whole path. Not every repository has git ignore these.
	isLeftByRun = regexp.MustCompile(`(^|[/\\])(\.terraform[/\\]|\.plinth[/\\]|plinth\.db)|\.tfstate($|\.)`).MatchString
)

// fileCall finds a call of a function that reads files.
var fileCall = regexp.MustCompile(`file\w*\s*\(`)

// isSetting reports whether a file is one that plinth itself reads for some stack, and so is hardly another's data.
func isSetting(path string) bool {
	name := filepath.Base(path)
	return isConfiguration(name) || name == ".terraform.lock.hcl" || name == layout.FileName || strings.HasSuffix(name, ".tfvars")
}
