package install

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/install/remote"
)

// download is an archive on the network, with what its source says of it.
type download struct {
	url       *url.URL
	tokenHost string
	// promised holds checksums, one of which must match unless there are none.
	promised []string
	vouched  []string
	trust    string
}

func (d download) stage(ctx context.Context, t *task, entry lockEntry, at staging) (staged, error) {
	if at.keptArchive != "" && len(d.promised) > 0 {
		if result, err := d.open(ctx, packed(at.keptArchive), entry, at); err == nil {
			return result, nil
		}
		if err := os.RemoveAll(at.dir()); err != nil {
			return staged{}, err
		}
	}
	file, err := os.Create(filepath.Join(at.scratch, "package.zip"))
	if err != nil {
		return staged{}, err
	}
	if len(d.promised) > 0 || len(entry.hashes) > 0 {
		ctx = remote.Verified(ctx)
	}
	err = t.fetchLink(d.url, d.tokenHost, func(tokenHost string) error {
		return t.client.Download(ctx, d.url, tokenHost, file, entry.label())
	})
	if err := cmp.Or(err, file.Close()); err != nil {
		return staged{}, err
	}
	result, err := d.open(ctx, packed(file.Name()), entry, at)
	if err == nil && at.keptArchive != "" {
		err = os.Rename(file.Name(), at.keptArchive)
	}
	return result, err
}

// fetchLink fetches a file that a registry or mirror points at. A link may be signed, and
// refuse a token beside its signature, so the token is offered only after a refusal.
func (t *task) fetchLink(link *url.URL, tokenHost string, fetch func(tokenHost string) error) error {
	refusal := fetch("")
	if !remote.IsRefused(refusal) || !t.client.HasToken(link, tokenHost) {
		return refusal
	}
	err := fetch(tokenHost)
	if remote.IsRefused(err) {
		return refusal
	}
	if err == nil {
		t.warn("A download needed a token", "%s serves its files only with the token for %s. "+
			"Terraform and OpenTofu send no token with a download, so they cannot install from it.", link.Host, tokenHost)
	}
	return err
}

// open unpacks the archive, and holds it to the source's promise and to the lock file.
func (d download) open(ctx context.Context, file packed, entry lockEntry, at staging) (staged, error) {
	location := remote.Display(d.url)
	damaged := fmt.Errorf("the package at %s does not have the checksum published for it", location)
	zipHash, err := file.hash()
	if err != nil {
		return staged{}, err
	}
	asPromised := len(d.promised) == 0 || slices.Contains(d.promised, zipHash)
	if !asPromised && !slices.ContainsFunc(d.promised, isContentHash) {
		return staged{}, damaged
	}
	hash, err := file.unpack(ctx, at.dir(), entry.provider)
	switch {
	case err != nil:
		return staged{}, fmt.Errorf("cannot unpack %s: %w", location, err)
	case !asPromised && !slices.Contains(d.promised, hash):
		return staged{}, damaged
	case !entry.accepts(hash) && !entry.accepts(zipHash):
		return staged{}, fmt.Errorf("%w. If that file was made on another platform, add this one with `plinth providers lock`", mismatch(location))
	}
	result := staged{hash, zipHash, d.vouched, d.trust}
	if slices.Contains(d.promised, zipHash) {
		result.vouched = slices.Concat(d.vouched, []string{zipHash})
	}
	return result, nil
}

func isContentHash(hash string) bool { return strings.HasPrefix(hash, "h1:") }

func isArchiveHash(hash string) bool { return strings.HasPrefix(hash, "zh:") }

// resolve reads a URL in a document that came from base.
func resolve(base *url.URL, field, reference string) (*url.URL, error) {
	u, err := base.Parse(reference)
	if err != nil || reference == "" {
		return nil, fmt.Errorf("%s gives no valid %s", remote.Display(base), field)
	}
	return u, nil
}
