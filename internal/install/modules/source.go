package modules

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/plinth-iac/plinth/config/addr"
)

type kind int

const (
	fromRegistry kind = iota
	fromGit
	fromHTTP
	// fromDisk is an absolute path, to a directory or an archive.
	fromDisk
)

// source is a package, and a directory in it.
type source struct {
	kind kind
	// address is the package's, in the normal form that OpenTofu's manifest uses.
	address string
	subdir  string
	// url is set for every kind but fromRegistry, and registry for that one.
	url      *url.URL
	registry tfaddr.ModulePackage
}

// String is what the manifest records. It may hold credentials.
func (s source) String() string {
	if s.subdir == "" {
		return s.address
	}
	base, query := cutQuery(s.address)
	return base + "//" + s.subdir + query
}

var (
	forcedMethod = regexp.MustCompile(`^([A-Za-z0-9]+)::(.+)$`)
	hasScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	scpLike      = regexp.MustCompile(`^([\w.-]+)@([\w.-]+):/?(.+)$`)
	s3Host       = regexp.MustCompile(`^[^/]*\.amazonaws\.com/`)
	gcsHost      = regexp.MustCompile(`^[^/]*\.googleapis\.com/`)

	refusedMethods = map[string]string{
		"s3": "Amazon S3 (s3::)", "gcs": "Google Cloud Storage (gcs::)", "hg": "Mercurial (hg::)", "oci": "OCI registries (oci://)",
	}
	gitSchemes = []string{"https", "http", "ssh", "git", "file"}

	errUnrecognised = errors.New(`it is not a registry address (NAMESPACE/NAME/SYSTEM), a URL or an absolute path; a local path starts with "./" or "../"`)
)

// unsupportedError is for a source that is valid in OpenTofu.
type unsupportedError struct{ what string }

func (e unsupportedError) Error() string {
	return "plinth does not install modules from " + e.what + "; use a registry, git or an HTTP archive"
}

// parseSource reads any source but a relative path.
func parseSource(text string) (source, error) {
	address, subdir := cutSubdir(text)
	module, err := tfaddr.ParseModuleSource(address)
	if err != nil {
		return parsePackage(text)
	}
	if strings.Count(address, "/") == 2 {
		module.Package.Host = addr.DefaultHost
	}
	return source{kind: fromRegistry, address: module.Package.String(), registry: module.Package}.below(subdir)
}

// parsePackage reads a source that says where its package is, as a registry's answer must.
func parsePackage(text string) (source, error) {
	prefix, method := "", ""
	if match := forcedMethod.FindStringSubmatch(text); match != nil {
		prefix, method, text = match[1]+"::", match[1], match[2]
	}
	if what, refused := refusedMethods[method]; refused {
		return source{}, unsupportedError{what}
	}
	address, subdir := cutSubdir(text)
	if !hasScheme.MatchString(address) {
		long, err := expand(address)
		if err != nil {
			return source{}, err
		}
		if method == "" && long.git {
			prefix, method = "git::", "git"
		}
		address, subdir = long.url, path.Join(long.subdir, subdir)
	}
	u, err := url.Parse(address)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil { // its text quotes the URL, or a piece of the password
		return source{}, errors.New("it is not a valid URL; check its port, and percent-encode any special character in a password or parameter")
	}
	s := source{address: prefix + address, url: u}
	if s.kind, err = kindOf(cmp.Or(method, u.Scheme), u); err != nil {
		return source{}, err
	}
	return s.below(subdir)
}

func kindOf(method string, u *url.URL) (kind, error) {
	switch what, refused := refusedMethods[method]; {
	case refused:
		return 0, unsupportedError{what}
	case method == "git":
		_, err := parseRepository(u)
		return fromGit, err
	case (method == "https" || method == "http") && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "":
		return fromHTTP, nil
	case method == "file" && u.Scheme == "file" && u.Host == "":
		return fromDisk, nil
	case slices.Contains(gitSchemes, method) && method != "ssh":
		return 0, fmt.Errorf("it is not a valid %s URL", method)
	}
	return 0, fmt.Errorf("%q is not a way to fetch modules; put git:: before a repository's address", method)
}

// longForm is what a shorthand stands for.
type longForm struct {
	url, subdir string
	git         bool
}

func expand(address string) (longForm, error) {
	base, query := cutQuery(address)
	host, rest, _ := strings.Cut(base, "/")
	switch scp := scpLike.FindStringSubmatch(base); {
	case host == "github.com" || host == "bitbucket.org":
		parts := append(strings.SplitN(rest, "/", 3), "", "")
		if parts[0] == "" || parts[1] == "" {
			return longForm{}, fmt.Errorf("write %s/OWNER/REPOSITORY", host)
		}
		return longForm{"https://" + host + "/" + parts[0] + "/" + strings.TrimSuffix(parts[1], ".git") + ".git" + query, parts[2], true}, nil
	case scp != nil:
		if values, err := url.ParseQuery(strings.TrimPrefix(query, "?")); err == nil && len(values) > 0 {
			query = "?" + values.Encode()
		}
		return longForm{url: "ssh://" + scp[1] + "@" + scp[2] + "/" + scp[3] + query, git: true}, nil
	case filepath.IsAbs(base):
		return longForm{url: fileURL(base) + query}, nil
	case s3Host.MatchString(base):
		return longForm{}, unsupportedError{refusedMethods["s3"]}
	case gcsHost.MatchString(base):
		return longForm{}, unsupportedError{refusedMethods["gcs"]}
	}
	return longForm{}, errUnrecognised
}

func fileURL(absolute string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}).String()
}

// filePath undoes fileURL.
func filePath(u *url.URL) string {
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		return filepath.FromSlash(drive)
	}
	return filepath.FromSlash(u.Path)
}

func (s source) below(subdir string) (source, error) {
	if s.subdir = path.Join(subdir); subdir != "" && !filepath.IsLocal(s.subdir) {
		return source{}, fmt.Errorf("the directory %q after // is outside the package", subdir)
	}
	return s, nil
}

// cutQuery leaves the question mark on the query.
func cutQuery(text string) (base, query string) {
	base, _, _ = strings.Cut(text, "?")
	return base, text[len(base):]
}

// cutSubdir takes //subdir from between an address and its query.
func cutSubdir(text string) (address, subdir string) {
	base, query := cutQuery(text)
	scheme := hasScheme.FindString(base)
	address, subdir, _ = strings.Cut(base[len(scheme):], "//")
	return scheme + address + query, subdir
}

// parseLocation reads a server's answer to where a package is.
func parseLocation(text string, asked *url.URL) (source, error) {
	if strings.HasPrefix(text, "/") || isRelative(text) {
		if u, err := asked.Parse(text); err == nil {
			text = u.String()
		}
	}
	s, err := parsePackage(text)
	if err == nil && s.kind == fromDisk {
		err = errors.New("a server may not name a path on this computer")
	}
	if err != nil {
		return source{}, fmt.Errorf("the server gave the location %q, which cannot be used: %w", text, err)
	}
	return s, nil
}

func isRelative(text string) bool {
	text = strings.ReplaceAll(text, `\`, "/")
	return strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../")
}

// withoutParameters keeps the others as they were written, since a signature may cover them.
func withoutParameters(u *url.URL, parameters ...string) *url.URL {
	bare := *u
	bare.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(parameters, name)
	}), "&")
	return &bare
}
