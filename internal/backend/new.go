package backend

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
)

// The limits on waiting for a server that may have gone away.
const (
	connectTimeout  = 10 * time.Second
	answerTimeout   = time.Minute
	transferTimeout = 5 * time.Minute
	tidyTimeout     = 5 * time.Second // for what must be tried even after cancellation
)

var kinds = map[string]func(*settings) Backend{
	"http":  newHTTP,
	"local": newLocal,
	"pg":    newPG,
	"s3":    newS3,
}

// unsupportedKinds are the other backends that OpenTofu or Terraform has, or had.
var unsupportedKinds = []string{
	"artifactory", "atlas", "azure", "azurerm", "cloud", "consul", "cos", "etcd", "etcdv3",
	"gcs", "kubernetes", "manta", "oci", "oss", "remote", "swift",
}

// New makes a backend from known, unmarked settings and the environment. A null setting is unset,
// and a string may stand for a value of any type. Every error is a *SettingError.
func New(kind string, values map[string]cty.Value) (Backend, error) {
	if err := CheckKind(kind); err != nil {
		return nil, err
	}
	s := newSettings(kind, values)
	b := kinds[kind](s)
	if err := s.finish(); err != nil {
		return nil, err
	}
	return b, nil
}

// CheckKind refuses a kind of backend that plinth does not have.
func CheckKind(kind string) error {
	if kinds[kind] != nil {
		return nil
	}
	problem := fmt.Sprintf("There is no %q backend.%s", kind, diag.Suggest(kind, maps.Keys(kinds)))
	if slices.Contains(unsupportedKinds, kind) {
		problem = fmt.Sprintf("The %q backend is not supported.", kind)
	}
	return &SettingError{Problem: problem + " plinth keeps state in local, http, s3 and pg backends."}
}

func nilIfEmpty(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return data
}

// parseHolder reads what it can: a lock with a damaged description is still a lock.
func parseHolder(description []byte) LockInfo {
	var holder LockInfo
	_ = json.Unmarshal(description, &holder)
	return holder
}

// failed says what was being done, if err is not nil.
func failed(doing, place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the state in %s: %w", doing, place, err)
}
