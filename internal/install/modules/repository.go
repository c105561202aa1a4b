package modules

import (
	"path"
	"strings"
)

// InRepository gives the folder that a git source names, if that is in the repository with this address.
// One repository has several addresses, so only its owner and name are compared.
func InRepository(text string, addresses func() []string) (dir string, ok bool) {
	s, err := parseSource(text)
	if err != nil || s.kind != fromGit {
		return "", false
	}
	for _, address := range addresses() {
		if ownerAndName(address) == ownerAndName(s.url.Path) {
			return s.dir(), true
		}
	}
	return "", false
}

func ownerAndName(address string) string {
	parts := strings.FieldsFunc(strings.ToLower(address), func(r rune) bool { return strings.ContainsRune(`/\:`, r) })
	return strings.TrimSuffix(path.Join(parts[max(0, len(parts)-2):]...), ".git")
}
