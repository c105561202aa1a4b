package modules

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/net/html"

	"github.com/plinth-iac/plinth/internal/install/remote"
)

const (
	locationHeader = "X-Terraform-Get"
	// maxAnswer bounds a page or document that only names a location.
	maxAnswer = 1 << 20
)

// download unpacks an archive into dir, and leaves a file beside it.
func (in *Installer) download(u *url.URL, p packing, dir string) error {
	file, err := os.Create(dir + ".archive")
	if err != nil {
		return err
	}
	err = in.Client.Download(in.ctx, withLogin(withoutParameters(u, "archive", "checksum")), "", file, remote.Display(u))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return in.unpack(file.Name(), p, dir)
}

// askPage asks a URL that is not an archive's where its module is.
func (in *Installer) askPage(page *url.URL) (source, error) {
	u := withoutParameters(page, "archive", "terraform-get")
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&terraform-get=1", "&")
	response, err := in.Client.Get(in.ctx, withLogin(u), "")
	if err != nil {
		return source{}, err
	}
	defer func() { _ = response.Body.Close() }()
	location := response.Header.Get(locationHeader)
	if location == "" {
		location = metaLocation(io.LimitReader(response.Body, maxAnswer))
	}
	if location == "" {
		return source{}, fmt.Errorf("%s has no %s header or terraform-get meta tag; if it is an archive add ?archive=FORMAT, "+
			"and if it is a repository put git:: before it", remote.Display(u), locationHeader)
	}
	return parseLocation(location, response.Request.URL)
}

func metaLocation(page io.Reader) string {
	tokens := html.NewTokenizer(page)
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		attributes := map[string]string{}
		for _, a := range token.Attr {
			attributes[a.Key] = a.Val
		}
		if token.Data == "meta" && attributes["name"] == "terraform-get" {
			return attributes["content"]
		}
	}
	return ""
}

// withLogin adds the host's entry in .netrc to an HTTPS URL that has no user.
func withLogin(u *url.URL) *url.URL {
	if u.User != nil || u.Scheme != "https" {
		return u
	}
	name := ".netrc"
	if runtime.GOOS == "windows" {
		name = "_netrc"
	}
	home, _ := os.UserHomeDir()                                                   // then there is no file
	text, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), filepath.Join(home, name))) // usually absent
	logins := parseNetrc(string(text))
	known := *u
	known.User = cmp.Or(logins[u.Host], logins[u.Hostname()])
	return &known
}

// parseNetrc leaves out the default entry, which would go to whatever host a module names.
func parseNetrc(text string) map[string]*url.Userinfo {
	var words []string
	inMacro := false
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		inMacro = len(fields) > 0 && (inMacro || fields[0] == "macdef")
		if len(fields) > 0 && !inMacro && !strings.HasPrefix(fields[0], "#") {
			words = append(words, fields...)
		}
	}
	logins := map[string]*url.Userinfo{}
	entry := map[string]string{}
	for ; len(words) >= 2 && words[0] != "default"; words = words[2:] {
		if words[0] == "machine" {
			clear(entry)
		}
		entry[words[0]] = words[1]
		if machine := entry["machine"]; entry["login"] != "" && entry["password"] != "" && logins[machine] == nil {
			logins[machine] = url.UserPassword(entry["login"], entry["password"])
		}
	}
	return logins
}
