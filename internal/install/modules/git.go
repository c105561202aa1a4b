package modules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plinth-iac/plinth/internal/gitcmd"
)

// repository is a git source, checked so that no part of it can pass for an option or a refspec.
type repository struct {
	url    *url.URL
	ref    string
	depth  int
	sshKey []byte
}

var plainRef = regexp.MustCompile(`^[^-+\s:*[:cntrl:]][^\s:*[:cntrl:]]*$`)

func parseRepository(u *url.URL) (repository, error) {
	query := u.Query()
	r := repository{url: withoutParameters(u, "ref", "depth", "sshkey"), ref: query.Get("ref")}
	switch {
	case !slices.Contains(gitSchemes, u.Scheme):
		return r, fmt.Errorf("git is used with %s, and not with %q", strings.Join(gitSchemes, ", "), u.Scheme)
	case u.Scheme != "file" && u.Host == "" || strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-"):
		return r, errors.New("its host is missing, or its host or user starts with a dash")
	case r.ref != "" && !plainRef.MatchString(r.ref):
		return r, fmt.Errorf("the ref %q is not a branch, tag or commit", r.ref)
	case query.Has("archive") || query.Has("checksum"):
		return r, errors.New("archive and checksum apply to archives, and not to git; pin a commit with ref")
	}
	var err error
	if r.depth, err = strconv.Atoi(cmp.Or(query.Get("depth"), "0")); err != nil || r.depth < 0 {
		return r, errors.New("depth must be a whole number")
	}
	// A plus sign that was not percent-encoded arrives as a space.
	if r.sshKey, err = base64.StdEncoding.DecodeString(strings.ReplaceAll(query.Get("sshkey"), " ", "+")); err != nil {
		return r, errors.New("sshkey must be a private key in Base64")
	}
	return r, nil
}

// clone makes dir a checkout.
func clone(ctx context.Context, u *url.URL, dir string) error {
	r, err := parseRepository(u)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	g := git{ctx: ctx, dir: dir}
	if len(r.sshKey) > 0 {
		keys, err := os.MkdirTemp("", "plinth-ssh-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(keys) }()
		key := filepath.Join(keys, "key")
		if err := os.WriteFile(key, r.sshKey, 0o600); err != nil {
			return err
		}
		g.env = []string{"PLINTH_SSH_KEY=" + key, "GIT_SSH_COMMAND=" + cmp.Or(os.Getenv("GIT_SSH_COMMAND"), "ssh") + ` -i "$PLINTH_SSH_KEY"`}
	}
	if err := g.checkOut(r); err != nil {
		return err
	}
	if !exists(filepath.Join(dir, ".gitmodules")) {
		return nil
	}
	return g.run("submodule", "update", "--quiet", "--init", "--recursive")
}

type git struct {
	ctx context.Context
	dir string
	env []string
}

func (g git) checkOut(r repository) error {
	var depth []string
	if r.depth > 0 {
		depth = []string{"--depth=" + strconv.Itoa(r.depth)}
	}
	address := []string{"--origin=origin", "--quiet", "--", r.url.String(), "."}
	switch {
	case r.ref == "":
		return g.run("clone", append(depth, address...)...)
	case r.depth > 0:
		if err := g.run("init", "--quiet"); err != nil {
			return err
		}
		if err := g.run("remote", "add", "--", "origin", r.url.String()); err != nil {
			return err
		}
	default:
		if err := g.run("clone", append([]string{"--no-checkout"}, address...)...); err != nil {
			return err
		}
		if g.run("checkout", "--quiet", "--force", r.ref, "--") == nil {
			return nil
		}
	}
	// This also reaches refs that a clone leaves out, such as refs/pull/1/head.
	if err := g.run("fetch", append(depth, "--quiet", "--", "origin", r.ref)...); err != nil {
		return fmt.Errorf("cannot get the ref %q: %w", r.ref, err)
	}
	return g.run("checkout", "--quiet", "--force", "FETCH_HEAD", "--")
}

func (g git) run(command string, args ...string) error {
	cmd := gitcmd.New(g.ctx, g.dir, g.env, append([]string{"-c", "protocol.ext.allow=never", command}, args...)...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	// An interrupted git ends its helpers; a killed one leaves them writing.
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	// A shared SSH connection outlives git, and keeps its stderr open.
	cmd.WaitDelay = 2 * time.Second
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("this source needs git, which is not on PATH")
	default:
		return fmt.Errorf("git %s failed: %s", command, cmp.Or(strings.TrimRight(complaint.String(), ".\r\n"), err.Error()))
	}
}
