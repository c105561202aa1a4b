package diag

import (
	"errors"
	"net/url"
)

// WithoutURL drops the address that net/http puts in its errors, whose query may be secret.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
