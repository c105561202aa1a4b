package known

import (
	"regexp"
	"slices"
	"strings"
)

// arnForm is the form of one type's ARNs, after "arn:PARTITION:".
type arnForm struct {
	Pattern string `hcl:"pattern,label"`
	// ID is the import id. In it, $0 is the ARN, and $1 is the pattern's first group.
	ID string `hcl:"id,optional"`

	compiled *regexp.Regexp
}

func (f *arnForm) compile() {
	f.compiled = regexp.MustCompile("^arn:aws[a-z-]*:" + f.Pattern + "$")
	if f.ID == "" {
		f.ID = "$1"
	}
}

// IDFromARN returns the import id of the object of this type that an ARN
// identifies. A companion that shares its whole's id shares its ARN too.
func (t *Type) IDFromARN(arn string) (id string, ok bool) {
	for _, form := range t.ARNForms {
		if form.compiled.MatchString(arn) {
			return form.compiled.ReplaceAllString(arn, form.ID), true
		}
	}
	if t.Part != nil && t.Part.SharesID {
		return Of(t.Part.Whole).IDFromARN(arn)
	}
	return "", false
}

// TypeOfARN returns the type of the object that an ARN identifies, or "" if that is not known.
func TypeOfARN(arn string) string {
	if !strings.HasPrefix(arn, "arn:") {
		return ""
	}
	var fitting []string
	for _, t := range providers["aws"]().Types {
		if slices.ContainsFunc(t.ARNForms, func(form *arnForm) bool { return form.compiled.MatchString(arn) }) {
			fitting = append(fitting, t.Name)
		}
	}
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}
