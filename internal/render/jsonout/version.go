package jsonout

import (
	"io"
	"strings"
)

// Build is what Go recorded in the binary. Commit and Dirty are absent where it knew of no clone.
type Build struct {
	Commit    string `json:"commit,omitempty"`
	Dirty     *bool  `json:"dirty,omitempty"`
	GoVersion string `json:"go_version"`
}

// Version writes `version -json`. release is plinth's own version, and providers has the locked versions by address.
func Version(w io.Writer, release, platform string, build Build, providers map[string]string) error {
	return writeIndented(w, struct {
		Language  string            `json:"terraform_version"`
		Release   string            `json:"plinth_version"`
		Build     Build             `json:"plinth_build"`
		Platform  string            `json:"platform"`
		Providers map[string]string `json:"provider_selections"`
	}{LanguageVersion, strings.TrimPrefix(release, "v"), build, platform, providers})
}
